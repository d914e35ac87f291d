#include "engine/plan/rules/tree.h"

#include "engine/plan/sorted.h"

/* Projections can double an expression at every level. No shard could make use of one that large. */
enum { MAX_TERMS = 64 };

ss_plan *ss_copy_node(ss_query *query, const ss_plan *plan)
{
    ss_check_stack(query);
    ss_tick(query, 16 + plan->inputs.count);
    ss_plan *copy = ss_plan_copy(query, plan);
    copy->inputs = (ss_plans){0};
    SS_EACH (input, plan->inputs)
        ss_push(&query->arena, &copy->inputs, *input);
    return copy;
}

ss_plan *ss_rewrite_inputs(ss_planner *planner, const ss_plan *plan, ss_rule *rule)
{
    ss_plan *copy = ss_copy_node(planner->query, plan);
    SS_EACH (input, copy->inputs)
        *input = rule(planner, *input);
    return copy;
}

void ss_derive_order(ss_query *query, ss_plan *plan)
{
    const ss_plan *input = plan->inputs.count ? plan->inputs.items[0] : NULL;
    if (!input)
        return;
    if (plan->kind == SS_PLAN_FILTER || plan->kind == SS_PLAN_LIMIT)
        plan->order = ss_list_copy(input->order);
    else if (plan->kind == SS_PLAN_PROJECT)
        plan->order = ss_plan_project(query, input, &plan->project)->order;
    else if (plan->kind == SS_PLAN_AGGREGATE)
        plan->order = ss_plan_aggregate(query, input, &plan->aggregate)->order;
}

const ss_plan *ss_restore_order(ss_query *query, const ss_plan *input, ss_order order)
{
    if (ss_order_satisfies(&input->order, &order))
        return input;
    ss_plan *sort = ss_plan_sort(query, input, order);
    sort->limit.restores_order = true;
    return sort;
}

bool ss_node_is_volatile(ss_query *query, const ss_plan *plan)
{
    if (plan->kind == SS_PLAN_FILTER)
        return ss_scalar_is_volatile(query, plan->filter);
    if (ss_is_join(plan))
        return plan->join.condition && ss_scalar_is_volatile(query, plan->join.condition);
    for (size_t i = 0; plan->kind == SS_PLAN_PROJECT && i < plan->project.outputs.count; i++)
        if (ss_scalar_is_volatile(query, plan->project.outputs.items[i].value))
            return true;
    return false;
}

bool ss_list_columns(ss_query *query, const ss_plan *plan, ss_names *columns)
{
    ss_check_stack(query);
    ss_tick(query, 4);
    switch (plan->kind) {
    case SS_PLAN_SCAN:
        SS_EACH (column, plan->scan.columns)
            ss_push(&query->arena, columns, column->name);
        return !plan->scan.patterns.count;
    case SS_PLAN_PROJECT:
        SS_EACH (output, plan->project.outputs)
            ss_push(&query->arena, columns, output->name);
        return !plan->project.keep.count || ss_list_columns(query, plan->inputs.items[0], columns);
    case SS_PLAN_AGGREGATE:
        SS_EACH (key, plan->aggregate.keys)
            ss_push(&query->arena, columns, *key);
        SS_EACH (metric, plan->aggregate.metrics)
            ss_push(&query->arena, columns, metric->name);
        return true;
    case SS_PLAN_HASH_JOIN:
    case SS_PLAN_MERGE_JOIN:
        return ss_list_columns(query, plan->inputs.items[0], columns) &&
               (ss_join_gives_only_left(&plan->join) ||
                ss_list_columns(query, plan->inputs.items[1], columns));
    case SS_PLAN_FILTER:
    case SS_PLAN_SORT:
    case SS_PLAN_LIMIT:
    case SS_PLAN_UNNEST:
    case SS_PLAN_UNIQUE:
        return ss_list_columns(query, plan->inputs.items[0], columns);
    default:
        return false;
    }
}

const ss_scan_column *ss_scan_column_named(const ss_scan *scan, const ss_name *name)
{
    for (size_t i = scan->columns.count; i-- > 0;)
        if (scan->columns.items[i].name == name)
            return &scan->columns.items[i];
    return NULL;
}

bool ss_may_be_variable(const ss_planner *planner, const ss_name *name)
{
    ss_tick(planner->query, planner->variables.count / 16);
    return name->variable || ss_names_contain(&planner->variables, name);
}

static bool may_read_variable(const ss_planner *planner, const ss_scalar *value)
{
    return value->kind == SS_COLUMN && !value->ignores_variable && ss_may_be_variable(planner, value->column);
}

static bool reads_own_results(ss_query *query, const ss_projection *projection, const ss_output *output)
{
    ss_names read = {0};
    ss_scalar_columns(query, output->value, &read);
    SS_EACH (other, projection->outputs)
        if (other->value->kind == SS_CALL && ss_names_contain(&read, other->name))
            return true;
    return false;
}

const ss_scalar *ss_projected_value(ss_planner *planner, const ss_plan *project, const ss_name *name)
{
    const ss_projection *projection = &project->project;
    ss_tick(planner->query, 1 + projection->outputs.count / 4);
    for (size_t i = projection->outputs.count; i-- > 0;) {
        const ss_output *output = &projection->outputs.items[i];
        if (output->name != name)
            continue;
        if (may_read_variable(planner, output->value))
            return NULL;
        bool is_chained = projection->chained && output->value->kind == SS_CALL;
        return is_chained && reads_own_results(planner->query, projection, output) ? NULL : output->value;
    }
    return ss_projection_keeps(projection, name) ? ss_scalar_field(planner->query, name) : NULL;
}

