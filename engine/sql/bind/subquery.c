/*
 * Subqueries become joins. A whole condition `[NOT] EXISTS (...)` or `x IN (...)` is a semi or an anti join.
 * Any other subquery is summed up in one row for each outer row, which a left join brings alongside.
 */
#include "engine/sql/bind/bind.h"

/* Each is a join, through which the results of the earlier ones pass. */
enum { MAX_SUBQUERIES = 256 };

const sql_expr *sql_bind_subquery(const sql_scope *scope, const sql_node *node)
{
    ss_query *query = scope->binder->query;
    if (++scope->binder->subqueries > MAX_SUBQUERIES)
        return ss_fail_at(query, node->at, "a statement may have at most %d subqueries in expressions",
                          MAX_SUBQUERIES);
    sql_expr *expr = sql_expr_new(query, SQL_SUBQUERY, SS_SQL_BOOLEAN, node->at);
    sql_result result;
    bool is_existence = node->kind == SQL_NODE_EXISTS;
    bool is_row =
        node->args.count && node->args.items[0]->kind == SQL_NODE_LIST && ss_str_is(node->name, "=");
    if (!sql_bind_all(scope, is_row ? node->args.items[0]->args : node->args, &expr->args) ||
        !(is_existence ? sql_bind_existence : sql_bind_query)(scope, node->query, &result))
        return NULL;
    size_t width = is_existence ? 0 : SS_MAX(expr->args.count, (size_t)1);
    if (width && result.outputs.count != width)
        return ss_fail_at(query, node->at, "this subquery must have %s, but has %zu",
                          is_row ? ss_sprintf(&query->arena, "%zu columns", width).data : "one column",
                          result.outputs.count);
    sql_subquery *subquery = ss_new(&query->arena, sql_subquery);
    *subquery = (sql_subquery){node->kind, result.relation, .comparison = node->name.data};
    for (size_t i = 0; i < width; i++)
        ss_push(&query->arena, &subquery->results, result.outputs.items[i].value->column);
    expr->subquery = subquery;
    if (node->kind == SQL_NODE_SUBQUERY) {
        expr->type = subquery->results.items[0]->type;
        expr->many = subquery->results.items[0]->many;
    }
    return expr;
}

const sql_relation *sql_count_nothing(ss_query *query, const sql_relation *joined, const sql_relation *group)
{
    sql_definitions counts = {0};
    SS_EACH (measure, group->measures) {
        ss_metric_kind kind = measure->function.metric.kind;
        sql_exprs or_zero = SQL_ARGS(query, sql_read(query, measure->column, SS_NOWHERE),
                                     sql_constant(query, ss_int(0), SS_NOWHERE));
        if (kind == SS_COUNT_ROWS || kind == SS_COUNT_VALUES)
            ss_push(&query->arena, &counts,
                    (sql_definition){measure->column, sql_call(query, "COALESCE", or_zero, SS_NOWHERE)});
    }
    return sql_project(query, joined, counts);
}

static const sql_relation *below_projections(const sql_relation *relation)
{
    while (relation->kind == SQL_PROJECT)
        relation = relation->input;
    return relation;
}

/* `totals` is a group without keys, perhaps under projections. Those run after the join, on its zeros. */
static const sql_relation *join_totals(ss_query *query, const sql_relation *left, const sql_relation *totals)
{
    sql_relation *copy = sql_relation_copy(query, totals);
    ss_check_stack(query);
    if (totals->kind == SQL_PROJECT) {
        copy->input = join_totals(query, left, totals->input);
        return copy->input ? copy : NULL;
    }
    copy->may_be_empty = true;
    return sql_count_nothing(query, sql_apply(query, SS_JOIN_LEFT, left, copy, (sql_exprs){0}), totals);
}

