/* Making, comparing and walking expressions. */
#include "engine/sql/expr.h"

sql_exprs sql_exprs_of(ss_query *query, const sql_expr *const *items, size_t count)
{
    sql_exprs exprs = {0};
    for (size_t i = 0; i < count; i++)
        ss_push(&query->arena, &exprs, items[i]);
    return exprs;
}

sql_column *sql_column_new(ss_query *query, ss_str label, ss_sql_type type, bool many)
{
    sql_column *column = ss_new(&query->arena, sql_column);
    *column = (sql_column){.name = ss_hidden_name(query, label), .type = type, .many = many};
    return column;
}

/* What explanations call the column that holds it. */
static void put_label(ss_buffer *label, const sql_expr *expr)
{
    enum { LONGEST = 40 };
    if (expr->kind == SQL_COLUMN) {
        ss_put(label, expr->column->name->text);
    } else if (expr->kind == SQL_CONSTANT) {
        ss_put(label, ss_is_list(&expr->value)
                          ? SS_STR("...")
                          : ss_str_clip(ss_value_text(&label->query->arena, &expr->value), LONGEST));
    } else {
        ss_put_format(label, "%s(",
                      expr->function   ? expr->function->doc.name
                      : expr->analysis ? expr->analysis->name
                                       : "");
        for (size_t i = 0; i < expr->args.count && label->len < LONGEST; i++) {
            ss_put_text(label, i ? ", " : "");
            put_label(label, expr->args.items[i]);
        }
        ss_put_char(label, ')');
    }
}

const sql_column *sql_column_for(ss_query *query, const sql_expr *expr)
{
    ss_buffer label = {.query = query};
    put_label(&label, expr);
    sql_column *column = sql_column_new(query, ss_buffer_str(&label), expr->type, expr->many);
    ss_buffer_free(&label);
    return column;
}

const sql_column *sql_subject(const sql_column *column)
{
    return column->search ? column->search->args.items[0]->column : column;
}

bool sql_columns_contain(ss_query *query, const sql_columns *columns, const sql_column *column)
{
    ss_tick(query, 1 + columns->count / 32);
    SS_EACH (other, *columns)
        if (*other == column)
            return true;
    return false;
}

void sql_columns_add(ss_query *query, sql_columns *columns, const sql_column *column)
{
    if (!sql_columns_contain(query, columns, column))
        ss_push(&query->arena, columns, column);
}

ss_names sql_names_of(ss_query *query, sql_columns columns)
{
    ss_names names = {0};
    SS_EACH (column, columns)
        ss_push(&query->arena, &names, (*column)->name);
    return names;
}

sql_expr *sql_expr_new(ss_query *query, sql_expr_kind kind, ss_sql_type type, ss_position at)
{
    sql_expr *expr = ss_new(&query->arena, sql_expr);
    *expr = (sql_expr){.kind = kind, .type = type, .at = at};
    ss_tick(query, 2);
    return expr;
}

sql_expr *sql_constant(ss_query *query, ss_value value, ss_position at)
{
    static const ss_sql_type types[SS_OBJECT + 1] = {
        [SS_BOOL] = SS_SQL_BOOLEAN,   [SS_INT] = SS_SQL_BIGINT,     [SS_DOUBLE] = SS_SQL_DOUBLE,
        [SS_DATE] = SS_SQL_TIMESTAMP, [SS_STRING] = SS_SQL_VARCHAR,
    };
    bool is_day = value.type == SS_DATE && (value.flags & SS_DATE_ONLY);
    sql_expr *expr = sql_expr_new(query, SQL_CONSTANT, is_day ? SS_SQL_DATE : types[value.type], at);
    expr->value = value;
    return expr;
}

const sql_expr *sql_read(ss_query *query, const sql_column *column, ss_position at)
{
    if (!column)
        return NULL;
    sql_expr *expr = sql_expr_new(query, SQL_COLUMN, column->type, at);
    expr->many = column->many;
    expr->column = column;
    return expr;
}

