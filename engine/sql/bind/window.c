/* Gathers a query's window functions. Those with the same partition and order share one sort. */
#include "engine/sql/bind/bind.h"

enum { MAX_WINDOWS = 100 };

typedef struct {
    sql_stage stage; /* computes arguments and keys */
    SS_LIST(sql_relation *) windows;
    sql_definitions calls;
} analyzer;

static bool same_window(ss_query *query, const sql_relation *a, const sql_relation *b)
{
    if (a->columns.count != b->columns.count || a->order.count != b->order.count)
        return false;
    for (size_t i = 0; i < a->order.count; i++) {
        sql_sort_key x = a->order.items[i], y = b->order.items[i];
        if (x.column != y.column || x.descending != y.descending || x.nulls != y.nulls)
            return false;
    }
    ss_tick(query, 1 + a->order.count + a->columns.count);
    return !a->columns.count ||
           !memcmp(a->columns.items, b->columns.items, a->columns.count * sizeof(void *));
}

static sql_relation *window_of(analyzer *a, const sql_expr *call)
{
    ss_query *query = a->stage.query;
    const sql_over *over = call->analysis->over;
    const sql_expr *const *keys = call->args.items + call->analysis->argument_count;
    sql_relation *window = sql_relation_new(query, SQL_ANALYZE, NULL);
    if (!sql_stage_columns(&a->stage, keys, over->partition.count, &window->columns) ||
        !sql_stage_order(&a->stage, over->order, keys + over->partition.count, &window->order))
        return NULL;
    SS_EACH (known, a->windows)
        if (same_window(query, *known, window))
            return *known;
    if (a->windows.count == MAX_WINDOWS)
        return ss_fail_at(query, over->at, "a query may have at most %d windows that differ in their keys",
                          MAX_WINDOWS);
    ss_push(&query->arena, &a->windows, window);
    return window;
}

static const sql_expr *extract(void *context, const sql_expr *expr)
{
    analyzer *a = context;
    ss_query *query = a->stage.query;
    if (expr->kind != SQL_WINDOW)
        return sql_rewrite_args(query, expr, extract, a);
    SS_EACH (known, a->calls)
        if (sql_expr_equal(query, known->value, expr))
            return sql_read(query, known->column, expr->at);
    SS_EACH (arg, expr->args)
        if (sql_expr_has(query, *arg, SQL_WINDOW))
            return ss_fail_at(query, expr->at,
                              "a window function cannot use another; put that in a subquery");
    sql_measure measure = {.column = sql_column_for(query, expr), .function = expr->analysis->function};
    sql_relation *window = window_of(a, expr);
    if (!window ||
        !sql_stage_columns(&a->stage, expr->args.items, expr->analysis->argument_count, &measure.args))
        return NULL;
    ss_push(&query->arena, &window->measures, measure);
    ss_push(&query->arena, &a->calls, (sql_definition){measure.column, expr});
    return sql_read(query, measure.column, expr->at);
}

const sql_relation *sql_analyze(ss_query *query, const sql_relation *input, sql_exprs *exprs)
{
    analyzer a = {.stage = {query, input}};
    if (!input || !sql_rewrite_all(query, exprs, extract, &a))
        return NULL;
    const sql_relation *relation = sql_stage_finish(&a.stage);
    SS_EACH (window, a.windows) {
        (*window)->input = relation;
        relation = *window;
    }
    return relation;
}
