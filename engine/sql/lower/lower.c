/* Every kind of relation but scans and joins. A condition sinks as far as it means the same. */
#include "engine/sql/lower/lower.h"

#include "engine/plan/parallel.h"

sql_columns sql_with_reads(ss_query *query, sql_columns columns, sql_exprs conditions)
{
    columns = ss_list_copy(columns);
    SS_EACH (condition, conditions)
        sql_add_reads(query, *condition, &columns);
    return columns;
}

const ss_scalar *sql_all_of(ss_query *query, sql_exprs conditions)
{
    if (conditions.count <= 1)
        return conditions.count ? sql_scalar(query, conditions.items[0]) : NULL;
    return sql_scalar(query, sql_call(query, "AND", conditions, conditions.items[0]->at));
}

const ss_plan *sql_plan_filter(ss_query *query, const ss_plan *input, sql_exprs conditions)
{
    return conditions.count ? ss_plan_filter(query, input, sql_all_of(query, conditions)) : input;
}

static const ss_plan *plan_projection(ss_query *query, const ss_plan *input, sql_definitions definitions)
{
    ss_projection projection = {0};
    SS_EACH (definition, definitions)
        ss_push(&query->arena, &projection.outputs,
                (ss_output){definition->column->name, sql_scalar(query, definition->value)});
    return ss_failed(query) ? NULL : ss_plan_project(query, input, &projection);
}

const ss_plan *sql_lower_exactly(sql_lowering *lowering, const sql_relation *input,
                                 sql_definitions definitions, sql_demand demand)
{
    demand.columns = (sql_columns){0};
    SS_EACH (definition, definitions)
        sql_add_reads(lowering->query, definition->value, &demand.columns);
    return plan_projection(lowering->query, sql_lower(lowering, input, demand), definitions);
}

/* Whether a condition on this column means the same below the relation as above it. */
static bool passes_through(ss_query *query, const sql_relation *relation, const sql_column *column)
{
    bool is_listed = sql_columns_contain(query, &relation->columns, column) ||
                     sql_columns_contain(query, &relation->columns, sql_subject(column));
    switch (relation->kind) {
    case SQL_PROJECT:
        return !sql_definition_of(query, relation->definitions, column);
    case SQL_GROUP:
    case SQL_ANALYZE:
        return is_listed;
    case SQL_UNNEST:
        return !is_listed;
    default:
        return relation->kind == SQL_SORT;
    }
}

/* Leaves in the demand the conditions that may sink, and returns the others, whose columns it now asks for.
 */
static sql_exprs hold_back(ss_query *query, const sql_relation *relation, sql_demand *demand)
{
    sql_exprs sinking = {0}, held = {0};
    SS_EACH (condition, demand->conditions) {
        sql_columns reads = {0};
        sql_add_reads(query, *condition, &reads);
        /* An aggregate without keys has its row even if nothing reaches it. */
        sql_exprs *list = reads.count ? &sinking : &held;
        SS_EACH (column, reads)
            if (!passes_through(query, relation, *column))
                list = &held;
        ss_push(&query->arena, list, *condition);
    }
    demand->conditions = sinking;
    demand->columns = sql_with_reads(query, demand->columns, held);
    return held;
}

static const ss_plan *lower_project(sql_lowering *lowering, const sql_relation *project, sql_demand demand)
{
    ss_query *query = lowering->query;
    sql_definitions outputs = {0};
    bool changes = project->columns.count > 0;
    SS_EACH (column, demand.columns) {
        const sql_expr *value = sql_definition_of(query, project->definitions, *column);
        changes |= value != NULL;
        ss_push(&query->arena, &outputs,
                (sql_definition){*column, value ? value : sql_read(query, *column, SS_NOWHERE)});
    }
    return changes ? sql_lower_exactly(lowering, project->input, outputs, demand)
                   : sql_lower(lowering, project->input, demand);
}

