/*
 * The small side of a join is read first, and the shards of the large side are asked only for its keys:
 *     innerJoin(export(sales), export(products, q="category:x"), on="item")   =>   fq={!terms f=item}7,19,...
 *
 * Exact when the large side's rows without a match are not wanted, and its key is a field.
 */
#include "engine/solr/key_filter.h"
#include "engine/plan/rules/estimate.h"
#include "engine/solr/query/literal.h"

static bool drops_unmatched(ss_join_type type, size_t side)
{
    return side == 1 ? type != SS_JOIN_FULL : type == SS_JOIN_INNER || type == SS_JOIN_SEMI;
}

static ss_plan *around(ss_query *query, ss_plan_kind kind, const ss_plan *input, ss_key_filter *filter)
{
    ss_plan *plan = ss_plan_new(query, kind, input);
    plan->order = input->order;
    plan->key_filter = filter;
    return plan;
}

static bool filter_side(ss_planner *planner, ss_plan *join, size_t side, size_t key)
{
    ss_query *query = planner->query;
    const ss_names *keys[] = {&join->join.left_keys, &join->join.right_keys};
    const ss_plan **large = &join->inputs.items[side], **small = &join->inputs.items[1 - side];
    ss_descent descent;
    const ss_field *field = ss_descend_to_field(planner, *large, keys[side]->items[key], &descent);
    if (!ss_field_is_key(field) || descent.scan->scan.source->estimated_rows <= SS_SMALL_SOURCE)
        return false;
    /* A merge join must still notice keys that cannot be compared. */
    if (join->kind == SS_PLAN_MERGE_JOIN && !ss_keys_are_alike(planner, join, key))
        return false;
    double useful = ss_estimate_distinct(planner, *large, &(ss_names){keys[side]->items + key, 1, 0}) / 2;
    double rows = ss_estimate_rows(planner, *small);
    if (rows > SS_KEY_FILTER_ROWS ||
        (rows > useful &&
         ss_estimate_distinct(planner, *small, &(ss_names){keys[1 - side]->items + key, 1, 0}) > useful))
        return false;
    ss_key_filter *filter = ss_new(&query->arena, ss_key_filter);
    *filter = (ss_key_filter){.column = keys[1 - side]->items[key],
                              .field = field,
                              .max_keys = SS_MIN(ss_max_filter_keys(field), (size_t)useful)};
    descent.scan->scan.key_filters = ss_list_copy(descent.scan->scan.key_filters);
    ss_push(&query->arena, &descent.scan->scan.key_filters, filter);
    *large = around(query, SS_PLAN_AWAIT_KEYS, descent.top, filter);
    *small = around(query, SS_PLAN_COLLECT_KEYS, *small, filter);
    return true;
}

const ss_plan *ss_filter_by_keys(ss_planner *planner, const ss_plan *plan)
{
    ss_plan *copy = ss_rewrite_inputs(planner, plan, ss_filter_by_keys);
    if (!ss_is_join(copy))
        return copy;
    bool right_is_larger = ss_largest_source(planner->query, copy->inputs.items[1]) >
                           ss_largest_source(planner->query, copy->inputs.items[0]);
    for (size_t tried = 0; tried < 2; tried++) {
        size_t side = right_is_larger != tried;
        for (size_t key = 0; drops_unmatched(copy->join.type, side) && key < copy->join.left_keys.count;
             key++)
            if (filter_side(planner, copy, side, key))
                return copy;
    }
    return copy;
}
