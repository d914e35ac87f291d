/*
 * The shards sort only where something depends on it. Any order but the index's own costs them up to twice
 * the time, and more than sorting here does.
 *
 *     sort(export(c, sort="id asc"), by="a desc")    =>   sort(export(c), by="a desc, id asc")
 *     rollup(export(c, sort="a asc"), over="a")      =>   sort(hashRollup(export(c), over="a"), by="a asc")
 *     rollup(innerJoin(...))                         =>   rollup(hashJoin(...))
 *
 * Exact because sorts are stable, and because the order of documents that tie in their scan's sort, like that
 * of hashed groups, is promised to nobody.
 */
#include "engine/plan/rules/estimate.h"
#include "engine/plan/sorted.h"

/* About what a group or a joined row takes in a table, with room for the table to grow. */
enum { BYTES_PER_HELD_ROW = 600 };

static const ss_plan *relax(ss_planner *planner, const ss_plan *plan, bool is_needed);

static bool passes_order_on(const ss_plan *plan)
{
    return plan->kind == SS_PLAN_PROJECT || plan->kind == SS_PLAN_FILTER || plan->kind == SS_PLAN_UNNEST ||
           plan->kind == SS_PLAN_HASH_JOIN;
}

/* False if the rows may come in any order. */
static bool has_order(ss_query *query, const ss_plan *plan)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    if (plan->kind == SS_PLAN_SCAN)
        return plan->scan.keys.count || plan->scan.ranked;
    if (plan->kind == SS_PLAN_AGGREGATE)
        return plan->order.count;
    if (plan->kind == SS_PLAN_UNNEST)
        return true;
    SS_EACH (input, plan->inputs)
        if (passes_order_on(plan) && has_order(query, *input))
            return true;
    return !passes_order_on(plan);
}

/* The node whose order is all that is promised of these rows, if their columns show all of it. Else NULL. */
static const ss_plan *origin_of_order(ss_query *query, const ss_plan *plan)
{
    size_t shown = plan->order.count;
    while ((plan->kind == SS_PLAN_PROJECT || plan->kind == SS_PLAN_FILTER) &&
           !ss_node_is_volatile(query, plan))
        plan = plan->inputs.items[0];
    if (plan->kind == SS_PLAN_SCAN)
        return !plan->scan.ranked && plan->scan.keys.count == shown ? plan : NULL;
    return plan->kind == SS_PLAN_AGGREGATE && plan->order.count == shown ? plan : NULL;
}

/* Lets the sort break its own ties, which the order of its input did. */
static bool take_over_ties(ss_query *query, ss_plan *sort)
{
    const ss_plan *input = sort->inputs.items[0], *origin = origin_of_order(query, input);
    ss_order order = ss_list_copy(sort->order);
    SS_EACH (key, input->order)
        if (ss_order_before(sort->order, key->name).count == sort->order.count)
            ss_push(&query->arena, &order, *key);
    /* A sort takes rollup's "NULL" for text, and so would not put it first. */
    bool is_rollup =
        origin && origin->kind == SS_PLAN_AGGREGATE && origin->aggregate.dialect == SS_DIALECT_ROLLUP;
    if (!origin || (is_rollup && order.count > sort->order.count))
        return false;
    sort->order = order;
    return true;
}

static bool fits_in_memory(const ss_planner *planner, double rows)
{
    return rows * BYTES_PER_HELD_ROW < (double)planner->query->policy->max_memory;
}

static const ss_plan *relax_aggregate(ss_planner *planner, ss_plan *plan, bool is_needed)
{
    ss_query *query = planner->query;
    const ss_plan **input = &plan->inputs.items[0];
    ss_order order = is_needed ? plan->order : (ss_order){0};
    bool streams = ss_order_groups(&(*input)->order, &plan->aggregate.keys);
    bool keeps_input =
        streams && !fits_in_memory(planner, ss_estimate_distinct(planner, *input, &plan->aggregate.keys));
    *input = relax(planner, *input, keeps_input);
    ss_derive_order(query, plan);
    return ss_restore_order(query, plan, order);
}

