/* The shards are told to leave ${name} alone, so that nothing changes a query after it has been checked. */
#include "engine/solr/query/guard.h"

enum {
    MAX_EXPANSION = 16 * 1024 * 1024,
    MAX_PARAMS = 2048, /* each macro, reference and query looks through all of them */
};

typedef enum { UNTOUCHED, EXPANDING, EXPANDED } progress;

typedef struct {
    ss_query *query;
    ss_source_params *params;
    progress *progress; /* of each parameter */
    size_t filled;      /* bytes, over all macros */
    unsigned depth;
} expansion;

static bool expand_param(expansion *e, size_t index);
static bool put_text(expansion *e, ss_buffer *out, ss_placed_text text, size_t *at, bool in_macro);

/* `macro` is "name" or "name:default". */
static bool put_macro_value(expansion *e, ss_buffer *out, ss_str macro, ss_span span)
{
    ss_str value = macro, name;
    (void)ss_str_split(&value, ':', &name);
    size_t index = 0;
    while (index < e->params->count && !ss_str_equal(e->params->items[index].name, name))
        index++;
    ss_tick(e->query, index);
    if (index < e->params->count) {
        if (!expand_param(e, index))
            return false;
        e->params->items[index].referenced = true;
        value = e->params->items[index].value.text;
    } else if (name.len == macro.len) {
        return ss_fail_at(e->query, ss_span_place(span), "${%.*s} names no parameter of this function",
                          SS_BRIEF(name));
    }
    if ((e->filled += value.len) > MAX_EXPANSION)
        return ss_fail_at(e->query, ss_span_place(span), "macros expand to more than %d MB",
                          MAX_EXPANSION >> 20);
    ss_put(out, value);
    return true;
}

static bool put_macro(expansion *e, ss_buffer *out, ss_placed_text text, size_t *at)
{
    ss_span span = {text, *at, *at};
    if (++e->depth > SS_MAX_NESTING)
        return ss_fail_at(e->query, ss_span_place(span), "macros are nested more than %d deep",
                          SS_MAX_NESTING);
    ss_check_stack(e->query);
    ss_buffer macro = {.query = e->query};
    *at += 2;
    if (!put_text(e, &macro, text, at, true))
        return false;
    if ((*at)++ == text.text.len)
        return ss_fail_at(e->query, ss_span_place(span), "this ${ is never closed");
    bool filled = put_macro_value(e, out, macro.len ? ss_buffer_str(&macro) : SS_STR(""), span);
    ss_buffer_free(&macro);
    e->depth--;
    return filled;
}

static bool put_text(expansion *e, ss_buffer *out, ss_placed_text text, size_t *at, bool in_macro)
{
    while (*at < text.text.len && !(in_macro && text.text.data[*at] == '}')) {
        ss_tick(e->query, 1);
        if (!ss_str_starts(ss_str_slice(text.text, *at, text.text.len), "${"))
            ss_put_char(out, text.text.data[(*at)++]);
        else if (!put_macro(e, out, text, at))
            return false;
    }
    return true;
}

static bool expand_param(expansion *e, size_t index)
{
    ss_source_param *param = &e->params->items[index];
    if (e->progress[index] == EXPANDING)
        return ss_fail_at(e->query, param->value.at, "parameter %.*s is made of itself",
                          SS_BRIEF(param->name));
    if (e->progress[index] == EXPANDED || !ss_str_has(param->value.text, '$'))
        return true;
    e->progress[index] = EXPANDING;
    ss_buffer out = {.query = e->query};
    size_t at = 0;
    if (!put_text(e, &out, param->value, &at, false))
        return false;
    param->value.text = ss_buffer_finish(&out, &e->query->arena);
    e->progress[index] = EXPANDED;
    return true;
}

bool ss_expand_macros(ss_query *query, ss_source_params *params)
{
    if (params->count > MAX_PARAMS)
        return ss_fail_at(query, params->items[MAX_PARAMS].value.at,
                          "a source may have at most %d named parameters", MAX_PARAMS);
    expansion e = {query, params, .progress = ss_new_array(&query->arena, progress, params->count)};
    for (size_t i = 0; i < params->count; i++)
        if (!expand_param(&e, i))
            return false;
    return true;
}
