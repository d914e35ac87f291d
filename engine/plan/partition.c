#include "engine/plan/partition.h"

#include "engine/plan/fetch.h"
#include "engine/plan/sorted.h"

typedef struct {
    ss_partitioning kind;
    ss_names keys; /* the columns that hold the partition keys; NULL for one that none does */
} shares;

static const shares changed = {.kind = SS_ROWS_CHANGED};

static shares of_plan(ss_query *query, const ss_plan *plan);

static shares of_scan(ss_query *query, const ss_scan *scan)
{
    if (!scan->partition_keys.count)
        return (shares){.kind = SS_ROWS_REPEATED};
    if (scan->limit != SS_NO_LIMIT || scan->offset)
        return changed;
    shares result = {.kind = SS_ROWS_SHARED};
    SS_EACH (field, scan->partition_keys) {
        const ss_name *name = NULL;
        SS_EACH (column, scan->columns)
            if (!name && ss_scan_column_equal(column, &(ss_scan_column){.field = *field}))
                name = column->name;
        ss_push(&query->arena, &result.keys, name);
    }
    return result;
}

static shares forgetting(shares input, const ss_name *name)
{
    SS_EACH (key, input.keys)
        if (*key == name)
            *key = NULL;
    return input;
}

/* Forgets the keys that the right side of a join may overwrite. */
static shares beside(ss_query *query, shares left, const ss_plan *right, const ss_join *join)
{
    SS_EACH (key, left.keys) {
        bool same_on_both = false;
        for (size_t i = 0; i < join->left_keys.count; i++)
            same_on_both |= join->left_keys.items[i] == *key && join->right_keys.items[i] == *key;
        if (*key && !same_on_both && (join->type == SS_JOIN_FULL || ss_plan_may_have(query, right, *key)))
            *key = NULL;
    }
    return left;
}

/* Whether rows that match are always with the same worker. */
static bool are_aligned(const shares *left, const shares *right, const ss_join *join)
{
    if (left->keys.count != right->keys.count)
        return false;
    for (size_t key = 0; key < left->keys.count; key++) {
        bool paired = false;
        for (size_t i = 0; i < join->left_keys.count; i++)
            paired |= join->left_keys.items[i] == left->keys.items[key] &&
                      join->right_keys.items[i] == right->keys.items[key];
        if (!paired)
            return false;
    }
    return true;
}

static shares of_join(ss_query *query, const ss_plan *plan, shares left, shares right)
{
    const ss_join *join = &plan->join;
    if (left.kind == SS_ROWS_REPEATED) {
        SS_EACH (key, right.keys)
            if (*key && !ss_names_contain(&join->right_keys, *key) &&
                ss_plan_may_have(query, plan->inputs.items[0], *key))
                *key = NULL;
        return join->type == SS_JOIN_INNER ? right : changed;
    }
    if (right.kind == SS_ROWS_REPEATED ? join->type == SS_JOIN_FULL : !are_aligned(&left, &right, join))
        return changed;
    bool filters = join->type == SS_JOIN_SEMI || join->type == SS_JOIN_ANTI;
    return filters ? left : beside(query, left, plan->inputs.items[1], join);
}

static shares of_union(const shares *inputs, size_t count)
{
    shares result = inputs[0];
    for (size_t i = 0; i < count; i++) {
        if (inputs[i].kind != SS_ROWS_SHARED)
            return changed;
        for (size_t key = 0; key < result.keys.count; key++)
            if (inputs[i].keys.count != result.keys.count ||
                inputs[i].keys.items[key] != result.keys.items[key])
                result.keys.items[key] = NULL;
    }
    return result;
}

/* A group is whole if it lies with one worker. */
static shares grouped_by(shares input, const ss_names *keys)
{
    SS_EACH (key, input.keys)
        if (!ss_names_contain(keys, *key))
            return changed;
    return input;
}

static shares grouped_by_order(ss_query *query, shares input, const ss_order *order)
{
    ss_names keys = {0};
    SS_EACH (key, *order)
        ss_push(&query->arena, &keys, key->name);
    return grouped_by(input, &keys);
}

static shares projected(ss_query *query, shares input, const ss_projection *projection)
{
    SS_EACH (output, projection->outputs)
        if (!output->name->hidden && ss_scalar_is_volatile(query, output->value))
            return changed;
    SS_EACH (key, input.keys)
        if (*key)
            *key = ss_projected_name(projection, *key);
    return input;
}

static shares of_step(ss_query *query, const ss_plan *plan, const shares *inputs)
{
    switch (plan->kind) {
    case SS_PLAN_CHECK_ORDER:
        return inputs[0];
    case SS_PLAN_FILTER:
        return ss_scalar_is_volatile(query, plan->filter) ? changed : inputs[0];
    case SS_PLAN_SORT:
        return plan->limit.count == SS_NO_LIMIT ? inputs[0] : changed;
    case SS_PLAN_PROJECT:
        return projected(query, inputs[0], &plan->project);
    case SS_PLAN_UNNEST:
        return forgetting(inputs[0], plan->unnest.column);
    case SS_PLAN_FETCH:
        return beside(query, inputs[0], ss_plan_scan(query, &plan->lookup->scan), &(ss_join){0});
    case SS_PLAN_AGGREGATE:
        return grouped_by(inputs[0], &plan->aggregate.keys);
    case SS_PLAN_UNIQUE:
        return grouped_by_order(query, inputs[0], &plan->unique);
    case SS_PLAN_SORT_GROUPS:
        return plan->group_sort->members
                   ? forgetting(grouped_by_order(query, inputs[0], &plan->group_sort->keys),
                                plan->group_sort->members)
                   : inputs[0];
    case SS_PLAN_HASH_JOIN:
    case SS_PLAN_MERGE_JOIN:
        return of_join(query, plan, inputs[0], inputs[1]);
    case SS_PLAN_MERGE:
    case SS_PLAN_CONCAT:
        return of_union(inputs, plan->inputs.count);
    default:
        return changed;
    }
}

static shares of_plan(ss_query *query, const ss_plan *plan)
{
    ss_check_stack(query);
    ss_tick(query, 16);
    if (plan->kind == SS_PLAN_SCAN)
        return of_scan(query, &plan->scan);
    shares *inputs = ss_new_array(&query->arena, shares, plan->inputs.count);
    ss_partitioning most = SS_ROWS_REPEATED;
    for (size_t i = 0; i < plan->inputs.count; i++) {
        inputs[i] = of_plan(query, plan->inputs.items[i]);
        most = SS_MAX(most, inputs[i].kind);
    }
    return most == SS_ROWS_SHARED ? of_step(query, plan, inputs) : (shares){.kind = most};
}

ss_partitioning ss_plan_partitioning(ss_query *query, const ss_plan *plan)
{
    return of_plan(query, plan).kind;
}

ss_str ss_partition_keys_text(ss_query *query, const ss_scan *scan)
{
    ss_buffer text = {.query = query};
    SS_EACH (field, scan->partition_keys) {
        ss_put_text(&text, text.len ? "," : "");
        ss_put(&text, (*field)->name);
    }
    return ss_buffer_finish(&text, &query->arena);
}
