#include "engine/sql/relation.h"

/* ROLLUP and NOT IN read their input more than once, so nesting them multiplies the work. */
enum { MAX_STEPS = 100000 };

sql_relation *sql_relation_new(ss_query *query, sql_relation_kind kind, const sql_relation *input)
{
    sql_relation *relation = ss_new(&query->arena, sql_relation);
    relation->kind = kind;
    relation->input = input;
    ss_tick(query, 4);
    return relation;
}

sql_relation *sql_relation_copy(ss_query *query, const sql_relation *relation)
{
    sql_relation *copy = sql_relation_new(query, relation->kind, NULL);
    *copy = *relation;
    return copy;
}

const sql_relation *sql_project(ss_query *query, const sql_relation *input, sql_definitions definitions)
{
    if (!input || !definitions.count)
        return input;
    sql_relation *project = sql_relation_new(query, SQL_PROJECT, input);
    project->definitions = definitions;
    return project;
}

static sql_relation *with_conditions(ss_query *query, sql_relation_kind kind, const sql_relation *input,
                                     sql_exprs conditions)
{
    sql_relation *relation = sql_relation_new(query, kind, input);
    SS_EACH (condition, conditions) {
        if (!*condition)
            return NULL;
        sql_add_conjuncts(query, *condition, &relation->conditions);
    }
    return input ? relation : NULL;
}

const sql_relation *sql_filter(ss_query *query, const sql_relation *input, sql_exprs conditions)
{
    return conditions.count ? with_conditions(query, SQL_FILTER, input, conditions) : input;
}

sql_relation *sql_join(ss_query *query, ss_join_type type, const sql_relation *left,
                       const sql_relation *right, sql_exprs conditions)
{
    sql_relation *join = with_conditions(query, SQL_JOIN, left, conditions);
    if (!join || !right)
        return NULL;
    join->right = right;
    join->join = type;
    return join;
}

const sql_relation *sql_distinct(ss_query *query, const sql_relation *input, sql_columns keys)
{
    sql_relation *group = sql_relation_new(query, SQL_GROUP, input);
    SS_EACH (key, keys)
        sql_columns_add(query, &group->columns, *key);
    return input ? group : NULL;
}

const sql_relation *sql_limit(ss_query *query, const sql_relation *input, int64_t offset, int64_t count)
{
    sql_relation *limit = sql_relation_new(query, SQL_LIMIT, input);
    limit->offset = offset;
    limit->count = count;
    return input ? limit : NULL;
}

static const sql_relation *project_one(ss_query *query, const sql_relation *input, sql_definition definition)
{
    sql_definitions definitions = {0};
    ss_push(&query->arena, &definitions, definition);
    return sql_project(query, input, definitions);
}

const sql_relation *sql_define(ss_query *query, const sql_relation *input, const sql_expr *expr,
                               const sql_column **column)
{
    *column = sql_column_for(query, expr);
    return project_one(query, input, (sql_definition){*column, expr});
}

const sql_relation *sql_unnest(ss_query *query, const sql_relation *input, const sql_column *array,
                               const sql_column *item)
{
    sql_definition copy = {item, sql_read(query, array, SS_NOWHERE)};
    sql_relation *unnest = sql_relation_new(query, SQL_UNNEST, project_one(query, input, copy));
    ss_push(&query->arena, &unnest->columns, item);
    return input ? unnest : NULL;
}

const sql_column *sql_item_column(ss_query *query, const sql_column *array)
{
    return sql_column_new(query, array->name->text, array->type, false);
}

const sql_relation *sql_number_rows(ss_query *query, const sql_relation *input, sql_columns partition,
                                    const sql_column **number)
{
    sql_relation *window = sql_relation_new(query, SQL_ANALYZE, input);
    *number = sql_column_new(query, SS_STR("ROW_NUMBER"), SS_SQL_BIGINT, false);
    window->columns = partition;
    ss_push(&query->arena, &window->measures,
            (sql_measure){.column = *number, .function.kind = SS_WINDOW_ROW_NUMBER});
    return input ? window : NULL;
}

const sql_expr *sql_definition_of(ss_query *query, sql_definitions definitions, const sql_column *column)
{
    ss_tick(query, 1 + definitions.count / 32);
    SS_EACH (definition, definitions)
        if (definition->column == column)
            return definition->value;
    return NULL;
}

