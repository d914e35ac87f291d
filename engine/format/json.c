/* Solr's JSON: {"result-set":{"docs":[{...},{"EOF":true}]}} */
#include "engine/format/json.h"

#include "engine/core/date.h"
#include "engine/core/number.h"

#include <math.h>

enum { STRETCH = 4096, LONGEST_ESCAPE = 6, ROW_DEPTH = 3 };

static inline bool needs_escape(unsigned char c)
{
    return c < ' ' || c == '"' || c == '\\';
}

static inline bool word_needs_escape(uint64_t word)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t below_space = word - ones * ' ', quotes = (word ^ ones * '"') - ones,
             backslashes = (word ^ ones * '\\') - ones;
    return (below_space | quotes | backslashes) & ~word & ones * 0x80;
}

static char *put_escape(char *to, unsigned char c)
{
    static const char short_forms[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    *to++ = '\\';
    if (short_forms[c]) {
        *to++ = short_forms[c];
        return to;
    }
    const char code[] = {'u', '0', '0', "01"[c >> 4], "0123456789abcdef"[c & 15]};
    return mempcpy(to, code, sizeof code);
}

static inline char *put_escaped(char *to, const char *from, const char *end)
{
    while (from < end) {
        uint64_t word;
        if (end - from >= (ptrdiff_t)sizeof word &&
            (memcpy(&word, from, sizeof word), !word_needs_escape(word))) {
            to = mempcpy(to, &word, sizeof word);
            from += sizeof word;
        } else if (needs_escape((unsigned char)*from)) {
            to = put_escape(to, (unsigned char)*from++);
        } else {
            *to++ = *from++;
        }
    }
    return to;
}

static inline void put_string(ss_buffer *out, ss_str text)
{
    ss_put_char(out, '"');
    for (size_t at = 0; at < text.len; at += STRETCH) {
        size_t step = SS_MIN(text.len - at, (size_t)STRETCH);
        char *to = ss_buffer_reserve(out, LONGEST_ESCAPE * step);
        out->len += (size_t)(put_escaped(to, text.data + at, text.data + at + step) - to);
        if (step > 64)
            ss_tick(out->query, step / 32);
    }
    ss_put_char(out, '"');
}

static void put_container(ss_writer *layout, ss_buffer *out, unsigned depth, const ss_value *value);

static inline void put_value(ss_buffer *out, const ss_value *value)
{
    char *to = ss_buffer_reserve(out, SS_MAX((size_t)SS_NUMBER_TEXT, (size_t)SS_DATE_TEXT) + 2);
    if (value->type == SS_STRING) {
        put_string(out, ss_as_str(value));
    } else if (value->type == SS_INT) {
        out->len += ss_format_int(to, value->integer);
    } else if (value->type == SS_DOUBLE && isfinite(value->number)) {
        out->len += ss_format_double(to, value->number);
    } else if (value->type == SS_DOUBLE || value->type == SS_DATE) {
        size_t len = value->type == SS_DATE
                         ? ss_format_date(to + 1, value->integer, value->flags & SS_DATE_ONLY)
                         : ss_format_double(to + 1, value->number);
        to[0] = to[len + 1] = '"';
        out->len += len + 2;
    } else if (value->type <= SS_BOOL) {
        ss_put_value(out, value);
    } else {
        put_container(NULL, out, 0, value);
    }
}

void ss_put_json(ss_buffer *out, const ss_value *value)
{
    put_value(out, value);
}

/* In these, `layout` is the writer whose indentation applies, or NULL for none. */
static void break_line(ss_writer *layout, unsigned depth)
{
    if (layout)
        ss_new_line(layout, depth);
}

static void put_nested(ss_writer *layout, ss_buffer *out, unsigned depth, const ss_value *value)
{
    if (value->type > SS_STRING)
        put_container(layout, out, depth, value);
    else
        put_value(out, value);
}

static void put_name(ss_writer *layout, ss_buffer *out, unsigned depth, ss_str name)
{
    break_line(layout, depth);
    put_string(out, name);
    ss_put_char(out, ':');
}

static void put_container(ss_writer *layout, ss_buffer *out, unsigned depth, const ss_value *value)
{
    ss_check_stack(out->query);
    if (value->type == SS_OBJECT) {
        ss_arena scratch = {.query = out->query};
        ss_value plain = value->object->class->plain(value->object, &scratch);
        put_nested(layout, out, depth, &plain);
        ss_arena_free(&scratch);
        return;
    }
    bool named = value->type == SS_TUPLE;
    ss_put_char(out, named ? '{' : '[');
    for (uint32_t i = 0; i < value->len; i++) {
        if (i)
            ss_put_char(out, ',');
        if (named)
            put_name(layout, out, depth + 1, value->entries[i].name);
        else
            break_line(layout, depth + 1);
        ss_value item = named ? value->entries[i].value : ss_item(value, i);
        put_nested(layout, out, depth + 1, &item);
        ss_tick(out->query, 2);
    }
    if (value->len)
        break_line(layout, depth);
    ss_put_char(out, named ? '}' : ']');
}

static bool begin(ss_writer *writer)
{
    ss_buffer *out = &writer->out;
    ss_put_char(out, '{');
    if (writer->explanation) {
        put_name(writer, out, 1, SS_STR("explanation"));
        put_nested(writer, out, 1, writer->explanation);
        ss_put_char(out, ',');
    }
    put_name(writer, out, 1, SS_STR("result-set"));
    ss_put_char(out, '{');
    put_name(writer, out, 2, SS_STR("docs"));
    ss_put_char(out, '[');
    return true;
}

enum { SHORT_KEY = 32 };

typedef struct {
    const ss_value *values;
    size_t key_start, key_len;
} visible_column;

/* Puts `"name":` for each visible column in `keys`, with room to read SHORT_KEY bytes from any of them. */
static size_t list_columns(const ss_batch *batch, visible_column *columns, ss_buffer *keys)
{
    size_t count = 0;
    for (uint32_t i = 0; i < batch->width; i++) {
        if (batch->names[i]->hidden)
            continue;
        size_t start = keys->len;
        put_string(keys, batch->names[i]->text);
        ss_put_char(keys, ':');
        columns[count++] = (visible_column){batch->columns[i], start, keys->len - start};
    }
    memset(ss_buffer_reserve(keys, SHORT_KEY), 0, SHORT_KEY);
    return count;
}

static inline void put_key(ss_buffer *out, const char *key, size_t len)
{
    char *to = ss_buffer_reserve(out, len + SHORT_KEY);
    if (len <= SHORT_KEY)
        memcpy(to, key, SHORT_KEY); /* a fixed size needs no call */
    else
        memcpy(to, key, len);
    out->len += len;
}

void ss_put_json_rows(ss_writer *writer, const ss_batch *batch, uint32_t *row, size_t enough, char after)
{
    ss_buffer *out = &writer->out, keys = {.query = out->query};
    visible_column *columns = ss_alloc(out->query, batch->width, sizeof *columns);
    size_t count = list_columns(batch, columns, &keys);
    do {
        ss_put_char(out, '{');
        for (const visible_column *column = columns; column < columns + count; column++) {
            if (column->values[*row].type == SS_NULL && !writer->writes_nulls)
                continue;
            put_key(out, keys.data + column->key_start, column->key_len);
            put_value(out, &column->values[*row]);
            ss_put_char(out, ',');
        }
        out->len -= out->data[out->len - 1] == ',';
        ss_put(out, (ss_str){(const char[]){'}', after}, 2});
        ss_tick(out->query, 1 + count);
    } while (++*row < batch->rows && out->len < enough);
    ss_buffer_free(&keys);
    ss_free(out->query, columns);
}

static void put_indented_row(ss_writer *writer, const ss_batch *batch, uint32_t row)
{
    ss_buffer *out = &writer->out;
    ss_tick(out->query, 1 + batch->width);
    ss_new_line(writer, ROW_DEPTH);
    ss_put_char(out, '{');
    for (uint32_t column = 0; column < batch->width; column++) {
        const ss_value *value = &batch->columns[column][row];
        if (!ss_is_written(writer, batch->names[column], value))
            continue;
        put_name(writer, out, ROW_DEPTH + 1, batch->names[column]->text);
        put_nested(writer, out, ROW_DEPTH + 1, value);
        ss_put_char(out, ',');
    }
    out->len -= out->data[out->len - 1] == ',';
    ss_new_line(writer, ROW_DEPTH);
    ss_put(out, SS_STR("},"));
}

static bool put_rows(ss_writer *writer, const ss_batch *batch, uint32_t *row, size_t enough)
{
    if (writer->indent)
        put_indented_row(writer, batch, (*row)++);
    else
        ss_put_json_rows(writer, batch, row, enough, ',');
    return true;
}

static void end(ss_writer *writer, const ss_value *last)
{
    ss_new_line(writer, ROW_DEPTH);
    put_nested(writer, &writer->out, ROW_DEPTH, last);
    for (unsigned depth = ROW_DEPTH; depth-- > 0;) {
        ss_new_line(writer, depth);
        ss_put_char(&writer->out, "}}]"[depth]);
    }
    ss_put_char(&writer->out, '\n');
}

static void put_document(ss_writer *writer, const ss_value *tuple)
{
    put_nested(writer, &writer->out, 0, tuple);
    ss_put_char(&writer->out, '\n');
}

const ss_format ss_json_format = {
    .name = "json",
    .content_type = "application/json;charset=utf-8",
    .begin = begin,
    .rows = put_rows,
    .end = end,
    .document = put_document,
};