static ss_window_function named_function(const sql_measure *measure)
{
    ss_window_function function = measure->function;
    function.metric.name = measure->column->name;
    function.metric.argument = measure->args.count ? measure->args.items[0]->name : NULL;
    function.otherwise = measure->args.count > 1 ? measure->args.items[1]->name : NULL;
    return function;
}

/* Takes the measures out of the demand, and adds the relation's keys to it. */
static sql_measures take_measures(ss_query *query, const sql_relation *relation, sql_demand *demand)
{
    sql_measures wanted = {0};
    sql_columns results = {0}, inputs = {0};
    SS_EACH (measure, relation->measures) {
        if (!sql_columns_contain(query, &demand->columns, measure->column))
            continue;
        ss_push(&query->arena, &wanted, *measure);
        ss_push(&query->arena, &results, measure->column);
    }
    SS_EACH (column, relation->columns)
        sql_columns_add(query, &inputs, *column);
    SS_EACH (column, demand->columns)
        if (!sql_columns_contain(query, &results, *column))
            sql_columns_add(query, &inputs, *column);
    demand->columns = inputs;
    return wanted;
}

static void ask_for_arguments(ss_query *query, sql_measures measures, sql_demand *demand)
{
    SS_EACH (measure, measures)
        SS_EACH (argument, measure->args)
            sql_columns_add(query, &demand->columns, *argument);
}

static const ss_plan *share_among_workers(const sql_lowering *lowering, const ss_plan *aggregate)
{
    const ss_plan *below = aggregate;
    while (below && below->inputs.count == 1)
        below = below->inputs.items[0];
    if (lowering->workers < 2 || !below || below->kind != SS_PLAN_SCAN || !aggregate->aggregate.keys.count)
        return aggregate;
    const ss_source *collection =
        lowering->worker_collection.len
            ? ss_open_source(lowering->query, lowering->worker_collection, SS_NOWHERE)
            : below->scan.source;
    return collection ? ss_plan_map_reduce(lowering->query, aggregate, collection, lowering->workers) : NULL;
}

/* A search of a key is asked for as one more key, which splits no group. */
static const ss_plan *lower_group(sql_lowering *lowering, const sql_relation *group, sql_demand demand)
{
    ss_query *query = lowering->query;
    sql_measures measures = take_measures(query, group, &demand);
    ss_aggregation aggregation = {.keys = sql_names_of(query, demand.columns), .dialect = SS_DIALECT_SQL};
    SS_EACH (measure, measures)
        ss_push(&query->arena, &aggregation.metrics, named_function(measure).metric);
    ask_for_arguments(query, measures, &demand);
    demand.limited = false;
    ss_plan *plan = ss_plan_aggregate(query, sql_lower(lowering, group->input, demand), &aggregation);
    if (plan && measures.count)
        plan->position = measures.items[0].function.position;
    return share_among_workers(lowering, plan);
}

/* Appends to `order`, and asks for the keys. */
static void add_sort_keys(ss_query *query, sql_order keys, ss_order *order, sql_demand *demand)
{
    demand->columns = ss_list_copy(demand->columns);
    SS_EACH (key, keys) {
        bool is_repeat = ss_order_before(*order, key->column->name).count < order->count;
        if (!is_repeat)
            ss_push(&query->arena, order, (ss_sort_key){key->column->name, key->descending, key->nulls});
        sql_columns_add(query, &demand->columns, key->column);
    }
}

