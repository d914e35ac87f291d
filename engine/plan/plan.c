#include "engine/plan/plan.h"

#include "engine/plan/fetch.h"
#include "engine/plan/sorted.h"

ss_plan *ss_plan_new(ss_query *query, ss_plan_kind kind, const ss_plan *input)
{
    ss_plan *plan = ss_new(&query->arena, ss_plan);
    plan->kind = kind;
    if (input)
        ss_push(&query->arena, &plan->inputs, input);
    return plan;
}

ss_plan *ss_plan_copy(ss_query *query, const ss_plan *plan)
{
    ss_plan *copy = ss_new(&query->arena, ss_plan);
    *copy = *plan;
    return copy;
}

ss_order ss_order_before(ss_order order, const ss_name *name)
{
    size_t count = 0;
    while (count < order.count && order.items[count].name != name)
        count++;
    return (ss_order){order.items, count, 0};
}

static bool matches_any(const ss_strs *patterns, ss_str text)
{
    SS_EACH (pattern, *patterns)
        if (ss_str_glob(*pattern, text))
            return true;
    return false;
}

/* The column under which a scan delivers a sort key, or NULL. */
static const ss_name *column_of_key(ss_query *query, const ss_scan *scan, const ss_scan_column *key)
{
    if (key->field && (key->field->multi_valued || key->field->type == SS_FIELD_OTHER))
        return NULL;
    SS_EACH (column, scan->columns)
        if (ss_scan_column_equal(column, key))
            return column->name;
    bool delivered =
        key->field && (scan->as_stored ? key->field->stored : key->field->doc_values && key->field->stored);
    return delivered && matches_any(&scan->patterns, key->field->name) ? ss_intern(query, key->field->name)
                                                                       : NULL;
}

bool ss_scan_column_equal(const ss_scan_column *a, const ss_scan_column *b)
{
    if (a->field && b->field)
        return ss_str_equal(a->field->name, b->field->name);
    return !a->field && !b->field && ss_str_equal(a->function, b->function);
}

ss_nulls ss_scan_key_nulls(const ss_scan *scan, const ss_scan_key *key)
{
    const ss_field *field = key->by.field;
    if (!field || field->required)
        return SS_NULLS_LEAST;
    if (!scan->ranked)
        return key->nulls;
    if (field->sort_missing_first || field->sort_missing_last)
        return field->sort_missing_first == key->descending ? SS_NULLS_GREATEST : SS_NULLS_LEAST;
    return ss_field_is_number(field) || field->type == SS_FIELD_DATE ? SS_NULLS_AS_ZERO : SS_NULLS_LEAST;
}

ss_plan *ss_plan_scan(ss_query *query, const ss_scan *scan)
{
    ss_plan *plan = ss_plan_new(query, SS_PLAN_SCAN, NULL);
    plan->scan = *scan;
    SS_EACH (key, scan->keys) {
        const ss_name *name = column_of_key(query, scan, &key->by);
        if (!name || (scan->ranked && key->by.field && key->by.field->type == SS_FIELD_TEXT))
            break;
        ss_push(&query->arena, &plan->order,
                (ss_sort_key){name, key->descending, ss_scan_key_nulls(scan, key)});
    }
    return plan;
}

ss_plan *ss_plan_values(ss_query *query, ss_values tuples)
{
    ss_plan *plan = ss_plan_new(query, SS_PLAN_VALUES, NULL);
    plan->values = tuples;
    return plan;
}

static const ss_output *last_output(const ss_projection *projection, const ss_name *name)
{
    for (size_t i = projection->outputs.count; i-- > 0;)
        if (projection->outputs.items[i].name == name)
            return &projection->outputs.items[i];
    return NULL;
}

bool ss_projection_keeps(const ss_projection *projection, const ss_name *name)
{
    return !name->hidden && matches_any(&projection->keep, name->text);
}

const ss_name *ss_projected_name(const ss_projection *projection, const ss_name *name)
{
    const ss_name *renamed = NULL;
    if (ss_projection_keeps(projection, name) && !last_output(projection, name))
        return name;
    SS_EACH (output, projection->outputs)
        if (output->value->column == name && last_output(projection, output->name) == output &&
            (!renamed || output->name == name))
            renamed = output->name;
    return renamed;
}

ss_plan *ss_plan_project(ss_query *query, const ss_plan *input, const ss_projection *projection)
{
    if (!input)
        return NULL;
    if (projection->outputs.count > SS_MAX_COLUMNS)
        return ss_refuse(query, SS_TOO_LARGE, SS_NOWHERE, "a stream may have at most %d fields",
                         SS_MAX_COLUMNS);
    ss_plan *plan = ss_plan_new(query, SS_PLAN_PROJECT, input);
    plan->project = *projection;
    SS_EACH (key, input->order) {
        const ss_name *name = ss_projected_name(projection, key->name);
        if (!name)
            break;
        ss_push(&query->arena, &plan->order, (ss_sort_key){name, key->descending, key->nulls});
        ss_tick(query, projection->outputs.count);
    }
    return plan;
}

static ss_plan *keeping_order(ss_query *query, ss_plan_kind kind, const ss_plan *input)
{
    ss_plan *plan = ss_plan_new(query, kind, input);
    plan->order = ss_list_copy(input->order);
    return plan;
}

ss_plan *ss_plan_filter(ss_query *query, const ss_plan *input, const ss_scalar *condition)
{
    if (!input || !condition)
        return NULL;
    ss_plan *plan = keeping_order(query, SS_PLAN_FILTER, input);
    plan->filter = condition;
    return plan;
}

ss_plan *ss_plan_sort(ss_query *query, const ss_plan *input, ss_order order)
{
    if (!input)
        return NULL;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_SORT, input);
    plan->order = order;
    plan->limit.count = SS_NO_LIMIT;
    return plan;
}

