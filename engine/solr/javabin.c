#include "engine/solr/javabin.h"

bool ss_javabin_fail(ss_javabin *in)
{
    in->at = in->end;
    return ss_fetch_fail(in->fetch, "sent an answer that cannot be read", SS_STR(""));
}

void ss_javabin_copy(ss_javabin *in, void *to, size_t size)
{
    for (char *out = to; size;) {
        if (in->at == in->end) {
            ss_str more = ss_fetch_read(in->fetch);
            if (!more.len) {
                ss_fetch_fail(in->fetch, "broke off its answer", SS_STR(""));
                memset(out, 0, size);
                return;
            }
            in->at = (const uint8_t *)more.data;
            in->end = in->at + more.len;
            ss_tick(in->arena.query, more.len / 64);
        }
        size_t step = SS_MIN(size, (size_t)(in->end - in->at));
        memcpy(out, in->at, step);
        in->at += step;
        out += step;
        size -= step;
    }
}

bool ss_javabin_begin(ss_javabin *in, ss_query *query, ss_fetch *fetch)
{
    in->arena.query = query;
    ss_arena_reset(&in->arena);
    *in = (ss_javabin){.fetch = fetch, .arena = in->arena};
    return ss_javabin_byte(in) == SS_JAVABIN_VERSION || ss_javabin_fail(in);
}

bool ss_javabin_end(ss_javabin *in)
{
    if (in->at != in->end || ss_fetch_read(in->fetch).len)
        return ss_javabin_fail(in);
    return !ss_failed(in->arena.query);
}

void ss_javabin_free(ss_javabin *in)
{
    ss_arena_free(&in->arena);
}

static uint64_t read_varint(ss_javabin *in)
{
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = ss_javabin_byte(in);
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    return ss_javabin_fail(in);
}

static uint32_t read_size(ss_javabin *in, uint8_t tag)
{
    uint64_t size = tag < SS_TAG_STRING ? 0 : tag & SS_TAG_LONG_SIZE;
    if (tag < SS_TAG_STRING || size == SS_TAG_LONG_SIZE)
        size += read_varint(in);
    return size <= INT32_MAX ? (uint32_t)size : ss_javabin_fail(in);
}

static uint64_t read_big_endian(ss_javabin *in, size_t size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | ss_javabin_byte(in);
    return number;
}

static ss_str read_bytes(ss_javabin *in, uint8_t tag, ss_arena *arena)
{
    size_t len = read_size(in, tag);
    char *text = ss_arena_bytes(arena, len);
    ss_javabin_copy(in, text, len);
    return (ss_str){text, len};
}

/* As Solr's JSON shows a binary field. */
static ss_str to_base64(ss_arena *arena, ss_str bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = ss_arena_bytes(arena, (bytes.len + 2) / 3 * 4);
    size_t len = 0;
    for (size_t at = 0; at < bytes.len; at += 3) {
        size_t count = SS_MIN(bytes.len - at, (size_t)3);
        uint32_t group = 0;
        memcpy(&group, bytes.data + at, count);
        for (size_t i = 0; i < 4; i++)
            text[len++] = (char)(i <= count ? digits[be32toh(group) >> (26 - 6 * i) & 63] : '=');
        ss_tick(arena->query, 1);
    }
    return (ss_str){text, len};
}

static bool is_map(uint8_t tag)
{
    return tag == SS_TAG_MAP || tag == SS_TAG_MAP_ITERATOR || tag == SS_TAG_DOCUMENT ||
           (tag & SS_TAG_KIND) == SS_TAG_ORDERED_MAP || (tag & SS_TAG_KIND) == SS_TAG_NAMED_LIST;
}

ss_javabin_list ss_javabin_map(ss_javabin *in, uint8_t tag)
{
    if (tag == SS_TAG_DOCUMENT)
        tag = ss_javabin_byte(in);
    if (tag == SS_TAG_MAP_ITERATOR)
        return (ss_javabin_list){-1};
    return (ss_javabin_list){is_map(tag) ? read_size(in, tag) : ss_javabin_fail(in)};
}

ss_javabin_list ss_javabin_array(ss_javabin *in, uint8_t tag)
{
    if (tag == SS_TAG_ITERATOR)
        return (ss_javabin_list){-1};
    return (ss_javabin_list){(tag & SS_TAG_KIND) == SS_TAG_ARRAY ? read_size(in, tag) : ss_javabin_fail(in)};
}

ss_javabin_key *ss_javabin_any_key(ss_javabin *in, uint8_t tag)
{
    bool shared = (tag & SS_TAG_KIND) == SS_TAG_SHARED_STRING;
    size_t number = shared ? read_size(in, tag) : 0;
    if (number && number <= in->keys.count)
        return &in->keys.items[number - 1];
    if (shared && !number)
        tag = ss_javabin_byte(in);
    ss_javabin_key key = {.text = SS_STR("")};
    if (number || (tag != SS_TAG_NULL && (tag & SS_TAG_KIND) != SS_TAG_STRING))
        ss_javabin_fail(in);
    else if (tag != SS_TAG_NULL)
        key.text = read_bytes(in, tag, &in->arena);
    in->unshared_key = key;
    if (!shared)
        return &in->unshared_key;
    ss_push(&in->arena, &in->keys, key);
    return &in->keys.items[in->keys.count - 1];
}