bool sql_is_call(const sql_expr *expr, const char *name)
{
    return expr->kind == SQL_CALL && strcmp(expr->function->doc.name, name) == 0;
}

static bool same_metric(const ss_metric *a, const ss_metric *b)
{
    return a->kind == b->kind && a->distinct == b->distinct && a->fraction == b->fraction;
}

bool sql_expr_equal(ss_query *query, const sql_expr *a, const sql_expr *b)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    if (a->kind != b->kind || a->type != b->type || a->function != b->function ||
        a->subquery != b->subquery || a->args.count != b->args.count)
        return false;
    if (a->kind == SQL_CONSTANT)
        return ss_value_equal(&a->value, &b->value) && sql_form_of(a) == sql_form_of(b);
    if (a->kind == SQL_COLUMN)
        return a->column == b->column || (a->column->search && b->column->search &&
                                          sql_expr_equal(query, a->column->search, b->column->search));
    if (a->kind == SQL_AGGREGATE ? !same_metric(&a->analysis->function.metric, &b->analysis->function.metric)
                                 : a->analysis != b->analysis)
        return false;
    for (size_t i = 0; i < a->args.count; i++)
        if (!sql_expr_equal(query, a->args.items[i], b->args.items[i]))
            return false;
    return true;
}

bool sql_expr_has(ss_query *query, const sql_expr *expr, sql_expr_kind kind)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    SS_EACH (arg, expr->args)
        if (sql_expr_has(query, *arg, kind))
            return true;
    return expr->kind == kind;
}

void sql_add_reads(ss_query *query, const sql_expr *expr, sql_columns *columns)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    if (expr->kind == SQL_COLUMN)
        sql_columns_add(query, columns, expr->column);
    SS_EACH (arg, expr->args)
        sql_add_reads(query, *arg, columns);
}

void sql_add_conjuncts(ss_query *query, const sql_expr *expr, sql_exprs *conjuncts)
{
    ss_check_stack(query);
    ss_tick(query, 1);
    if (!sql_is_call(expr, "AND")) {
        ss_push(&query->arena, conjuncts, expr);
        return;
    }
    SS_EACH (arg, expr->args)
        sql_add_conjuncts(query, *arg, conjuncts);
}

bool sql_rewrite_all(ss_query *query, sql_exprs *exprs, sql_rewriter *rewrite, void *context)
{
    sql_exprs rewritten = {0};
    ss_check_stack(query);
    SS_EACH (expr, *exprs) {
        const sql_expr *result = rewrite(context, *expr);
        if (!result)
            return false;
        ss_push(&query->arena, &rewritten, result);
    }
    *exprs = rewritten;
    return true;
}

const sql_expr *sql_rewrite_args(ss_query *query, const sql_expr *expr, sql_rewriter *rewrite, void *context)
{
    if (!expr->args.count)
        return expr;
    sql_expr *copy = sql_expr_new(query, expr->kind, expr->type, expr->at);
    *copy = *expr;
    return sql_rewrite_all(query, &copy->args, rewrite, context) ? copy : NULL;
}

const ss_scalar *sql_scalar(ss_query *query, const sql_expr *expr)
{
    ss_check_stack(query);
    ss_tick(query, 2);
    if (!expr)
        return NULL;
    if (expr->kind == SQL_CONSTANT)
        return ss_scalar_constant(query, expr->value);
    if (expr->kind == SQL_COLUMN)
        return ss_scalar_column(query, expr->column->name);
    ss_scalars args = {0};
    SS_EACH (arg, expr->args) {
        const ss_scalar *scalar = sql_scalar(query, *arg);
        if (!scalar)
            return NULL;
        ss_push(&query->arena, &args, scalar);
    }
    return ss_scalar_call(query, expr->function, args, (ss_params){0}, expr->at);
}
