/* wt=xml, with Solr's elements: <lst> for a tuple, <arr> for an array, and one for each type of scalar. */
#include "engine/format/format.h"

/* How deep a tuple of the stream lies, and what stands for "this element has no name". */
enum { ROW_DEPTH = 2 };
static const ss_str unnamed = {NULL, 0};

/* U+FFFE and U+FFFF, which XML forbids, begin with this byte. */
enum { LEAD_OF_NONCHARACTERS = 0xEF };

static const bool needs_care[256] = {
    [0 ... 0x1F] = true, ['<'] = true, ['>'] = true,
    ['&'] = true,        ['"'] = true, [LEAD_OF_NONCHARACTERS] = true,
};

/* Writes the character that `rest` begins with, or its first byte, and gives the count of bytes. */
static size_t put_special(ss_buffer *out, ss_str rest)
{
    unsigned char byte = (unsigned char)rest.data[0];
    const char *entity = byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : byte == '&' ? "&amp;" : NULL;
    if (entity || byte == '"') {
        ss_put_text(out, entity ? entity : "&quot;");
    } else if (byte < ' ') {
        /* XML has no way to hold the other control characters; Solr writes them like this too. */
        ss_put_format(out, byte == '\t' || byte == '\n' || byte == '\r' ? "&#%u;" : "#%u;", byte);
    } else if (ss_str_starts(rest, "\xEF\xBF\xBE") || ss_str_starts(rest, "\xEF\xBF\xBF")) {
        ss_put_text(out, rest.data[2] == '\xBE' ? "#65534;" : "#65535;");
        return 3;
    } else {
        ss_put_char(out, (char)byte);
    }
    return 1;
}

void ss_put_xml_text(ss_buffer *out, ss_str text)
{
    size_t written = 0;
    ss_tick(out->query, text.len / 32);
    for (size_t at = 0; at < text.len; at++) {
        if (!needs_care[(unsigned char)text.data[at]])
            continue;
        ss_tick(out->query, 2);
        ss_put(out, ss_str_slice(text, written, at));
        written = at + put_special(out, ss_str_slice(text, at, text.len));
        at = written - 1;
    }
    ss_put(out, ss_str_slice(text, written, text.len));
}

static inline void open_element(ss_writer *writer, unsigned depth, ss_str tag, ss_str name)
{
    ss_buffer *out = &writer->out;
    ss_new_line(writer, depth);
    ss_put_char(out, '<');
    ss_put(out, tag);
    if (name.data) {
        ss_put(out, SS_STR(" name=\""));
        ss_put_xml_text(out, name);
        ss_put_char(out, '"');
    }
    ss_put_char(out, '>');
}

static inline void close_element(ss_buffer *out, ss_str tag)
{
    ss_put(out, SS_STR("</"));
    ss_put(out, tag);
    ss_put_char(out, '>');
}

static void close_container(ss_writer *writer, unsigned depth, ss_str tag)
{
    ss_new_line(writer, depth);
    close_element(&writer->out, tag);
}

static inline __attribute__((always_inline)) void put_scalar(ss_writer *writer, unsigned depth, ss_str tag,
                                                             ss_str name, const ss_value *value)
{
    open_element(writer, depth, tag, name);
    if (value->type == SS_STRING)
        ss_put_xml_text(&writer->out, ss_as_str(value));
    else if (value->type != SS_NULL)
        ss_put_value(&writer->out, value);
    close_element(&writer->out, tag);
}

static void put_compound(ss_writer *writer, unsigned depth, ss_str name, const ss_value *value);

static void put_element(ss_writer *writer, unsigned depth, ss_str name, const ss_value *value)
{
    /* A <date> must have a time, or SolrJ cannot read it. */
    ss_value date = ss_date(value->integer);
    ss_tick(writer->out.query, 1);
    switch (value->type) {
    case SS_NULL:
        put_scalar(writer, depth, SS_STR("null"), name, value);
        break;
    case SS_BOOL:
        put_scalar(writer, depth, SS_STR("bool"), name, value);
        break;
    case SS_INT:
        put_scalar(writer, depth, SS_STR("long"), name, value);
        break;
    case SS_DOUBLE:
        put_scalar(writer, depth, SS_STR("double"), name, value);
        break;
    case SS_DATE:
        put_scalar(writer, depth, SS_STR("date"), name, &date);
        break;
    case SS_STRING:
        put_scalar(writer, depth, SS_STR("str"), name, value);
        break;
    default:
        put_compound(writer, depth, name, value);
    }
}

static void put_entries(ss_writer *writer, unsigned depth, const ss_value *tuple)
{
    for (uint32_t i = 0; i < tuple->len; i++) {
        const ss_entry *entry = &tuple->entries[i];
        put_element(writer, depth, entry->name.data ? entry->name : SS_STR(""), &entry->value);
    }
}

static void put_compound(ss_writer *writer, unsigned depth, ss_str name, const ss_value *value)
{
    ss_check_stack(writer->out.query);
    if (value->type == SS_OBJECT) {
        ss_arena scratch = {.query = writer->out.query};
        ss_value plain = value->object->class->plain(value->object, &scratch);
        put_element(writer, depth, name, &plain);
        ss_arena_free(&scratch);
        return;
    }
    ss_str tag = value->type == SS_TUPLE ? SS_STR("lst") : SS_STR("arr");
    open_element(writer, depth, tag, name);
    if (value->type == SS_TUPLE)
        put_entries(writer, depth + 1, value);
    for (uint32_t i = 0; ss_is_list(value) && i < value->len; i++) {
        ss_value item = ss_item(value, i);
        put_element(writer, depth + 1, unnamed, &item);
    }
    close_container(writer, depth, tag);
}

#define PROLOGUE "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<response>"
#define EPILOGUE "\n</response>\n"

static void put_document(ss_writer *writer, const ss_value *tuple)
{
    ss_put_text(&writer->out, PROLOGUE);
    put_entries(writer, 0, tuple);
    ss_put_text(&writer->out, EPILOGUE);
}

static bool begin(ss_writer *writer)
{
    ss_put_text(&writer->out, PROLOGUE);
    if (writer->explanation)
        put_element(writer, 0, SS_STR("explanation"), writer->explanation);
    open_element(writer, 0, SS_STR("lst"), SS_STR("result-set"));
    open_element(writer, 1, SS_STR("arr"), SS_STR("docs"));
    return true;
}

static bool put_rows(ss_writer *writer, const ss_batch *batch, uint32_t *row, size_t enough)
{
    do {
        ss_tick(writer->out.query, 1 + batch->width / 8);
        open_element(writer, ROW_DEPTH, SS_STR("lst"), unnamed);
        for (uint32_t column = 0; column < batch->width; column++) {
            const ss_value *value = &batch->columns[column][*row];
            if (ss_is_written(writer, batch->names[column], value))
                put_element(writer, ROW_DEPTH + 1, batch->names[column]->text, value);
        }
        close_container(writer, ROW_DEPTH, SS_STR("lst"));
    } while (++*row < batch->rows && writer->out.len < enough);
    return true;
}

static void end(ss_writer *writer, const ss_value *last)
{
    put_element(writer, ROW_DEPTH, unnamed, last);
    close_container(writer, 1, SS_STR("arr"));
    close_container(writer, 0, SS_STR("lst"));
    ss_put_text(&writer->out, EPILOGUE);
}

const ss_format ss_xml_format = {
    .name = "xml",
    .content_type = "application/xml; charset=UTF-8",
    .begin = begin,
    .rows = put_rows,
    .end = end,
    .document = put_document,
};
