#include "engine/plan/rules/facet_request.h"

#include "engine/solr/query/literal.h"

static void add_doubt(ss_query *query, ss_facets *facets, ss_buffer *text)
{
    ss_str doubt = ss_buffer_finish(text, &query->arena);
    SS_EACH (known, facets->doubts)
        if (ss_str_equal(*known, doubt))
            return;
    ss_push(&query->arena, &facets->doubts, doubt);
}

void ss_facets_assume_present(ss_query *query, ss_facets *facets, const ss_field *field)
{
    ss_buffer text = {.query = query};
    ss_put_text(&text, "(+" SS_ALL_DOCUMENTS " -");
    ss_put_presence(&text, field);
    ss_put_char(&text, ')');
    add_doubt(query, facets, &text);
}

void ss_facets_assume_within(ss_query *query, ss_facets *facets, const ss_field *field, ss_bound low,
                             ss_bound high)
{
    ss_buffer text = {.query = query};
    ss_put_text(&text, "(+");
    ss_put_presence(&text, field);
    ss_put_text(&text, " -");
    ss_put_range(&text, field, low, high);
    ss_put_char(&text, ')');
    add_doubt(query, facets, &text);
}

static void put_ranges(ss_buffer *json, const ss_values *bounds)
{
    ss_put_text(json, "type:range,ranges:[");
    for (size_t i = 1; i < bounds->count; i++) {
        ss_put_text(json, i > 1 ? ",{from:\"" : "{from:\"");
        ss_put_value(json, &bounds->items[i - 1]);
        ss_put_text(json, "\",to:\"");
        ss_put_value(json, &bounds->items[i]);
        ss_put_text(json, "\"}");
        ss_tick(json->query, 8);
    }
    ss_put_char(json, ']');
}

/* Field names here are simple ones, and queries are parameters of their own, so nothing needs escaping. */
static void put_level(ss_buffer *json, const ss_facet_level *level)
{
    ss_put_format(json, "by:{field:\"%.*s\",", SS_FMT(level->column.field->name));
    if (level->bounds.count) {
        put_ranges(json, &level->bounds);
        return;
    }
    ss_put_text(json, "type:terms,limit:-1,sort:\"index asc\"");
    if (level->method)
        ss_put_format(json, ",method:%s", level->method);
    if (level->profile->has_gaps && !ss_facet_level_omits_gaps(level))
        ss_put_text(json, ",missing:true");
}

static ss_str facet_json(ss_query *query, const ss_facets *facets, bool is_paged)
{
    ss_buffer json = {.query = query};
    ss_put_text(&json, facets->doubts.count ? "{doubts:{type:query,q:\"{!v=$doubts}\"}," : "{");
    SS_EACH (level, facets->levels) {
        put_level(&json, level);
        /* Not an fq, so that the doubts of the first page are those of all. */
        if (is_paged && level == facets->levels.items)
            ss_put_text(&json, ",domain:{filter:{param:page}}");
        ss_put_text(&json, ",facet:{");
    }
    for (size_t i = 0; i < facets->metrics.count; i++)
        ss_put_format(&json, "%s:\"%s\",", facets->metrics.items[i].key.data,
                      facets->functions.items[i].data);
    json.len -= json.data[json.len - 1] == ',';
    for (size_t i = 0; i <= 2 * facets->levels.count; i++)
        ss_put_char(&json, '}');
    return ss_buffer_finish(&json, &query->arena);
}

ss_plan *ss_facets_read(ss_query *query, const ss_facets *facets, const ss_shard *shard, ss_str page)
{
    ss_arena *arena = &query->arena;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_BUCKETS, NULL);
    ss_bucket_read *read = &plan->buckets;
    *read = (ss_bucket_read){
        .shard = shard,
        .params = ss_shard_params(query, facets->scan),
        .key_filters = facets->scan->key_filters,
        .count = facets->count,
        .metrics = {facets->metrics.items, facets->metrics.count, 0},
        .max_matches = facets->max_matches,
        .has_doubts = facets->doubts.count,
    };
    SS_EACH (level, facets->levels)
        ss_push(arena, &read->keys, level->column);
    ss_buffer doubts = {.query = query};
    SS_EACH (doubt, facets->doubts)
        ss_put_format(&doubts, "%s%s", doubts.len ? " OR " : "", doubt->data);
    if (doubts.len)
        ss_params_add(arena, &read->params, "doubts", ss_buffer_finish(&doubts, arena));
    if (page.len)
        ss_params_add(arena, &read->params, "page", page);
    ss_params_add(arena, &read->params, "rows", SS_STR("0"));
    ss_params_add(arena, &read->params, "json.facet", facet_json(query, facets, page.len));
    return plan;
}
