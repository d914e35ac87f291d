#include "engine/exec/sortkey.h"

#include <math.h>

/* The first byte of each value, in the order of ss_value_compare(). */
enum { LIST_END, LEAST, BOOLEAN, NUMBER, DATE, STRING, LIST, TUPLE, OBJECT, GREATEST };

enum { LONGEST_FIXED = 11 };

static inline void put_word(ss_buffer *out, uint8_t kind, uint64_t word)
{
    char *to = ss_buffer_reserve(out, LONGEST_FIXED);
    word = htobe64(word);
    to[0] = (char)kind;
    memcpy(to + 1, &word, sizeof word);
    out->len += 1 + sizeof word;
}

/* The nearest double, and then, where doubles lie further apart than integers, how far the number is from it.
 */
static inline void put_number(ss_buffer *out, const ss_value *value)
{
    double nearest = ss_as_double(value) + 0.0; /* -0.0 becomes 0.0 */
    uint64_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    put_word(out, NUMBER, isnan(nearest) ? UINT64_MAX : bits >> 63 ? ~bits : bits | 1ULL << 63);
    if (fabs(nearest) >= 0x1p53) {
        int distance = value->type == SS_INT ? (int)(value->integer - (__int128)nearest) : 0;
        out->data[out->len++] = (char)((distance + 0x8000) >> 8);
        out->data[out->len++] = (char)distance;
    }
}

/* UTF-8 has no byte 0xFF, so adding 1 to each frees 0 to end the text. */
static inline void put_text(ss_buffer *out, ss_str text)
{
    char *to = ss_buffer_reserve(out, text.len + 2);
    size_t at = 0;
    *to++ = STRING;
    for (uint64_t word; at + sizeof word <= text.len; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        word += 0x0101010101010101;
        memcpy(to + at, &word, sizeof word);
    }
    for (; at < text.len; at++)
        to[at] = (char)(text.data[at] + 1);
    to[at] = 0;
    out->len += text.len + 2;
}

static void put_container(ss_buffer *out, const ss_value *value);

static inline void put_value(ss_buffer *out, const ss_value *value)
{
    if (value->type == SS_STRING)
        put_text(out, ss_as_str(value));
    else if (ss_is_number(value))
        put_number(out, value);
    else if (value->type == SS_NULL)
        ss_put_char(out, LEAST);
    else if (value->type == SS_BOOL || value->type == SS_DATE)
        put_word(out, value->type == SS_BOOL ? BOOLEAN : DATE, (uint64_t)value->integer ^ 1ULL << 63);
    else if (value->type == SS_OBJECT)
        put_word(out, OBJECT, (uintptr_t)value->object);
    else
        put_container(out, value);
}

static void put_container(ss_buffer *out, const ss_value *value)
{
    ss_check_stack(out->query);
    ss_put_char(out, value->type == SS_TUPLE ? TUPLE : LIST);
    for (uint32_t i = 0; i < value->len; i++) {
        if (value->type == SS_TUPLE)
            put_text(out, value->entries[i].name);
        ss_value item = value->type == SS_TUPLE ? value->entries[i].value : ss_item(value, i);
        put_value(out, &item);
        ss_tick(out->query, 1);
    }
    ss_put_char(out, LIST_END);
}

static inline void put_key(ss_sort_keys *keys, const ss_sort_key *key, ss_value value)
{
    ss_buffer *out = &keys->bytes;
    size_t start = out->len;
    if (value.flags == SS_NO_KEY && keys->no_key_is_null)
        value = SS_NULL_VALUE;
    if (key->nulls == SS_NULLS_AS_ZERO && (value.type == SS_NULL || value.type == SS_DATE))
        value = ss_int(value.type == SS_DATE ? value.integer : 0);
    if (value.type == SS_NULL && key->nulls == SS_NULLS_GREATEST)
        ss_put_char(out, GREATEST);
    else
        put_value(out, &value);
    if (key->descending)
        for (char *byte = out->data + start, *end = out->data + out->len; byte < end; byte++)
            *byte = (char)~*byte;
}

void ss_sort_keys_encode(ss_sort_keys *keys, const ss_order *order, const ss_batch *batch)
{
    ss_query *query = keys->bytes.query;
    const ss_value **columns = ss_alloc(query, order->count, sizeof(void *));
    for (size_t i = 0; i < order->count; i++) {
        columns[i] = ss_batch_column(batch, order->items[i].name);
        ss_tick(query, 1 + batch->width / 32);
    }
    keys->bytes.len = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < order->count; i++)
            put_key(keys, &order->items[i], columns[i][row]);
        keys->starts[row + 1] = keys->bytes.len;
        ss_tick(query, 1 + (keys->bytes.len - keys->starts[row]) / 32);
    }
    ss_free(query, columns);
}
