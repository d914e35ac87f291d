/* The sources whose tuples are a field's terms. */
#include "engine/plan/terms.h"
#include "engine/expr/bind.h"

enum { SIGNIFICANT_TERMS = 20, MIN_DOC_FREQ = 5, MIN_TERM_LENGTH = 4 };

#define MAX_DOC_SHARE 0.3

static const ss_field *take_field(ss_binding *call, const ss_source *source, const char *name)
{
    const ss_node *node = ss_take_named(call, name, SS_REQUIRED);
    return node ? ss_source_field(call->query, source, ss_node_text(node), node->position) : NULL;
}

static ss_term_ranking *take_ranked_field(ss_binding *call)
{
    ss_term_ranking *ranking = ss_new(call->arena, ss_term_ranking);
    if (!(ranking->source = ss_take_source(call)) ||
        !(ranking->field = take_field(call, ranking->source, "field")))
        return NULL;
    const ss_field *field = ranking->field;
    if (!field->indexed || (field->type != SS_FIELD_TEXT && field->type != SS_FIELD_STRING))
        return ss_bind_fail(call, NULL, "field \"%.*s\" must be indexed, as text or as a string",
                            SS_BRIEF(field->name));
    return ranking;
}

static const ss_plan *plan_ranking(ss_binding *call, ss_plan_kind kind, ss_term_ranking *ranking,
                                   ss_sort_key key)
{
    if (!ss_take_search(call, ranking->source, &ranking->search))
        return NULL;
    ss_plan *plan = ss_plan_new(call->query, kind, NULL);
    plan->term_ranking = ranking;
    ss_push(call->arena, &plan->order, key);
    return plan;
}

static const ss_plan *bind_significant_terms(ss_binding *call)
{
    ss_term_ranking *ranking = take_ranked_field(call);
    if (!ranking)
        return NULL;
    ranking->limit = SIGNIFICANT_TERMS;
    ranking->significant.min_doc_freq = MIN_DOC_FREQ;
    ranking->significant.max_doc_freq = MAX_DOC_SHARE;
    ranking->significant.min_length = MIN_TERM_LENGTH;
    if (!ss_take_int(call, "limit", SS_OPTIONAL, 0, &ranking->limit) ||
        !ss_take_number(call, "minDocFreq", SS_OPTIONAL, &ranking->significant.min_doc_freq) ||
        !ss_take_number(call, "maxDocFreq", SS_OPTIONAL, &ranking->significant.max_doc_freq) ||
        !ss_take_int(call, "minTermLength", SS_OPTIONAL, 0, &ranking->significant.min_length))
        return NULL;
    return plan_ranking(call, SS_PLAN_SIGNIFICANT_TERMS, ranking,
                        (ss_sort_key){ss_intern_text(call->query, "score"), .descending = true});
}

static const ss_plan *bind_features(ss_binding *call)
{
    ss_term_ranking *ranking = take_ranked_field(call);
    const ss_field *outcome = ranking ? take_field(call, ranking->source, "outcome") : NULL;
    if (!outcome)
        return NULL;
    if (!ss_field_is_integer(outcome) || !outcome->doc_values || outcome->multi_valued)
        return ss_bind_fail(call, NULL,
                            "outcome \"%.*s\" must be an integer field with docValues and one value",
                            SS_BRIEF(outcome->name));
    ranking->features.outcome = outcome;
    ranking->features.positive_label = 1;
    if (!ss_take_text(call, "featureSet", SS_REQUIRED, &ranking->features.set) ||
        !ss_take_int(call, "positiveLabel", SS_OPTIONAL, INT32_MIN, &ranking->features.positive_label) ||
        !ss_take_int(call, "numTerms", SS_REQUIRED, 0, &ranking->limit))
        return NULL;
    return plan_ranking(call, SS_PLAN_FEATURES, ranking,
                        (ss_sort_key){.name = ss_intern_text(call->query, "index_i")});
}

static const ss_stream_function functions[] = {
    {{"significantTerms",
      "significantTerms(collection, q=, fq=, field=, limit=20, minDocFreq=5, maxDocFreq=0.3, "
      "minTermLength=4)",
      "The terms that are common in the matches of a search and rare elsewhere.",
      "significantTerms(reviews, q=\"liked:1\", field=\"body\", limit=1)",
      "[{\"term\": \"gripping\", \"score\": 19.737604, \"foreground\": 405, \"background\": 405}]"},
     bind_significant_terms},
    {{"features", "features(collection, q=, fq=, featureSet=, field=, outcome=, positiveLabel=1, numTerms=)",
      "The terms that tell the most about an outcome, by information gain.",
      "select(features(reviews, q=\"*:*\", featureSet=\"f\", field=\"body\", outcome=\"liked\", numTerms=1), "
      "id, term_s)",
      "[{\"id\": \"f_1\", \"term_s\": \"clever\"}]"},
     bind_features},
};

const ss_stream_family ss_term_streams = {SS_SOURCES, functions, SS_COUNT(functions)};