ss_plan *ss_plan_limit(ss_query *query, const ss_plan *input, int64_t offset, int64_t count)
{
    if (!input)
        return NULL;
    int64_t needed;
    if (input->kind == SS_PLAN_SORT && count != SS_NO_LIMIT &&
        !__builtin_add_overflow(offset, count, &needed)) {
        ss_plan *top = ss_plan_copy(query, input);
        top->limit.count = needed;
        input = top;
    }
    ss_plan *plan = keeping_order(query, SS_PLAN_LIMIT, input);
    plan->limit.offset = offset;
    plan->limit.count = count;
    return plan;
}

ss_plan *ss_plan_aggregate(ss_query *query, const ss_plan *input, const ss_aggregation *aggregation)
{
    if (!input)
        return NULL;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_AGGREGATE, input);
    plan->aggregate = *aggregation;
    /* Hashed groups come in the order of their first rows, so they too keep what the input has of the keys.
     */
    SS_EACH (key, input->order) {
        if (!ss_names_contain(&aggregation->keys, key->name))
            break;
        ss_push(&query->arena, &plan->order, *key);
    }
    return plan;
}

static bool scan_may_have(const ss_scan *scan, const ss_name *name)
{
    SS_EACH (column, scan->columns)
        if (column->name == name)
            return true;
    return !name->hidden && matches_any(&scan->patterns, name->text);
}

bool ss_plan_may_have(ss_query *query, const ss_plan *plan, const ss_name *name)
{
    ss_check_stack(query);
    ss_tick(query, 4);
    switch (plan->kind) {
    case SS_PLAN_SCAN:
        return scan_may_have(&plan->scan, name);
    case SS_PLAN_PROJECT:
        return last_output(&plan->project, name) || (ss_projection_keeps(&plan->project, name) &&
                                                     ss_plan_may_have(query, plan->inputs.items[0], name));
    case SS_PLAN_AGGREGATE:
        SS_EACH (metric, plan->aggregate.metrics)
            if (metric->name == name)
                return true;
        return ss_names_contain(&plan->aggregate.keys, name);
    case SS_PLAN_DRAIN:
        return ss_str_among(name->text, "nullCount timer");
    case SS_PLAN_FETCH:
        return scan_may_have(&plan->lookup->scan, name) ||
               ss_plan_may_have(query, plan->inputs.items[0], name);
    case SS_PLAN_SORT_GROUPS:
        return plan->group_sort->members == name || ss_plan_may_have(query, plan->inputs.items[0], name);
    case SS_PLAN_WORKERS:
        return ss_plan_may_have(query, plan->inputs.items[1], name);
    case SS_PLAN_VALUES:
        SS_EACH (tuple, plan->values)
            if (ss_get_str(tuple, name->text)->type != SS_NULL)
                return true;
        return false;
    case SS_PLAN_FILTER:
    case SS_PLAN_SORT:
    case SS_PLAN_LIMIT:
    case SS_PLAN_HASH_JOIN:
    case SS_PLAN_MERGE:
    case SS_PLAN_CONCAT:
    case SS_PLAN_UNNEST:
    case SS_PLAN_COLLECT_KEYS:
    case SS_PLAN_AWAIT_KEYS:
    case SS_PLAN_CHECK_ORDER:
    case SS_PLAN_MERGE_JOIN:
    case SS_PLAN_UNIQUE:
        SS_EACH (input, plan->inputs)
            if (ss_plan_may_have(query, *input, name))
                return true;
        return false;
    default:
        return true;
    }
}

bool ss_join_shares_key(const ss_join *join, const ss_name *name)
{
    for (size_t i = 0; i < join->left_keys.count; i++)
        if (join->left_keys.items[i] == name && join->right_keys.items[i] == name)
            return true;
    return false;
}

ss_order ss_join_order(ss_query *query, const ss_plan *left, const ss_plan *right, const ss_join *join)
{
    if (join->type == SS_JOIN_SEMI || join->type == SS_JOIN_ANTI)
        return ss_list_copy(left->order);
    if (join->type == SS_JOIN_FULL)
        return (ss_order){0};
    SS_EACH (key, left->order) {
        if (!ss_join_shares_key(join, key->name) && ss_plan_may_have(query, right, key->name))
            return ss_order_before(left->order, key->name);
    }
    return ss_list_copy(left->order);
}

ss_plan *ss_plan_hash_join(ss_query *query, const ss_plan *left, const ss_plan *right, const ss_join *join)
{
    if (!left || !right)
        return NULL;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_HASH_JOIN, left);
    ss_push(&query->arena, &plan->inputs, right);
    plan->join = *join;
    plan->order = ss_join_order(query, left, right, join);
    return plan;
}

static ss_plan *over_inputs(ss_query *query, ss_plan_kind kind, ss_plans inputs, ss_order order)
{
    SS_EACH (input, inputs)
        if (!*input)
            return NULL;
    ss_plan *plan = ss_plan_new(query, kind, NULL);
    plan->inputs = inputs;
    plan->order = order;
    return plan;
}

ss_plan *ss_plan_merge(ss_query *query, ss_plans inputs, ss_order order)
{
    return over_inputs(query, SS_PLAN_MERGE, inputs, order);
}

ss_plan *ss_plan_concat(ss_query *query, ss_plans inputs)
{
    return over_inputs(query, SS_PLAN_CONCAT, inputs, (ss_order){0});
}

ss_plan *ss_plan_unnest(ss_query *query, const ss_plan *input, ss_unnesting unnesting)
{
    if (!input)
        return NULL;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_UNNEST, input);
    plan->unnest = unnesting;
    plan->order = ss_order_before(input->order, unnesting.column);
    return plan;
}
