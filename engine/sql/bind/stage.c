/* Gives expressions columns of their own, each expression once. */
#include "engine/sql/bind/bind.h"

const sql_column *sql_stage_column(sql_stage *stage, const sql_expr *expr)
{
    ss_query *query = stage->query;
    if (!expr || !stage->relation)
        return NULL;
    if (expr->column && sql_provides(query, stage->relation, expr->column))
        return expr->column;
    SS_EACH (known, stage->known)
        if (sql_expr_equal(query, known->value, expr))
            return known->column;
    if (stage->known.count == SS_MAX_COLUMNS)
        return ss_fail_at(query, expr->at, "a query may compute at most %d keys and arguments",
                          SS_MAX_COLUMNS);
    const sql_expr *value = sql_attach_subqueries(stage, expr);
    if (!value)
        return NULL;
    const sql_column *column = sql_column_for(query, value);
    ss_push(&query->arena, &stage->known, (sql_definition){column, expr});
    ss_push(&query->arena, &stage->pending, (sql_definition){column, value});
    return column;
}

bool sql_stage_columns(sql_stage *stage, const sql_expr *const *exprs, size_t count, sql_columns *columns)
{
    for (size_t i = 0; i < count; i++) {
        const sql_column *column = sql_stage_column(stage, exprs[i]);
        if (!column)
            return false;
        ss_push(&stage->query->arena, columns, column);
    }
    return true;
}

const sql_relation *sql_stage_finish(sql_stage *stage)
{
    stage->relation = sql_project(stage->query, stage->relation, stage->pending);
    stage->pending = (sql_definitions){0};
    return stage->relation;
}

bool sql_stage_order(sql_stage *stage, sql_sort_items items, const sql_expr *const *values, sql_order *order)
{
    for (size_t i = 0; i < items.count; i++) {
        sql_sort_key key = {sql_stage_column(stage, values[i]), items.items[i].descending,
                            items.items[i].nulls};
        if (!key.column)
            return false;
        ss_push(&stage->query->arena, order, key);
    }
    return true;
}