/* `value` over the input of `project`; with none, a mere copy. NULL if it cannot be, or grows too large. */
static const ss_scalar *substitute(ss_planner *planner, const ss_plan *project, const ss_scalar *value,
                                   int *terms)
{
    if (!value || ++*terms > MAX_TERMS || may_read_variable(planner, value))
        return NULL;
    if (value->kind == SS_COLUMN && project)
        return substitute(planner, NULL, ss_projected_value(planner, project, value->column), terms);
    if (value->kind != SS_CALL)
        return value;
    ss_scalar *copy = ss_new(&planner->query->arena, ss_scalar);
    *copy = *value;
    copy->args = (ss_scalars){0};
    SS_EACH (arg, value->args) {
        const ss_scalar *replaced = substitute(planner, project, *arg, terms);
        if (!replaced)
            return NULL;
        ss_push(&planner->query->arena, &copy->args, replaced);
    }
    return copy;
}

static bool comes_from_side(ss_planner *planner, const ss_plan *plan, const ss_name *name, size_t side)
{
    const ss_join *join = &plan->join;
    if (join->type == SS_JOIN_FULL || ss_join_gives_only_left(join))
        return join->type != SS_JOIN_FULL && side == 0;
    if (!ss_plan_may_have(planner->query, plan->inputs.items[1 - side], name))
        return true;
    return side == 0 && !join->text_matches && ss_join_shares_key(join, name);
}

static bool is_among_keys(const ss_order *keys, const ss_name *name)
{
    return ss_order_before(*keys, name).count < keys->count;
}

static bool comes_from_input(ss_planner *planner, const ss_plan *plan, const ss_name *name, size_t input)
{
    switch (plan->kind) {
    case SS_PLAN_FILTER:
    case SS_PLAN_PROJECT:
    case SS_PLAN_AWAIT_KEYS:
        return true;
    case SS_PLAN_SORT:
        return plan->limit.count == SS_NO_LIMIT;
    case SS_PLAN_UNNEST:
        return plan->unnest.column != name;
    case SS_PLAN_AGGREGATE:
        return ss_names_contain(&plan->aggregate.keys, name);
    case SS_PLAN_UNIQUE:
        return is_among_keys(&plan->unique, name);
    case SS_PLAN_SORT_GROUPS:
        return is_among_keys(&plan->group_sort->keys, name) && plan->group_sort->members != name;
    default:
        return ss_is_join(plan) && comes_from_side(planner, plan, name, input);
    }
}

/* The number of inputs if there is no such input. */
static size_t deciding_input(ss_planner *planner, const ss_plan *plan, const ss_scalar *value)
{
    ss_names columns = {0};
    ss_scalar_columns(planner->query, value, &columns);
    size_t input = 0;
    for (; columns.count && input < plan->inputs.count; input++) {
        size_t passing = 0;
        while (passing < columns.count && comes_from_input(planner, plan, columns.items[passing], input))
            passing++;
        if (passing == columns.count)
            return input;
    }
    return plan->inputs.count;
}

bool ss_descend(ss_planner *planner, const ss_plan *plan, const ss_scalar *value, ss_descent *descent)
{
    ss_query *query = planner->query;
    *descent = (ss_descent){.top = plan, .is_one_to_one = true};
    value = substitute(planner, NULL, value, &(int){0});
    for (const ss_plan **link = &descent->top; value;) {
        ss_plan *node = ss_copy_node(query, *link);
        *link = node;
        if (node->kind == SS_PLAN_SCAN) {
            node->scan.search = ss_list_copy(node->scan.search);
            descent->scan = node;
            descent->value = value;
            return ss_scan_can_be_narrowed(&node->scan) && node->scan.limit == SS_NO_LIMIT &&
                   !node->scan.offset;
        }
        size_t input = deciding_input(planner, node, value);
        if (input == node->inputs.count || ss_node_is_volatile(query, node))
            return false;
        if (node->kind == SS_PLAN_PROJECT)
            value = substitute(planner, node, value, &(int){0});
        descent->is_one_to_one &= node->kind == SS_PLAN_PROJECT;
        descent->passes_join |= ss_is_join(node);
        link = &node->inputs.items[input];
    }
    return false;
}

const ss_field *ss_descend_to_field(ss_planner *planner, const ss_plan *plan, const ss_name *name,
                                    ss_descent *descent)
{
    if (!ss_descend(planner, plan, ss_scalar_field(planner->query, name), descent) ||
        descent->value->kind != SS_COLUMN)
        return NULL;
    const ss_scan_column *column = ss_scan_column_named(&descent->scan->scan, descent->value->column);
    return column ? column->field : NULL;
}

bool ss_keys_are_alike(ss_planner *planner, const ss_plan *join, size_t key)
{
    ss_descent descent;
    const ss_field *left =
        ss_descend_to_field(planner, join->inputs.items[0], join->join.left_keys.items[key], &descent);
    const ss_field *right =
        ss_descend_to_field(planner, join->inputs.items[1], join->join.right_keys.items[key], &descent);
    return ss_field_is_key(left) && ss_field_is_key(right) &&
           (left->type == right->type || (ss_field_is_integer(left) && ss_field_is_integer(right)));
}

const ss_plan *ss_first_exact(ss_query *query, const ss_plan *quick, const ss_plan *sure)
{
    if (!quick || !sure)
        return NULL;
    ss_plan *either = ss_plan_new(query, SS_PLAN_FALLBACK, quick);
    either->order = ss_order_satisfies(&sure->order, &quick->order) ? quick->order : sure->order;
    ss_push(&query->arena, &either->inputs, sure);
    return either;
}
