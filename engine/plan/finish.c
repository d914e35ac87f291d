/* Applies the rules, and then puts requests to shards in place of the scans. */
#include "engine/plan/rules/tree.h"

enum {
    /* A node that has several parents is finished for each, so a small text could stand for a huge plan. */
    MAX_STEPS = 100000,
    MAX_REQUESTS_AHEAD = 64,
};

static ss_rule *const rules[] = {
    ss_push_filters,          ss_drop_unused_columns, ss_drop_unused_orders, ss_drop_unused_columns,
    ss_push_sorts_and_limits, ss_narrow_top_groups,   ss_list_keys_once,     ss_aggregate_early,
    ss_arrange_joins,         ss_filter_by_keys,
};

/* Counts the steps, and notes the variables. False once there are too many. */
static bool survey(ss_planner *planner, const ss_plan *plan, size_t *steps)
{
    ss_query *query = planner->query;
    ss_check_stack(query);
    ss_tick(query, 4);
    *steps += plan->kind == SS_PLAN_SCAN ? plan->scan.source->shards.count : 1;
    if (*steps > MAX_STEPS)
        return ss_refuse(query, SS_TOO_LARGE, SS_NOWHERE, "a query may have at most %d steps", MAX_STEPS);
    for (size_t i = 0; plan->kind == SS_PLAN_LET && i < plan->assignments.count; i++)
        ss_push(&query->arena, &planner->variables, plan->assignments.items[i].name);
    SS_EACH (input, plan->inputs)
        if (!survey(planner, *input, steps))
            return false;
    return true;
}

/* A sort takes rollup's "NULL" for text, which is not where the rollup has put it. */
static bool may_have_null_as_text(ss_query *query, const ss_plan *plan)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    SS_EACH (input, plan->inputs)
        if (may_have_null_as_text(query, *input))
            return true;
    return plan->kind == SS_PLAN_AGGREGATE && plan->aggregate.dialect == SS_DIALECT_ROLLUP;
}

static const ss_plan *unless_sorted(ss_query *query, const ss_plan *sort)
{
    const ss_plan *input = sort->inputs.items[0];
    if (!ss_order_satisfies(&input->order, &sort->order) ||
        (!sort->limit.restores_order && may_have_null_as_text(query, input)))
        return sort;
    return sort->limit.count == SS_NO_LIMIT ? input : ss_plan_limit(query, input, 0, sort->limit.count);
}

/* Whether the plan's requests can be sent long before their turn: Solr drops an answer that waits unread. */
static bool can_wait(ss_query *query, const ss_plan *plan, size_t *requests)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    *requests += plan->kind == SS_PLAN_DOCUMENTS || plan->kind == SS_PLAN_BUCKETS;
    if (*requests > MAX_REQUESTS_AHEAD || (plan->kind == SS_PLAN_DOCUMENTS && plan->documents.may_be_large))
        return false;
    for (size_t i = 0; i < (plan->kind == SS_PLAN_FALLBACK ? 1 : plan->inputs.count); i++)
        if (!can_wait(query, plan->inputs.items[i], requests))
            return false;
    return true;
}

static const ss_plan *lower(ss_planner *planner, const ss_plan *plan)
{
    ss_query *query = planner->query;
    if (plan->kind == SS_PLAN_SCAN) {
        const ss_plan *requests = ss_plan_requests(query, plan);
        return query->optimize
                   ? ss_sort_scan_here(planner, plan, ss_sort_page_plainly(planner, plan, requests))
                   : requests;
    }
    ss_plan *copy = ss_rewrite_inputs(planner, plan, lower);
    if (ss_failed(query) || !query->optimize)
        return copy;
    ss_derive_order(query, copy);
    if (copy->kind == SS_PLAN_SORT)
        return unless_sorted(query, copy);
    if (copy->kind == SS_PLAN_CONCAT)
        copy->opens_all |= can_wait(query, copy, &(size_t){0});
    const ss_plan *by_facets =
        copy->kind == SS_PLAN_AGGREGATE ? ss_aggregate_by_facets(planner, plan, copy) : NULL;
    return by_facets ? by_facets : copy;
}

const ss_plan *ss_plan_finish(ss_query *query, const ss_plan *plan)
{
    ss_planner planner = {.query = query};
    if (!plan || !survey(&planner, plan, &(size_t){0}))
        return NULL;
    for (size_t i = 0; query->optimize && i < SS_COUNT(rules); i++)
        plan = rules[i](&planner, plan);
    plan = lower(&planner, plan);
    return ss_failed(query) ? NULL : plan;
}
