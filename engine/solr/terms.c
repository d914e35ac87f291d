#include "engine/solr/terms.h"

#include "engine/core/keytable.h"
#include "engine/core/number.h"
#include "engine/solr/ask.h"
#include "engine/solr/query/escape.h"
#include "engine/solr/query/literal.h"
#include "engine/solr/query/search.h"

const ss_value *ss_ask_about_matches(ss_arena *arena, const ss_source *source, const ss_params *search,
                                     const ss_param *more)
{
    ss_params params = ss_list_copy(*search);
    if (!ss_params_get(search, "q"))
        ss_params_add(arena, &params, "q", SS_STR(SS_ALL_DOCUMENTS));
    ss_params_add(arena, &params, "rows", SS_STR("0"));
    for (; more->name.len; more++)
        ss_push(arena, &params, *more);
    return ss_ask_shards(arena, &source->shards, "select", &params);
}

/* terms.list reads the index's own counts, which is quick, but it trims its items and knows no numbers. */
static bool can_list(const ss_field *field, ss_str term)
{
    return field->indexed && !field->uneven &&
           (field->type == SS_FIELD_STRING || field->type == SS_FIELD_TEXT) && term.len &&
           (unsigned char)term.data[0] > ' ' && (unsigned char)term.data[term.len - 1] > ' ';
}

static void put_list_item(ss_buffer *list, ss_str term)
{
    if (list->len)
        ss_put_char(list, ',');
    for (size_t i = 0; i < term.len; i++) {
        if (ss_char_among(term.data[i], "\\,"))
            ss_put_char(list, '\\');
        ss_put_char(list, term.data[i]);
    }
}

static ss_str counting_query(ss_arena *arena, const ss_field *field, ss_str term, uint32_t id)
{
    ss_buffer query = {.query = arena->query};
    ss_put_format(&query, "{!term cache=false key=%u f=", id);
    ss_put_quoted(&query, field->name);
    ss_put_text(&query, " v=");
    ss_put_quoted(&query, term);
    ss_put_char(&query, '}');
    return ss_buffer_finish(&query, arena);
}

/* Without an index each term's query would read the whole column, so one facet counts them all. */
static ss_params column_params(ss_arena *arena, const ss_field *field, const ss_keytable *texts)
{
    ss_params params = {0};
    ss_str keys = ss_keys_filter(arena, field, ss_keytable_key(texts, 0), texts->count);
    ss_params_add(arena, &params, "fq", ss_with_local_params(arena, "tag=keys", keys));
    ss_params_add(arena, &params, "facet", SS_STR("true"));
    ss_params_add(arena, &params, "facet.query", SS_STR("{!ex=keys key=all}" SS_ALL_DOCUMENTS));
    ss_params_add(arena, &params, "facet.field", field->name);
    ss_params_add(arena, &params, "facet.limit", SS_STR("-1"));
    ss_params_add(arena, &params, "facet.mincount", SS_STR("1"));
    return params;
}

static ss_params counting_params(ss_arena *arena, const ss_field *field, const ss_keytable *texts)
{
    if (field->type == SS_FIELD_STRING && !field->indexed && field->doc_values && texts->count)
        return column_params(arena, field, texts);
    ss_params params = {0};
    ss_buffer list = {.query = arena->query};
    for (uint32_t id = 0; id < texts->count; id++) {
        ss_str term = ss_as_str(ss_keytable_key(texts, id));
        ss_tick(arena->query, 4 + term.len / 8);
        if (can_list(field, term))
            put_list_item(&list, term);
        else
            ss_params_add(arena, &params, "facet.query", counting_query(arena, field, term, id));
    }
    if (params.count)
        ss_params_add(arena, &params, "facet", SS_STR("true"));
    if (list.len) {
        ss_params_add(arena, &params, "terms", SS_STR("true"));
        ss_params_add(arena, &params, "terms.fl", field->name);
        ss_params_add(arena, &params, "terms.list", ss_buffer_finish(&list, arena));
    }
    return params;
}

/* By the number of each text. */
static const int64_t *read_counts(ss_arena *arena, const ss_value *answer, const ss_field *field,
                                  const ss_keytable *texts)
{
    int64_t *counts = ss_new_array(arena, int64_t, texts->count);
    const ss_value *facets = ss_get(answer, "facet_counts");
    const ss_value *listed = ss_get_str(ss_get(answer, "terms"), field->name);
    if (listed->type == SS_NULL)
        listed = ss_get_str(ss_get(facets, "facet_fields"), field->name);
    for (uint32_t i = 0; listed->type == SS_TUPLE && i < listed->len; i++) {
        ss_value term = ss_string(listed->entries[i].name);
        uint32_t id = ss_keytable_find_one(texts, &term);
        if (id != SS_NO_SUCH_KEY)
            counts[id] = listed->entries[i].value.integer;
    }
    const ss_value *queried = ss_get(facets, "facet_queries");
    for (uint32_t i = 0; queried->type == SS_TUPLE && i < queried->len; i++) {
        int64_t id;
        if (ss_parse_int(queried->entries[i].name, &id) && id >= 0 && id < texts->count)
            counts[id] = queried->entries[i].value.integer;
    }
    return counts;
}

static int64_t all_documents(const ss_value *answer)
{
    const ss_value *unfiltered = ss_get(ss_get(ss_get(answer, "facet_counts"), "facet_queries"), "all");
    return (unfiltered->type == SS_INT ? unfiltered : ss_get(ss_get(answer, "response"), "numFound"))
        ->integer;
}

const ss_shard_counts *ss_count_documents(ss_arena *arena, const ss_source *source, const ss_field *field,
                                          const ss_value *terms, size_t count)
{
    ss_keytable texts;
    ss_keytable_init(&texts, arena->query, 1);
    uint32_t *ids = ss_new_array(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        ss_tick(arena->query, 4);
        ss_value held;
        ids[i] = SS_NO_SUCH_KEY;
        if (ss_field_value(arena, field, &terms[i], &held)) {
            held = ss_string(ss_value_text(arena, &held));
            ids[i] = ss_keytable_add_one(&texts, &held);
        }
    }
    ss_params params = counting_params(arena, field, &texts);
    const ss_value *answers = ss_ask_about_matches(arena, source, &params, (const ss_param[]){{{0}, {0}}});
    ss_shard_counts *shards = ss_new_array(arena, ss_shard_counts, source->shards.count);
    for (size_t s = 0; answers && s < source->shards.count; s++) {
        const int64_t *counts = read_counts(arena, &answers[s], field, &texts);
        shards[s].documents = all_documents(&answers[s]);
        shards[s].counts = ss_new_array(arena, int64_t, count);
        for (size_t i = 0; i < count; i++)
            shards[s].counts[i] = ids[i] == SS_NO_SUCH_KEY ? 0 : counts[ids[i]];
        ss_tick(arena->query, 4 * count);
    }
    ss_keytable_free(&texts);
    return answers ? shards : NULL;
}