static const ss_plan *lower_window(sql_lowering *lowering, const sql_relation *relation, sql_demand demand)
{
    ss_query *query = lowering->query;
    sql_demand inputs = demand;
    sql_measures measures = take_measures(query, relation, &inputs);
    if (!measures.count)
        return sql_lower(lowering, relation->input, demand);
    ss_window *window = ss_new(&query->arena, ss_window);
    sql_order partition = {0};
    SS_EACH (column, relation->columns)
        ss_push(&query->arena, &partition, (sql_sort_key){.column = *column});
    add_sort_keys(query, partition, &window->partition, &inputs);
    window->order = ss_list_copy(window->partition);
    add_sort_keys(query, relation->order, &window->order, &inputs);
    SS_EACH (measure, measures)
        ss_push(&query->arena, &window->functions, named_function(measure));
    ask_for_arguments(query, measures, &inputs);
    return ss_plan_window(query, sql_lower(lowering, relation->input, inputs), window);
}

static const ss_plan *lower_step(sql_lowering *lowering, const sql_relation *relation, sql_demand demand)
{
    ss_query *query = lowering->query;
    ss_order order = {0};
    switch (relation->kind) {
    case SQL_PROJECT:
        return lower_project(lowering, relation, demand);
    case SQL_GROUP:
        return lower_group(lowering, relation, demand);
    case SQL_ANALYZE:
        return lower_window(lowering, relation, demand);
    case SQL_UNNEST:
        sql_columns_add(query, &demand.columns, relation->columns.items[0]);
        return ss_plan_unnest(query, sql_lower(lowering, relation->input, demand),
                              (ss_unnesting){relation->columns.items[0]->name, .distinct = true});
    case SQL_SORT:
        add_sort_keys(query, relation->order, &order, &demand);
        return ss_plan_sort(query, sql_lower(lowering, relation->input, demand), order);
    case SQL_LIMIT: {
        demand.limited = relation->count != SS_NO_LIMIT;
        const ss_plan *input = sql_lower(lowering, relation->input, demand);
        return input && !relation->count ? ss_plan_values(query, (ss_values){0})
                                         : ss_plan_limit(query, input, relation->offset, relation->count);
    }
    case SQL_DOMAIN:
        return ss_plan_aggregate(query, relation->spool->replay,
                                 &(ss_aggregation){.keys = sql_names_of(query, relation->columns)});
    default:
        return sql_plan_rows(query, (sql_columns){0}, (ss_values){&(ss_value){.type = SS_ARRAY}, 1, 0});
    }
}

static const ss_plan *lower_metadata(ss_query *query, const sql_relation *relation, sql_exprs conditions)
{
    ss_values rows = {0};
    if (!sql_metadata_rows(query, relation, conditions, &rows))
        return NULL;
    return sql_plan_filter(query, sql_plan_rows(query, relation->columns, rows), conditions);
}

const ss_plan *sql_lower(sql_lowering *lowering, const sql_relation *relation, sql_demand demand)
{
    ss_query *query = lowering->query;
    ss_check_stack(query);
    ss_tick(query, 16 + demand.conditions.count);
    if (!relation || ss_failed(query))
        return NULL;
    sql_exprs all = {0}, conditions = {0};
    if (relation->kind == SQL_FILTER)
        all = ss_list_copy(relation->conditions);
    SS_EACH (condition, demand.conditions)
        sql_add_conjuncts(query, *condition, &all);
    SS_EACH (condition, all) {
        if ((*condition)->kind != SQL_CONSTANT)
            ss_push(&query->arena, &conditions, *condition);
        else if (!ss_is_true(&(*condition)->value))
            return ss_plan_values(query, (ss_values){0});
    }
    demand.conditions = conditions;
    switch (relation->kind) {
    case SQL_FILTER:
        return sql_lower(lowering, relation->input, demand);
    case SQL_SCAN:
        return sql_lower_scan(lowering, relation->table, demand);
    case SQL_JOIN:
        return sql_lower_join(lowering, relation, demand);
    case SQL_UNION:
        return sql_lower_union(lowering, relation, demand);
    case SQL_METADATA:
        return lower_metadata(query, relation, conditions);
    default: {
        sql_exprs held = hold_back(query, relation, &demand);
        return sql_plan_filter(query, lower_step(lowering, relation, demand), held);
    }
    }
}