/* Brings COUNT(*) of the rows alongside, and the metric of `argument` if there is one. */
static bool summarize(sql_stage *stage, const sql_relation *rows, ss_metric_kind kind,
                      const sql_column *argument, const sql_expr **count, const sql_expr **metric)
{
    ss_query *query = stage->query;
    if (!rows)
        return false;
    sql_relation *totals = sql_relation_new(query, SQL_GROUP, rows);
    sql_measure measure = {.column = sql_column_new(query, SS_STR("COUNT()"), SS_SQL_BIGINT, false)};
    ss_push(&query->arena, &totals->measures, measure);
    *count = sql_read(query, measure.column, SS_NOWHERE);
    if (argument) {
        ss_sql_type type = kind == SS_COUNT_VALUES ? SS_SQL_BIGINT : argument->type;
        measure.column = sql_column_new(query, argument->name->text, type, false);
        measure.function.metric.kind = kind;
        ss_push(&query->arena, &measure.args, argument);
        ss_push(&query->arena, &totals->measures, measure);
        *metric = sql_read(query, measure.column, SS_NOWHERE);
    }
    stage->relation = join_totals(query, stage->relation, totals);
    return stage->relation;
}

static const sql_expr *is_positive(ss_query *query, const sql_expr *count, ss_position at)
{
    return sql_predicate(query, ">", SQL_ARGS(query, count, sql_constant(query, ss_int(0), at)), at);
}

static const sql_expr *attach_existence(sql_stage *stage, const sql_relation *rows, ss_position at)
{
    const sql_expr *count;
    if (rows && !sql_is_correlated(stage->query, rows))
        rows = sql_limit(stage->query, rows, 0, 1);
    return summarize(stage, rows, SS_COUNT_ROWS, NULL, &count, NULL) ? is_positive(stage->query, count, at)
                                                                     : NULL;
}

static const sql_expr *attach_value(sql_stage *stage, const sql_expr *expr)
{
    ss_query *query = stage->query;
    const sql_relation *rows = expr->subquery->relation, *core = below_projections(rows);
    const sql_column *result = expr->subquery->results.items[0];
    if (core->kind == SQL_GROUP && !core->columns.count) {
        stage->relation = join_totals(query, stage->relation, rows);
    } else if (core->kind == SQL_LIMIT && core->count == 1) {
        rows = sql_define(query, rows, sql_read(query, result, expr->at), &result);
        stage->relation = sql_apply(query, SS_JOIN_LEFT, stage->relation, rows, (sql_exprs){0});
    } else {
        const sql_expr *count, *value;
        if (result->many)
            return ss_fail_at(query, expr->at, "a subquery for a multi-valued field needs LIMIT 1");
        if (!summarize(stage, rows, SS_MIN, result, &count, &value))
            return NULL;
        return sql_typed_call(query, "(SELECT)", SQL_ARGS(query, count, value), result->type, expr->at);
    }
    return stage->relation ? sql_read(query, result, expr->at) : NULL;
}

/* The subquery's values, one a row, in a column that nothing else has. */
static const sql_relation *candidates(ss_query *query, const sql_relation *rows, const sql_column *result,
                                      const sql_column **column)
{
    if (!result->many)
        return sql_define(query, rows, sql_read(query, result, SS_NOWHERE), column);
    *column = sql_item_column(query, result);
    return sql_unnest(query, rows, result, *column);
}

/* True if a row compares true; else null if there are rows, and the subject or one of them is null. */
static const sql_expr *attach_any(sql_stage *stage, const sql_expr *expr, const sql_expr *subject)
{
    ss_query *query = stage->query;
    ss_position at = expr->at;
    const sql_column *column, *subject_column;
    const sql_relation *rows =
        candidates(query, expr->subquery->relation, expr->subquery->results.items[0], &column);
    stage->relation = sql_define(query, stage->relation, subject, &subject_column);
    subject = sql_read(query, subject_column, at);
    const sql_expr *test = sql_predicate(query, expr->subquery->comparison,
                                         SQL_ARGS(query, subject, sql_read(query, column, at)), at);
    const sql_expr *found = attach_existence(stage, sql_filter(query, rows, SQL_ARGS(query, test)), at);
    const sql_expr *count, *known;
    if (!found || !summarize(stage, rows, SS_COUNT_VALUES, column, &count, &known))
        return NULL;
    sql_exprs doubts = SQL_ARGS(query, sql_predicate(query, "IS NULL", SQL_ARGS(query, subject), at),
                                sql_predicate(query, "<", SQL_ARGS(query, known, count), at));
    sql_exprs unknown = SQL_ARGS(query, is_positive(query, count, at), sql_call(query, "OR", doubts, at),
                                 sql_constant(query, SS_NULL_VALUE, at));
    return sql_call(query, "OR", SQL_ARGS(query, found, sql_call(query, "AND", unknown, at)), at);
}

