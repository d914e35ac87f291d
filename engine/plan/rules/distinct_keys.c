/*
 * Where a join only asks whether a key occurs, the shards list each key once:
 *     complement(a, export(b, fl="k", sort="k asc"), on="k")   =>   complement(a, facet(b, buckets="k"),
 * on="k")
 *
 * Exact when the join has no condition beyond its keys.
 */
#include "engine/plan/rules/tree.h"

const ss_plan *ss_list_keys_once(ss_planner *planner, const ss_plan *plan)
{
    ss_query *query = planner->query;
    ss_plan *copy = ss_rewrite_inputs(planner, plan, ss_list_keys_once);
    if (!ss_is_join(copy) || !ss_join_gives_only_left(&copy->join) || copy->join.condition)
        return copy;
    ss_aggregation distinct = {0};
    SS_EACH (key, copy->join.right_keys) {
        if (!ss_names_contain(&distinct.keys, *key))
            ss_push(&query->arena, &distinct.keys, *key);
        ss_tick(query, distinct.keys.count);
    }
    const ss_plan *keys = ss_plan_aggregate(query, copy->inputs.items[1], &distinct);
    bool keeps_order =
        copy->kind == SS_PLAN_HASH_JOIN || ss_order_satisfies(&keys->order, &copy->join.sorted_by);
    if (distinct.keys.count && keeps_order && ss_facets_pay(planner, keys))
        copy->inputs.items[1] = keys;
    return copy;
}
