/* wt=javabin, laid out as Solr's /stream lays it out. SolrJ reads it. */
#include "engine/core/javabin_tags.h"
#include "engine/format/format.h"

#include <endian.h>

enum { MAX_SHARED_KEYS = 1024, MAX_HEAD_BYTES = 12 };

/* A column's name is sent once, and after that only its number, which counts from 1. */
typedef struct {
    const ss_name *name;
    uint32_t number; /* 0 while the name has none */
} column_key;

typedef struct {
    ss_names shared;
    SS_LIST(column_key) columns; /* of the last batch */
} key_table;

static inline char *write_varint(char *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (char)(number | 0x80);
    *to++ = (char)number;
    return to;
}

static inline void put_sized(ss_buffer *out, unsigned tag, size_t size)
{
    char *to = ss_buffer_reserve(out, MAX_HEAD_BYTES);
    *to++ = (char)(tag | SS_MIN(size, SS_TAG_LONG_SIZE));
    if (size >= SS_TAG_LONG_SIZE)
        to = write_varint(to, size - SS_TAG_LONG_SIZE);
    out->len = (size_t)(to - out->data);
}

static inline void put_fixed(ss_buffer *out, char tag, int64_t bits)
{
    char *to = ss_buffer_reserve(out, MAX_HEAD_BYTES);
    uint64_t big_endian = htobe64((uint64_t)bits);
    *to = tag;
    memcpy(to + 1, &big_endian, sizeof big_endian);
    out->len += 1 + sizeof big_endian;
}

static inline void put_long(ss_buffer *out, int64_t integer)
{
    if ((uint64_t)integer >> 56) {
        put_fixed(out, SS_TAG_LONG, integer);
        return;
    }
    char *to = ss_buffer_reserve(out, MAX_HEAD_BYTES);
    *to++ = (char)(SS_TAG_SMALL_LONG | (integer > 15) << 4 | (integer & 15));
    if (integer > 15)
        to = write_varint(to, (uint64_t)integer >> 4);
    out->len = (size_t)(to - out->data);
}

static inline void put_string(ss_buffer *out, ss_str text)
{
    put_sized(out, SS_TAG_STRING, text.len);
    ss_put(out, text);
}

static void put_compound(ss_buffer *out, const ss_value *value);

static inline void put_value(ss_buffer *out, const ss_value *value)
{
    switch (value->type) {
    case SS_NULL:
        ss_put_char(out, SS_TAG_NULL);
        break;
    case SS_BOOL:
        ss_put_char(out, value->integer ? SS_TAG_TRUE : SS_TAG_FALSE);
        break;
    case SS_INT:
        put_long(out, value->integer);
        break;
    case SS_DOUBLE:
    case SS_DATE:
        put_fixed(out, value->type == SS_DATE ? SS_TAG_DATE : SS_TAG_DOUBLE, value->integer);
        break;
    case SS_STRING:
        put_string(out, ss_as_str(value));
        break;
    default:
        put_compound(out, value);
    }
}

/* These keys are spelt out: the last tuple may follow rows that were cut off, with the keys they had sent. */
static void put_entries(ss_buffer *out, const ss_value *tuple)
{
    for (uint32_t i = 0; i < tuple->len; i++) {
        ss_tick(out->query, 1);
        put_string(out, tuple->entries[i].name);
        put_value(out, &tuple->entries[i].value);
    }
}

static void put_compound(ss_buffer *out, const ss_value *value)
{
    ss_check_stack(out->query);
    if (value->type == SS_OBJECT) {
        ss_arena scratch = {.query = out->query};
        ss_value plain = value->object->class->plain(value->object, &scratch);
        put_value(out, &plain);
        ss_arena_free(&scratch);
    } else if (value->type == SS_TUPLE) {
        ss_put_char(out, SS_TAG_MAP_ITERATOR);
        put_entries(out, value);
        ss_put_char(out, SS_TAG_END);
    } else {
        put_sized(out, SS_TAG_ARRAY, value->len);
        for (uint32_t i = 0; i < value->len; i++) {
            ss_value item = ss_item(value, i);
            ss_tick(out->query, 1);
            put_value(out, &item);
        }
    }
}

static void put_document(ss_writer *writer, const ss_value *tuple)
{
    ss_put_char(&writer->out, SS_JAVABIN_VERSION);
    put_sized(&writer->out, SS_TAG_ORDERED_MAP, tuple->len);
    put_entries(&writer->out, tuple);
}

static bool begin(ss_writer *writer)
{
    ss_buffer *out = &writer->out;
    writer->state = ss_new(&out->query->arena, key_table);
    ss_put_char(out, SS_JAVABIN_VERSION);
    put_sized(out, SS_TAG_ORDERED_MAP, writer->explanation ? 2 : 1);
    if (writer->explanation) {
        put_string(out, SS_STR("explanation"));
        put_value(out, writer->explanation);
    }
    put_string(out, SS_STR("result-set"));
    ss_put_char(out, SS_TAG_MAP_ITERATOR);
    put_string(out, SS_STR("docs"));
    ss_put_char(out, SS_TAG_ITERATOR);
    return true;
}

static void look_up_keys(ss_query *query, key_table *keys, const ss_batch *batch)
{
    while (keys->columns.count < batch->width)
        ss_push(&query->arena, &keys->columns, (column_key){0});
    for (uint32_t column = 0; column < batch->width; column++) {
        column_key *key = &keys->columns.items[column];
        if (key->name == batch->names[column] && key->number)
            continue;
        *key = (column_key){batch->names[column], 0};
        ss_tick(query, keys->shared.count / 16);
        for (uint32_t i = 0; i < keys->shared.count && !key->number; i++)
            key->number = keys->shared.items[i] == key->name ? i + 1 : 0;
    }
}

static void put_new_key(ss_buffer *out, key_table *keys, column_key *key)
{
    if (keys->shared.count < MAX_SHARED_KEYS) {
        ss_push(&out->query->arena, &keys->shared, key->name);
        key->number = (uint32_t)keys->shared.count;
        put_sized(out, SS_TAG_SHARED_STRING, 0);
    }
    put_string(out, key->name->text);
}

static bool put_rows(ss_writer *writer, const ss_batch *batch, uint32_t *row, size_t enough)
{
    ss_buffer *out = &writer->out;
    key_table *keys = writer->state;
    look_up_keys(out->query, keys, batch);
    do {
        ss_tick(out->query, 1 + batch->width / 2);
        ss_put_char(out, SS_TAG_MAP_ITERATOR);
        for (uint32_t column = 0; column < batch->width; column++) {
            const ss_value *value = &batch->columns[column][*row];
            column_key *key = &keys->columns.items[column];
            if (!ss_is_written(writer, key->name, value))
                continue;
            if (key->number)
                put_sized(out, SS_TAG_SHARED_STRING, key->number);
            else
                put_new_key(out, keys, key);
            put_value(out, value);
        }
        ss_put_char(out, SS_TAG_END);
    } while (++*row < batch->rows && out->len < enough);
    return true;
}

static void end(ss_writer *writer, const ss_value *last)
{
    put_value(&writer->out, last);
    ss_put_char(&writer->out, SS_TAG_END);
    ss_put_char(&writer->out, SS_TAG_END);
}

const ss_format ss_javabin_format = {
    .name = "javabin",
    .content_type = "application/octet-stream",
    .begin = begin,
    .rows = put_rows,
    .end = end,
    .document = put_document,
};