/* Rows that have nothing but their keys are the same whichever of them is first. */
static ss_plan *as_aggregate(ss_query *query, const ss_plan *unique)
{
    ss_names columns = {0};
    ss_aggregation distinct = {0};
    SS_EACH (key, unique->unique)
        ss_push(&query->arena, &distinct.keys, key->name);
    if (!origin_of_order(query, unique->inputs.items[0]) || !ss_list_columns(query, unique, &columns))
        return NULL;
    for (size_t i = 0; i < columns.count; i++, ss_tick(query, distinct.keys.count))
        if (!ss_names_contain(&distinct.keys, columns.items[i]))
            return NULL;
    distinct.keys = (ss_names){0};
    for (size_t i = 0; i < columns.count; i++, ss_tick(query, distinct.keys.count))
        if (!ss_names_contain(&distinct.keys, columns.items[i]))
            ss_push(&query->arena, &distinct.keys, columns.items[i]);
    return distinct.keys.count ? ss_plan_aggregate(query, unique->inputs.items[0], &distinct) : NULL;
}

static bool can_hash(ss_planner *planner, const ss_plan *join)
{
    for (size_t i = 0; i < join->join.left_keys.count; i++)
        if (!ss_keys_are_alike(planner, join, i))
            return false;
    return !ss_plan_order_is_unproved(planner->query, join) &&
           (fits_in_memory(planner, ss_largest_source(planner->query, join->inputs.items[1])) ||
            (join->join.type == SS_JOIN_INNER &&
             fits_in_memory(planner, ss_largest_source(planner->query, join->inputs.items[0]))));
}

static bool input_order_is_needed(ss_query *query, const ss_plan *plan, size_t input, bool is_needed)
{
    if (plan->kind == SS_PLAN_HASH_JOIN && input == 1 && ss_join_gives_only_left(&plan->join))
        return ss_node_is_volatile(query, plan);
    if (passes_order_on(plan) || plan->kind == SS_PLAN_CONCAT || plan->kind == SS_PLAN_MERGE)
        return is_needed || ss_node_is_volatile(query, plan);
    return true;
}

static const ss_plan *relax(ss_planner *planner, const ss_plan *plan, bool is_needed)
{
    ss_query *query = planner->query;
    ss_plan *distinct = plan->kind == SS_PLAN_UNIQUE ? as_aggregate(query, plan) : NULL;
    ss_plan *copy = distinct ? distinct : ss_copy_node(query, plan);
    is_needed = is_needed && has_order(query, copy);
    if (copy->kind == SS_PLAN_AGGREGATE)
        return relax_aggregate(planner, copy, is_needed);
    if (copy->kind == SS_PLAN_SORT) {
        if (!is_needed && copy->limit.count == SS_NO_LIMIT)
            return relax(planner, copy->inputs.items[0], false);
        copy->inputs.items[0] = relax(planner, copy->inputs.items[0], !take_over_ties(query, copy));
        return copy;
    }
    if (!is_needed && copy->kind == SS_PLAN_SCAN && copy->scan.limit == SS_NO_LIMIT && !copy->scan.offset)
        copy->scan.keys.count = copy->scan.keys.capacity = 0;
    if (!is_needed && copy->kind == SS_PLAN_MERGE_JOIN && can_hash(planner, copy))
        copy->kind = SS_PLAN_HASH_JOIN;
    if (copy->kind == SS_PLAN_HASH_JOIN)
        copy->join.in_any_order = !is_needed;
    if (!is_needed && (passes_order_on(copy) || copy->kind == SS_PLAN_SCAN || copy->kind == SS_PLAN_MERGE))
        copy->order = (ss_order){0};
    for (size_t i = 0; i < copy->inputs.count; i++)
        copy->inputs.items[i] =
            relax(planner, plan->inputs.items[i], input_order_is_needed(query, copy, i, is_needed));
    return copy;
}

const ss_plan *ss_drop_unused_orders(ss_planner *planner, const ss_plan *plan)
{
    return relax(planner, plan, true);
}
