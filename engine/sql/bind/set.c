/*
 * UNION, INTERSECT, EXCEPT and VALUES. The middle two are joins in which nulls match. Under ALL, equal rows
 * are numbered first, so that each pairs with one of the other side.
 */
#include "engine/sql/bind/bind.h"

/* A search of the union's column becomes one of each branch's: text fields decide that there is one. */
static const ss_field *telling_field(sql_exprs values)
{
    const ss_field *telling = NULL;
    SS_EACH (value, values) {
        const ss_field *field = (*value)->column ? (*value)->column->field : NULL;
        if (field && (!telling || field->type == SS_FIELD_TEXT))
            telling = field;
    }
    return telling;
}

/* Converts the values of each column to one type. */
static sql_relation *unite(ss_query *query, sql_branches all, const char *operation, ss_position at)
{
    size_t width = all.count ? all.items[0].values.count : 0;
    sql_relation *united = sql_relation_new(query, SQL_UNION, NULL);
    united->branches = all;
    SS_EACH (branch, all) {
        if (branch->values.count != width)
            return ss_fail_at(query, at,
                              "each part of %s must have as many columns as the first: found %zu for %zu",
                              operation, branch->values.count, width);
    }
    for (size_t i = 0; i < width; i++) {
        sql_exprs values = {0};
        sql_expr shape;
        SS_EACH (branch, all)
            ss_push(&query->arena, &values, branch->values.items[i]);
        if (!sql_unify(query, &values, operation, &shape))
            return NULL;
        for (size_t row = 0; row < all.count; row++)
            all.items[row].values.items[i] = values.items[row];
        ss_str label = sql_column_for(query, values.items[0])->name->text;
        sql_column *column = sql_column_new(query, label, shape.type, shape.many);
        column->field = telling_field(values);
        ss_push(&query->arena, &united->columns, column);
    }
    return united;
}

/* Adds the column of the numbers to `keys`. */
static const sql_relation *number_equal_rows(ss_query *query, const sql_relation *input, sql_columns *keys)
{
    const sql_column *number;
    const sql_relation *numbered = sql_number_rows(query, input, ss_list_copy(*keys), &number);
    ss_push(&query->arena, keys, number);
    return numbered;
}

/* One branch by itself, under columns of its own. */
static const sql_relation *operand(ss_query *query, const sql_relation *united, size_t index, bool numbered,
                                   sql_columns *keys)
{
    sql_relation *alone = sql_relation_new(query, SQL_UNION, NULL);
    ss_push(&query->arena, &alone->branches, united->branches.items[index]);
    SS_EACH (column, united->columns)
        ss_push(&query->arena, &alone->columns,
                index ? sql_column_new(query, (*column)->name->text, (*column)->type, (*column)->many)
                      : *column);
    *keys = ss_list_copy(alone->columns);
    return numbered ? number_equal_rows(query, alone, keys) : alone;
}

static const sql_relation *compare_operands(ss_query *query, const sql_relation *united,
                                            const sql_query *syntax)
{
    ss_join_type type = syntax->kind == SQL_QUERY_INTERSECT ? SS_JOIN_SEMI : SS_JOIN_ANTI;
    sql_columns left_keys, right_keys;
    const sql_relation *left = operand(query, united, 0, false, &left_keys);
    for (size_t i = 1; i < united->branches.count; i++) {
        left_keys = ss_list_copy(united->columns);
        if (syntax->all)
            left = number_equal_rows(query, left, &left_keys);
        const sql_relation *right = operand(query, united, i, syntax->all, &right_keys);
        left = sql_join(query, type, left, right, sql_matching(query, left_keys, right_keys, true));
    }
    return left;
}

bool sql_bind_set_operation(const sql_scope *scope, const sql_query *syntax, sql_result *result)
{
    ss_query *query = scope->binder->query;
    sql_branches all = {0};
    SS_EACH (part, syntax->operands) {
        sql_result bound;
        if (!sql_bind_query(scope, *part, &bound))
            return false;
        if (!all.count)
            result->outputs = bound.outputs;
        sql_branch branch = {bound.relation, {0}};
        SS_EACH (output, bound.outputs) {
            /* A constant may yet take the type of the other parts. */
            const sql_expr *value =
                sql_definition_of(query, bound.relation->definitions, output->value->column);
            ss_push(&query->arena, &branch.values,
                    value && value->kind == SQL_CONSTANT ? value : output->value);
        }
        ss_push(&query->arena, &all, branch);
    }
    const char *name = syntax->kind == SQL_QUERY_UNION    ? "UNION"
                       : syntax->kind == SQL_QUERY_EXCEPT ? "EXCEPT"
                                                          : "INTERSECT";
    const sql_relation *united = unite(query, all, name, syntax->at);
    if (!united)
        return false;
    for (size_t i = 0; i < united->columns.count; i++)
        result->outputs.items[i].value = sql_read(query, united->columns.items[i], syntax->at);
    result->relation = syntax->kind == SQL_QUERY_UNION ? united : compare_operands(query, united, syntax);
    if (!syntax->all)
        result->relation = sql_distinct(query, result->relation, united->columns);
    return result->relation;
}

static const sql_expr *attach(void *stage, const sql_expr *expr)
{
    return sql_attach_subqueries(stage, expr);
}

bool sql_bind_values(const sql_scope *outer, const sql_query *syntax, sql_result *result)
{
    ss_query *query = outer->binder->query;
    sql_scope scope = {.binder = outer->binder, .outer = outer, .clause = "VALUES"};
    const sql_relation *unit = sql_relation_new(query, SQL_UNIT, NULL);
    sql_branches all = {0};
    SS_EACH (row, syntax->rows) {
        sql_stage stage = {.query = query, .relation = unit};
        sql_exprs values = {0};
        if (!sql_bind_all(&scope, *row, &values) || !sql_rewrite_all(query, &values, attach, &stage))
            return false;
        ss_push(&query->arena, &all, (sql_branch){sql_stage_finish(&stage), values});
    }
    *result = (sql_result){.relation = unite(query, all, "VALUES", syntax->at)};
    if (!result->relation)
        return false;
    SS_EACH (column, result->relation->columns)
        ss_push(&query->arena, &result->outputs, (sql_output){.value = sql_read(query, *column, syntax->at)});
    return true;
}