static ss_value read_tuple(ss_javabin *in, uint8_t tag, ss_arena *arena)
{
    ss_entries entries = {0};
    for (ss_javabin_list map = ss_javabin_map(in, tag); ss_javabin_next(in, &map, &tag);) {
        ss_str name = ss_str_copy(arena, ss_javabin_read_key(in, tag)->text);
        ss_push(arena, &entries, (ss_entry){name, ss_javabin_value(in, arena)});
        ss_tick(arena->query, 2);
    }
    return ss_tuple(entries.items, entries.count);
}

static ss_value read_array(ss_javabin *in, uint8_t tag, ss_arena *arena)
{
    ss_values items = {0};
    for (ss_javabin_list array = ss_javabin_array(in, tag); ss_javabin_next(in, &array, &tag);) {
        ss_push(arena, &items, ss_javabin_any_value(in, tag, arena));
        ss_tick(arena->query, 1);
    }
    return ss_array(items.items, items.count);
}

static ss_value read_packed_array(ss_javabin *in, ss_arena *arena)
{
    ss_values items = {0};
    uint32_t count = read_size(in, SS_TAG_PACKED_ARRAY);
    uint8_t tag = ss_javabin_byte(in);
    if (tag < SS_TAG_BYTE || tag > SS_TAG_FLOAT)
        ss_javabin_fail(in);
    while (items.count < count && !ss_failed(arena->query)) {
        ss_push(arena, &items, ss_javabin_any_value(in, tag, arena));
        ss_tick(arena->query, 1);
    }
    return ss_array(items.items, items.count);
}

static ss_value read_document_list(ss_javabin *in, ss_arena *arena)
{
    ss_entries entries = {0};
    ss_value head = read_array(in, ss_javabin_byte(in), arena);
    if (head.len >= 3) {
        ss_entries_add(arena, &entries, "numFound", head.items[0]);
        ss_entries_add(arena, &entries, "maxScore", head.items[2]);
    }
    ss_entries_add(arena, &entries, "docs", read_array(in, ss_javabin_byte(in), arena));
    return ss_tuple(entries.items, entries.count);
}

static ss_value read_container(ss_javabin *in, uint8_t tag, ss_arena *arena)
{
    ss_check_stack(arena->query);
    switch (tag) {
    case SS_TAG_DOCUMENT_LIST:
        return read_document_list(in, arena);
    case SS_TAG_PACKED_ARRAY:
        return read_packed_array(in, arena);
    case SS_TAG_ENUM: /* its number, then its name */
        ss_javabin_value(in, arena);
        return ss_javabin_value(in, arena);
    default:
        return is_map(tag) ? read_tuple(in, tag, arena) : read_array(in, tag, arena);
    }
}

static ss_value read_float(ss_javabin *in)
{
    uint32_t bits = (uint32_t)read_big_endian(in, sizeof bits);
    float number;
    memcpy(&number, &bits, sizeof number);
    return ss_double(ss_widen_float(number));
}

ss_value ss_javabin_any_value(ss_javabin *in, uint8_t tag, ss_arena *arena)
{
    switch (tag < SS_TAG_STRING ? tag : tag & SS_TAG_KIND) {
    case SS_TAG_NULL:
        return SS_NULL_VALUE;
    case SS_TAG_TRUE:
    case SS_TAG_FALSE:
        return ss_bool(tag == SS_TAG_TRUE);
    case SS_TAG_BYTE:
        return ss_int((int8_t)read_big_endian(in, 1));
    case SS_TAG_SHORT:
        return ss_int((int16_t)read_big_endian(in, 2));
    case SS_TAG_INT:
        return ss_int((int32_t)read_big_endian(in, 4));
    case SS_TAG_LONG:
        return ss_int((int64_t)read_big_endian(in, 8));
    case SS_TAG_DATE:
        return ss_date((int64_t)read_big_endian(in, 8));
    case SS_TAG_DOUBLE:
        return (ss_value){.type = SS_DOUBLE, .integer = (int64_t)read_big_endian(in, 8)};
    case SS_TAG_FLOAT:
        return read_float(in);
    case SS_TAG_SMALL_INT:
    case SS_TAG_SMALL_LONG:
        return ss_int((int64_t)((tag & 0x10 ? read_varint(in) << 4 : 0) | (tag & 15)));
    case SS_TAG_STRING:
        return ss_string(read_bytes(in, tag, arena));
    case SS_TAG_SHARED_STRING:
        return ss_string(ss_str_copy(arena, ss_javabin_any_key(in, tag)->text));
    case SS_TAG_BYTES:
        return ss_string(to_base64(arena, read_bytes(in, tag, arena)));
    default:
        return read_container(in, tag, arena);
    }
}
