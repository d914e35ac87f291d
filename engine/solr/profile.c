#include "engine/solr/profile.h"

#include "engine/solr/ask.h"
#include "engine/solr/catalog.h"
#include "engine/solr/query/literal.h"

#include <math.h>

typedef struct {
    const ss_source *source;
    const ss_field *field;
} subject;

static double number_at(const ss_value *tuple, const char *name)
{
    const ss_value *value = ss_get(tuple, name);
    return ss_is_number(value) ? ss_as_double(value) : 0;
}

static void widen(ss_value *bound, const ss_value *value, int side)
{
    bool is_ordered = ss_is_number(value) || value->type == SS_DATE;
    if (is_ordered && (bound->type == SS_NULL || ss_value_compare(value, bound) * side > 0))
        *bound = *value;
}

static const ss_profile *combine(ss_arena *arena, const ss_value *answers, size_t count)
{
    ss_profile *profile = ss_new(arena, ss_profile);
    double values = 0, distinct = 0;
    for (size_t i = 0; i < count; i++) {
        const ss_value *facets = ss_get(&answers[i], "facets");
        double present = number_at(ss_get(facets, "present"), "count");
        profile->has_gaps |= present < number_at(facets, "count");
        profile->shard_distinct = fmax(profile->shard_distinct, number_at(facets, "distinct"));
        widen(&profile->least, ss_get(facets, "least"), -1);
        widen(&profile->greatest, ss_get(facets, "greatest"), 1);
        distinct += number_at(facets, "distinct");
        values += present;
    }
    /* Values that repeat within a shard are likely to be on the others too. */
    profile->distinct = distinct < values / 2 ? profile->shard_distinct : distinct;
    return profile;
}

static const void *load_profile(ss_arena *arena, const void *argument)
{
    const subject *about = argument;
    const ss_field *field = about->field;
    ss_arena scratch = {.query = arena->query};
    ss_buffer facets = {.query = arena->query}, presence = {.query = arena->query};
    ss_put_presence(&presence, field);
    ss_put_format(&facets, "{present:{type:query,q:\"{!v=$present}\"},distinct:\"hll(%.*s)\"",
                  SS_FMT(field->name));
    if (!field->multi_valued && (ss_field_is_number(field) || field->type == SS_FIELD_DATE))
        ss_put_format(&facets, ",least:\"min(%.*s)\",greatest:\"max(%.*s)\"", SS_FMT(field->name),
                      SS_FMT(field->name));
    ss_put_char(&facets, '}');
    ss_params params = {0};
    ss_params_add(&scratch, &params, "q", SS_STR(SS_ALL_DOCUMENTS));
    ss_params_add(&scratch, &params, "rows", SS_STR("0"));
    ss_params_add(&scratch, &params, "present", ss_buffer_finish(&presence, &scratch));
    ss_params_add(&scratch, &params, "json.facet", ss_buffer_finish(&facets, &scratch));
    const ss_value *answers = ss_ask_shards(&scratch, &about->source->shards, "select", &params);
    const ss_profile *profile = answers ? combine(arena, answers, about->source->shards.count) : NULL;
    ss_arena_free(&scratch);
    return profile;
}

const ss_profile *ss_field_profile(ss_query *query, const ss_source *source, const ss_field *field)
{
    if (ss_failed(query) || !ss_field_is_columnar(field) || !ss_field_has_simple_name(field))
        return NULL;
    /* A collection that has grown or shrunk by a fifth gets another key. */
    const ss_shard *first = source->shards.items[0];
    ss_catalog_request request = {
        .key = ss_sprintf(&query->arena, "profile %.*s %lld %.*s %zu %.0f %.*s", SS_FMT(source->name),
                          (long long)first->created, SS_FMT(first->name), source->shards.count,
                          4 * log2((double)source->estimated_rows + 1), SS_FMT(field->name)),
        .load = load_profile,
        .argument = &(subject){source, field},
        .cost_factor = 5000,
        .least_ms = 30 * 1000LL,
        .most_ms = 600 * 1000LL,
    };
    const ss_profile *profile = ss_catalog_get(query, &request, false);
    ss_forget_error(query);
    return profile;
}