static void count_steps(ss_query *query, const sql_relation *relation, size_t *steps)
{
    ss_check_stack(query);
    for (; relation && ++*steps <= MAX_STEPS; relation = relation->input) {
        SS_EACH (branch, relation->branches)
            count_steps(query, branch->relation, steps);
        count_steps(query, relation->right, steps);
        ss_tick(query, 1);
    }
}

bool sql_check_size(ss_query *query, const sql_relation *relation, ss_position at)
{
    size_t steps = 0;
    count_steps(query, relation, &steps);
    return steps <= MAX_STEPS ||
           ss_refuse(query, SS_TOO_LARGE, at, "a statement may have at most %d steps", MAX_STEPS);
}

static bool holds(ss_query *query, const sql_relation *relation, const sql_column *column)
{
    ss_check_stack(query);
    for (; relation; relation = relation->input) {
        bool is_listed = sql_columns_contain(query, &relation->columns, column);
        SS_EACH (measure, relation->measures)
            if (measure->column == column)
                return true;
        ss_tick(query, relation->measures.count / 16);
        switch (relation->kind) {
        case SQL_SCAN:
            return column->table == relation->table;
        case SQL_METADATA:
        case SQL_GROUP:
        case SQL_UNION:
        case SQL_DOMAIN:
            return is_listed;
        case SQL_PROJECT:
            if (is_listed || sql_definition_of(query, relation->definitions, column))
                return !is_listed;
            break;
        case SQL_JOIN:
            if (relation->join != SS_JOIN_SEMI && relation->join != SS_JOIN_ANTI &&
                holds(query, relation->right, column))
                return true;
            break;
        default:
            break;
        }
    }
    return false;
}

bool sql_provides(ss_query *query, const sql_relation *relation, const sql_column *column)
{
    return holds(query, relation, column) || (column->search && holds(query, relation, sql_subject(column)));
}

bool sql_can_compute(ss_query *query, const sql_relation *relation, const sql_expr *expr)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    SS_EACH (arg, expr->args)
        if (!sql_can_compute(query, relation, *arg))
            return false;
    return expr->kind != SQL_COLUMN || sql_provides(query, relation, expr->column);
}

static void add_unprovided(ss_query *query, const sql_expr *expr, const sql_relation *input,
                           const sql_relation *right, sql_columns *columns)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    if (expr->kind == SQL_COLUMN && !sql_provides(query, right, expr->column) &&
        !sql_provides(query, input, expr->column))
        sql_columns_add(query, columns, expr->column);
    SS_EACH (arg, expr->args)
        add_unprovided(query, *arg, input, right, columns);
}

void sql_add_outer_columns(ss_query *query, const sql_relation *relation, sql_columns *columns)
{
    ss_check_stack(query);
    for (; relation; relation = relation->input) {
        SS_EACH (definition, relation->definitions)
            add_unprovided(query, definition->value, relation->input, NULL, columns);
        SS_EACH (condition, relation->conditions)
            add_unprovided(query, *condition, relation->input, relation->right, columns);
        SS_EACH (branch, relation->branches) {
            SS_EACH (value, branch->values)
                add_unprovided(query, *value, branch->relation, NULL, columns);
            sql_add_outer_columns(query, branch->relation, columns);
        }
        sql_add_outer_columns(query, relation->right, columns);
        ss_tick(query, 1);
    }
}

bool sql_is_correlated(ss_query *query, const sql_relation *relation)
{
    sql_columns outer = {0};
    sql_add_outer_columns(query, relation, &outer);
    return outer.count > 0;
}

sql_exprs sql_matching(ss_query *query, sql_columns a, sql_columns b, bool nulls_match)
{
    sql_exprs conditions = {0};
    for (size_t i = 0; i < a.count; i++) {
        sql_exprs pair =
            SQL_ARGS(query, sql_read(query, a.items[i], SS_NOWHERE), sql_read(query, b.items[i], SS_NOWHERE));
        ss_push(&query->arena, &conditions,
                sql_typed_call(query, nulls_match ? "IS NOT DISTINCT FROM" : "=", pair, SS_SQL_BOOLEAN,
                               SS_NOWHERE));
    }
    return conditions;
}
