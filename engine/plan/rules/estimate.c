#include "engine/plan/rules/estimate.h"

#include "engine/solr/ask.h"
#include "engine/solr/profile.h"

#include <math.h>

static double count_matches(ss_query *query, const ss_scan *scan)
{
    ss_arena scratch = {.query = query};
    ss_params params = ss_search_params(query, scan);
    ss_params_add(&scratch, &params, "rows", SS_STR("0"));
    const ss_value *answers = ss_ask_shards(&scratch, &scan->source->shards, "select", &params);
    double matches = answers ? 0 : (double)scan->source->estimated_rows;
    for (size_t i = 0; answers && i < scan->source->shards.count; i++) {
        const ss_value *found = ss_get(ss_get(&answers[i], "response"), "numFound");
        matches += ss_is_number(found) ? ss_as_double(found) : 0;
    }
    ss_arena_free(&scratch);
    return matches;
}

static bool is_same_search(const ss_params *a, const ss_params *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (a->items[i].value.data != b->items[i].value.data)
            return false;
    return a->count == b->count;
}

double ss_estimate_matches(ss_planner *planner, const ss_scan *scan)
{
    if (!scan->search.count || scan->source->estimated_rows <= SS_SMALL_SOURCE || ss_failed(planner->query))
        return (double)scan->source->estimated_rows;
    ss_tick(planner->query, planner->counts.count);
    SS_EACH (known, planner->counts)
        if (known->source == scan->source && is_same_search(&known->search, &scan->search))
            return known->matches;
    double matches = count_matches(planner->query, scan);
    ss_push(&planner->query->arena, &planner->counts, (ss_known_count){scan->search, scan->source, matches});
    return matches;
}

static double at_most(double rows, int64_t limit)
{
    return limit == SS_NO_LIMIT ? rows : fmin(rows, (double)limit);
}

double ss_estimate_rows(ss_planner *planner, const ss_plan *plan)
{
    ss_check_stack(planner->query);
    ss_tick(planner->query, 4);
    if (plan->kind == SS_PLAN_SCAN)
        return at_most(ss_estimate_matches(planner, &plan->scan), plan->scan.limit);
    if (plan->kind == SS_PLAN_VALUES)
        return (double)plan->values.count;
    if (plan->kind == SS_PLAN_AGGREGATE)
        return ss_estimate_distinct(planner, plan->inputs.items[0], &plan->aggregate.keys);
    if (ss_is_join(plan) && ss_join_gives_only_left(&plan->join))
        return ss_estimate_rows(planner, plan->inputs.items[0]);
    double sum = 0, largest = 1;
    SS_EACH (input, plan->inputs) {
        double rows = ss_estimate_rows(planner, *input);
        sum += rows;
        largest = fmax(largest, rows);
    }
    if (plan->kind == SS_PLAN_SORT || plan->kind == SS_PLAN_LIMIT)
        return at_most(sum, plan->limit.count);
    return plan->kind == SS_PLAN_MERGE || plan->kind == SS_PLAN_CONCAT ? sum : largest;
}

double ss_largest_source(ss_query *query, const ss_plan *plan)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    double rows =
        plan->kind == SS_PLAN_SCAN ? at_most((double)plan->scan.source->estimated_rows, plan->scan.limit) : 0;
    SS_EACH (input, plan->inputs)
        rows = fmax(rows, ss_largest_source(query, *input));
    return rows;
}

double ss_estimate_distinct(ss_planner *planner, const ss_plan *plan, const ss_names *columns)
{
    double rows = ss_largest_source(planner->query, plan), combinations = 1;
    SS_EACH (name, *columns) {
        ss_descent descent;
        const ss_field *field =
            rows > SS_SMALL_SOURCE ? ss_descend_to_field(planner, plan, *name, &descent) : NULL;
        const ss_profile *profile =
            field ? ss_field_profile(planner->query, descent.scan->scan.source, field) : NULL;
        if (!profile)
            return ss_estimate_rows(planner, plan);
        combinations *= profile->distinct + profile->has_gaps;
    }
    return fmin(combinations, fmax(rows, 1));
}
