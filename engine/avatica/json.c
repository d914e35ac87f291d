/*
 * yajl takes its memory from the query and has no other state, so a query may stop inside its callbacks.
 * It gets the text in one piece: it would scan a string anew for each piece that the string spans.
 */

#include "engine/avatica/json.h"

#include "engine/core/number.h"

#include <yajl/yajl_parse.h>

enum { MAX_DEPTH = 32 };

/* An array or object that is still open. */
typedef struct {
    bool is_object;
    ss_str key; /* of the value that comes next */
    ss_values items;
    ss_entries entries;
} container;

typedef struct {
    ss_query *query;
    container open[MAX_DEPTH + 1]; /* the first takes the whole value */
    size_t depth;
} reader;

static int add(reader *r, ss_value value)
{
    container *into = &r->open[r->depth];
    if (into->is_object)
        ss_push(&r->query->arena, &into->entries, (ss_entry){into->key, value});
    else
        ss_push(&r->query->arena, &into->items, value);
    ss_tick(r->query, 4);
    return true;
}

static bool copy_text(reader *r, const unsigned char *data, size_t len, ss_str *text)
{
    *text = ss_str_copy(&r->query->arena, (ss_str){(const char *)data, len});
    ss_tick(r->query, len / 8);
    return (len <= UINT32_MAX && ss_str_valid_utf8(*text) == len) ||
           ss_fail(r->query, "the request has a string that is not valid Unicode");
}

static int on_null(void *r)
{
    return add(r, SS_NULL_VALUE);
}

static int on_boolean(void *r, int truth)
{
    return add(r, ss_bool(truth));
}

static int on_number(void *context, const char *data, size_t len)
{
    reader *r = context;
    ss_str text = {data, len};
    ss_value number;
    if (ss_parse_number(text, &number))
        return add(r, number);
    (void)ss_fail(r->query, "the request's number %.*s is out of range", SS_BRIEF(text));
    return false;
}

static int on_string(void *r, const unsigned char *data, size_t len)
{
    ss_str text;
    return copy_text(r, data, len, &text) && add(r, ss_string(text));
}

static int on_key(void *context, const unsigned char *data, size_t len)
{
    reader *r = context;
    return copy_text(r, data, len, &r->open[r->depth].key);
}

static bool enter(reader *r, bool is_object)
{
    if (r->depth == MAX_DEPTH)
        return ss_fail(r->query, "the request's JSON is nested more than %d deep", MAX_DEPTH);
    r->open[++r->depth] = (container){.is_object = is_object};
    return true;
}

static int on_object(void *r)
{
    return enter(r, true);
}

static int on_array(void *r)
{
    return enter(r, false);
}

static int on_end(void *context)
{
    reader *r = context;
    const container *done = &r->open[r->depth--];
    return add(r, done->is_object ? ss_tuple(done->entries.items, done->entries.count)
                                  : ss_array(done->items.items, done->items.count));
}

static void *allocate(void *query, size_t size)
{
    return ss_alloc(query, size, 1);
}

static void *reallocate(void *query, void *memory, size_t size)
{
    return ss_realloc(query, memory, size, 1);
}

static void release(void *query, void *memory)
{
    ss_free(query, memory);
}

bool ss_read_json(ss_query *query, ss_str text, ss_value *value)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    reader r = {.query = query};
    yajl_handle parser =
        yajl_alloc(&callbacks, &(yajl_alloc_funcs){allocate, reallocate, release, query}, &r);
    yajl_status status = yajl_parse(parser, (const unsigned char *)text.data, text.len);
    size_t consumed = yajl_get_bytes_consumed(parser);

    if (status != yajl_status_ok || yajl_complete_parse(parser) != yajl_status_ok) {
        ss_str reason = ss_str_trim(ss_str_of((const char *)yajl_get_error(parser, 0, NULL, 0)));
        return ss_fail(query, "the request is not JSON at byte %zu: %.*s", consumed, SS_FMT(reason));
    }
    yajl_free(parser);
    *value = r.open[0].items.items[0];
    return true;
}
