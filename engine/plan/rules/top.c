/*
 * Each shard gives only its own first rows:
 *     top(n=10, export(c, sort="id asc"), sort="a desc")   =>   /select?sort=a desc,id asc&rows=10
 *
 * Exact when the keys are fields of one scan, and nothing between drops or repeats rows. A whole sort moves
 * to the shards only where it is as cheap there, or too large to do here.
 */
#include "engine/plan/rules/tree.h"

static bool key_of_scan(ss_planner *planner, const ss_plan *input, const ss_sort_key *key,
                        ss_descent *descent, ss_scan_key *found)
{
    if (!ss_descend(planner, input, ss_scalar_field(planner->query, key->name), descent) ||
        !descent->is_one_to_one || descent->value->kind != SS_COLUMN)
        return false;
    const ss_scan_column *column = ss_scan_column_named(&descent->scan->scan, descent->value->column);
    if (column)
        *found = (ss_scan_key){.by = *column, .descending = key->descending, .nulls = key->nulls};
    return column && (column->field ? ss_field_is_key(column->field) : ss_str_is(column->function, "score"));
}

static bool has_key(const ss_scan *scan, const ss_scan_key *wanted)
{
    SS_EACH (key, scan->keys)
        if (ss_scan_column_equal(&key->by, &wanted->by))
            return true;
    return false;
}

static void push_sort(ss_planner *planner, ss_plan *sort)
{
    ss_query *query = planner->query;
    ss_descent descent = {0};
    ss_scan sorted = {0};
    SS_EACH (key, sort->order) {
        ss_scan_key found;
        if (!key_of_scan(planner, sort->inputs.items[0], key, &descent, &found))
            return;
        if (!has_key(&sorted, &found))
            ss_push(&query->arena, &sorted.keys, found);
    }
    if (!sorted.keys.count)
        return;
    ss_scan scan = descent.scan->scan;
    bool is_few = sort->limit.count != SS_NO_LIMIT && sort->limit.count <= SS_PAGE_ROWS;
    if (!is_few &&
        !(sorted.keys.items[0].by.field && ss_shards_should_sort(planner, &scan, sorted.keys.items)))
        return;
    SS_EACH (key, scan.keys)
        if (!has_key(&sorted, key))
            ss_push(&query->arena, &sorted.keys, *key);
    scan.keys = sorted.keys;
    scan.limit = sort->limit.count;
    *descent.scan = *ss_plan_scan(query, &scan);
    sort->inputs.items[0] = descent.top;
}

/* The inputs of `limit` are copies that this rule has just made. */
static void push_limit(const ss_plan *limit)
{
    const ss_plan *node = limit->inputs.items[0];
    while (node->kind == SS_PLAN_PROJECT)
        node = node->inputs.items[0];
    int64_t rows;
    if (node->kind == SS_PLAN_SCAN && node->scan.limit == SS_NO_LIMIT && limit->limit.count != SS_NO_LIMIT &&
        !__builtin_add_overflow(limit->limit.offset, limit->limit.count, &rows))
        ((ss_plan *)node)->scan.limit = rows;
}

const ss_plan *ss_push_sorts_and_limits(ss_planner *planner, const ss_plan *plan)
{
    ss_plan *copy = ss_rewrite_inputs(planner, plan, ss_push_sorts_and_limits);
    if (copy->kind == SS_PLAN_SORT)
        push_sort(planner, copy);
    else if (copy->kind == SS_PLAN_LIMIT)
        push_limit(copy);
    return copy;
}
