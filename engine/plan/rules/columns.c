/*
 * Only the columns that something reads are fetched and computed:
 *     select(search(c, fl="*"), a)   =>   select(search(c, fl="a"), a)
 *
 * Always exact. An error in a value that nothing reads goes away with the value.
 */
#include "engine/plan/rules/tree.h"

typedef struct {
    bool all;
    ss_names names;
} demand;

static bool wants(ss_query *query, const demand *wanted, const ss_name *name)
{
    ss_tick(query, 1 + wanted->names.count / 16);
    return wanted->all || ss_names_contain(&wanted->names, name);
}

static void want(ss_query *query, demand *wanted, const ss_name *name)
{
    if (name && !wants(query, wanted, name))
        ss_push(&query->arena, &wanted->names, name);
}

static void want_names(ss_query *query, demand *wanted, const ss_names *names)
{
    SS_EACH (name, *names)
        want(query, wanted, *name);
}

static void want_keys(ss_query *query, demand *wanted, const ss_order *order)
{
    SS_EACH (key, *order)
        want(query, wanted, key->name);
}

/* False if only Solr knows whether a pattern delivers the field. */
static bool resolve_patterns(ss_query *query, const ss_plan *plan, const demand *wanted,
                             ss_scan_columns *columns)
{
    const ss_scan *scan = &plan->scan;
    SS_EACH (name, wanted->names) {
        if (ss_scan_column_named(scan, *name) || !ss_plan_may_have(query, plan, *name))
            continue;
        const ss_field *field = ss_source_find_field(query, scan->source, (*name)->text);
        if (!field || !field->stored || field->uneven || (!scan->as_stored && !ss_field_is_columnar(field)))
            return false;
        ss_push(&query->arena, columns, (ss_scan_column){.name = *name, .field = field});
    }
    return true;
}

static void trim_scan(ss_query *query, ss_plan *plan, const demand *wanted)
{
    /* What could not be exported keeps its lists as they are stored, whatever the rules take from it. */
    plan->scan.as_stored |= !ss_scan_is_exportable(&plan->scan);
    ss_scan_columns columns = {0};
    SS_EACH (column, plan->scan.columns)
        if (wants(query, wanted, column->name))
            ss_push(&query->arena, &columns, *column);
    size_t named = columns.count;
    if (!wanted->all && resolve_patterns(query, plan, wanted, &columns))
        plan->scan.patterns = (ss_strs){0};
    else
        columns.count = named;
    plan->scan.columns = columns;
}

static demand trim_projection(ss_query *query, ss_projection *projection, const demand *wanted)
{
    const ss_outputs outputs = projection->outputs;
    bool *is_used = ss_new_array(&query->arena, bool, outputs.count);
    demand below = {0};
    for (size_t i = 0; wanted->all && i < projection->keep.count; i++) {
        ss_str pattern = projection->keep.items[i];
        if (ss_str_has(pattern, '*') || ss_str_has(pattern, '?'))
            below.all = true;
        else
            want(query, &below, ss_intern(query, pattern));
    }
    for (size_t i = outputs.count; i-- > 0;) {
        bool feeds_a_call = projection->chained && ss_names_contain(&below.names, outputs.items[i].name);
        is_used[i] = feeds_a_call || wants(query, wanted, outputs.items[i].name);
        if (is_used[i])
            ss_scalar_columns(query, outputs.items[i].value, &below.names);
    }
    projection->outputs = (ss_outputs){0};
    for (size_t i = 0; i < outputs.count; i++)
        if (is_used[i])
            ss_push(&query->arena, &projection->outputs, outputs.items[i]);
    SS_EACH (name, wanted->names)
        if (ss_projection_keeps(projection, *name))
            want(query, &below, *name);
    return below;
}

static demand trim_aggregation(ss_query *query, ss_aggregation *aggregation, const demand *wanted)
{
    demand below = {0};
    ss_metrics metrics = {0};
    want_names(query, &below, &aggregation->keys);
    SS_EACH (metric, aggregation->metrics) {
        if (!wants(query, wanted, metric->name))
            continue;
        ss_push(&query->arena, &metrics, *metric);
        want(query, &below, metric->argument);
        want(query, &below, metric->weight);
        want(query, &below, metric->repeats);
    }
    aggregation->metrics = metrics;
    return below;
}

static demand of_join_side(ss_query *query, const ss_join *join, size_t side, demand wanted)
{
    if (side == 1 && ss_join_gives_only_left(join))
        wanted = (demand){0};
    want_names(query, &wanted, side ? &join->right_keys : &join->left_keys);
    if (join->condition)
        ss_scalar_columns(query, join->condition, &wanted.names);
    return wanted;
}

/* What the node needs of one input. It drops what it need not compute itself. */
static demand of_input(ss_query *query, ss_plan *plan, size_t input, demand wanted)
{
    wanted.names = ss_list_copy(wanted.names);
    switch (plan->kind) {
    case SS_PLAN_PROJECT:
        return trim_projection(query, &plan->project, &wanted);
    case SS_PLAN_AGGREGATE:
        return trim_aggregation(query, &plan->aggregate, &wanted);
    case SS_PLAN_HASH_JOIN:
    case SS_PLAN_MERGE_JOIN:
        return of_join_side(query, &plan->join, input, wanted);
    case SS_PLAN_FILTER:
        ss_scalar_columns(query, plan->filter, &wanted.names);
        return wanted;
    case SS_PLAN_SORT:
    case SS_PLAN_MERGE:
    case SS_PLAN_CHECK_ORDER:
        want_keys(query, &wanted, &plan->order);
        return wanted;
    case SS_PLAN_UNIQUE:
        want_keys(query, &wanted, &plan->unique);
        return wanted;
    case SS_PLAN_UNNEST:
        want(query, &wanted, plan->unnest.column);
        return wanted;
    case SS_PLAN_LIMIT:
    case SS_PLAN_CONCAT:
        return wanted;
    default:
        return (demand){.all = true};
    }
}

static const ss_plan *trim(ss_query *query, const ss_plan *plan, demand wanted)
{
    ss_plan *copy = ss_copy_node(query, plan);
    if (copy->kind == SS_PLAN_SCAN)
        trim_scan(query, copy, &wanted);
    for (size_t i = 0; i < copy->inputs.count; i++)
        copy->inputs.items[i] = trim(query, plan->inputs.items[i], of_input(query, copy, i, wanted));
    return copy;
}

const ss_plan *ss_drop_unused_columns(ss_planner *planner, const ss_plan *plan)
{
    return trim(planner->query, plan, (demand){.all = true});
}
