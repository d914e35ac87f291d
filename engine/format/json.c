/* Solr's JSON: {"result-set":{"docs":[{...},{"EOF":true}]}} */
#include "engine/core/date.h"
#include "engine/core/number.h"
#include "engine/format/format.h"

#include <math.h>

enum { STRETCH = 4096, LONGEST_ESCAPE = 6 };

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

static void put_container(ss_buffer *out, const ss_value *value)
{
    ss_check_stack(out->query);
    if (value->type == SS_OBJECT) {
        ss_arena scratch = {.query = out->query};
        ss_value plain = value->object->class->plain(value->object, &scratch);
        ss_put_json(out, &plain);
        ss_arena_free(&scratch);
        return;
    }
    bool named = value->type == SS_TUPLE;
    ss_put_char(out, named ? '{' : '[');
    for (uint32_t i = 0; i < value->len; i++) {
        if (i)
            ss_put_char(out, ',');
        if (named) {
            put_string(out, value->entries[i].name);
            ss_put_char(out, ':');
        }
        ss_value item = named ? value->entries[i].value : ss_item(value, i);
        ss_put_json(out, &item);
        ss_tick(out->query, 2);
    }
    ss_put_char(out, named ? '}' : ']');
}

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
        put_container(out, value);
    }
}

void ss_put_json(ss_buffer *out, const ss_value *value)
{
    put_value(out, value);
}

static bool begin(ss_writer *writer)
{
    ss_put_char(&writer->out, '{');
    if (writer->explanation) {
        ss_put_text(&writer->out, "\"explanation\":");
        ss_put_json(&writer->out, writer->explanation);
        ss_put_char(&writer->out, ',');
    }
    ss_put_text(&writer->out, "\"result-set\":{\"docs\":[");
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

static bool rows(ss_writer *writer, const ss_batch *batch, uint32_t *row, size_t enough)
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
        ss_put(out, SS_STR("},"));
        ss_tick(out->query, 1 + count);
    } while (++*row < batch->rows && out->len < enough);
    ss_buffer_free(&keys);
    ss_free(out->query, columns);
    return true;
}

static void end(ss_writer *writer, const ss_value *last)
{
    ss_put_json(&writer->out, last);
    ss_put_text(&writer->out, "]}}\n");
}

const ss_format ss_json_format = {"json", "application/json;charset=utf-8", begin, rows, end};