static const sql_expr *attach(void *context, const sql_expr *expr)
{
    sql_stage *stage = context;
    if (!(expr = sql_rewrite_args(stage->query, expr, attach, stage)) || expr->kind != SQL_SUBQUERY)
        return expr;
    if (expr->subquery->kind == SQL_NODE_EXISTS)
        return attach_existence(stage, expr->subquery->relation, expr->at);
    if (expr->args.count > 1)
        return ss_fail_at(stage->query, expr->at,
                          "(a, b) IN (SELECT ...) must be a whole condition, without NOT or OR; use EXISTS");
    return expr->args.count ? attach_any(stage, expr, expr->args.items[0]) : attach_value(stage, expr);
}

const sql_expr *sql_attach_subqueries(sql_stage *stage, const sql_expr *expr)
{
    if (!stage->relation)
        return NULL;
    return sql_expr_has(stage->query, expr, SQL_SUBQUERY) ? attach(stage, expr) : expr;
}

/* Where the subquery's WHERE is all that looks outwards, it becomes the condition of the join. */
static const sql_relation *semi_join(sql_stage *stage, ss_join_type type, const sql_expr *expr)
{
    ss_query *query = stage->query;
    sql_subquery subquery = *expr->subquery;
    sql_exprs conditions = {0};
    const sql_relation *core = below_projections(subquery.relation);
    bool is_plain = core->kind == SQL_FILTER;
    SS_EACH (result, subquery.results)
        is_plain = is_plain && sql_provides(query, core, *result);
    if (is_plain && !sql_is_correlated(query, core->input)) {
        conditions = ss_list_copy(core->conditions);
        subquery.relation = core->input;
    }
    for (size_t i = 0; i < subquery.results.count; i++) {
        const sql_column *column;
        subquery.relation = candidates(query, subquery.relation, subquery.results.items[i], &column);
        sql_exprs pair = SQL_ARGS(query, sql_attach_subqueries(stage, expr->args.items[i]),
                                  sql_read(query, column, expr->at));
        ss_push(&query->arena, &conditions, sql_predicate(query, subquery.comparison, pair, expr->at));
    }
    return sql_apply(query, type, stage->relation, subquery.relation, conditions);
}

static const sql_relation *filter_by_subquery(ss_query *query, const sql_relation *input,
                                              const sql_expr *condition)
{
    sql_stage stage = {.query = query, .relation = input};
    bool negated = sql_is_call(condition, "NOT");
    const sql_expr *test = negated ? condition->args.items[0] : condition;
    if (test->subquery && test->subquery->kind == SQL_NODE_EXISTS)
        return semi_join(&stage, negated ? SS_JOIN_ANTI : SS_JOIN_SEMI, test);
    if (test->subquery && test->subquery->kind == SQL_NODE_ANY && !negated)
        return semi_join(&stage, SS_JOIN_SEMI, test);
    sql_exprs conditions = SQL_ARGS(query, sql_attach_subqueries(&stage, condition));
    return sql_filter(query, stage.relation, conditions);
}

const sql_relation *sql_where(ss_query *query, const sql_relation *input, const sql_expr *condition)
{
    sql_exprs conjuncts = {0}, plain = {0}, nested = {0};
    if (!condition)
        return NULL;
    sql_add_conjuncts(query, condition, &conjuncts);
    SS_EACH (conjunct, conjuncts) {
        sql_exprs *list = sql_expr_has(query, *conjunct, SQL_SUBQUERY) ? &nested : &plain;
        if ((*conjunct)->kind != SQL_CONSTANT || !ss_is_true(&(*conjunct)->value))
            ss_push(&query->arena, list, *conjunct);
    }
    const sql_relation *relation = sql_filter(query, input, plain);
    for (size_t i = 0; relation && i < nested.count; i++)
        relation = filter_by_subquery(query, relation, nested.items[i]);
    return relation;
}
