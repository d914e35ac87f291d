/* Types: which conversions need no CAST, and what a function's arguments and result are. */
#include "engine/core/number.h"
#include "engine/sql/expr.h"

/* `x IN (a, b)` repeats x, so nesting it multiplies the terms. */
enum { MAX_TERMS = 2000000 };

static const struct {
    const char *name;
    int jdbc;
} types[] = {
    [SS_SQL_UNKNOWN] = {"NULL", 0},     [SS_SQL_BOOLEAN] = {"BOOLEAN", 16},
    [SS_SQL_BIGINT] = {"BIGINT", -5},   [SS_SQL_DOUBLE] = {"DOUBLE", 8},
    [SS_SQL_DATE] = {"DATE", 91},       [SS_SQL_TIMESTAMP] = {"TIMESTAMP", 93},
    [SS_SQL_VARCHAR] = {"VARCHAR", 12},
};

const char *ss_sql_type_name(ss_sql_type type)
{
    return types[type].name;
}

int ss_sql_jdbc_type(ss_sql_type type)
{
    return types[type].jdbc;
}

static ss_sql_type type_named(ss_str name)
{
    for (ss_sql_type type = SS_SQL_BOOLEAN; type <= SS_SQL_VARCHAR; type++)
        if (ss_str_is(name, types[type].name))
            return type;
    return SS_SQL_UNKNOWN;
}

static const char *describe(ss_query *query, const sql_expr *expr)
{
    const char *type = ss_sql_type_name(expr->type);
    if (expr->kind == SQL_COLUMN)
        return ss_sprintf(&query->arena, "the %s%s \"%.*s\"", expr->many ? "multi-valued " : "", type,
                          SS_BRIEF(expr->column->name->text))
            .data;
    return expr->many ? "several values" : type;
}

const ss_function *sql_find_function(ss_query *query, ss_str name)
{
    ss_tick(query, 8);
    return ss_find_function(query->library->sql, name);
}

static size_t size_of(ss_query *query, const sql_expr *expr)
{
    if (expr->size)
        return expr->size;
    size_t size = 1;
    ss_check_stack(query);
    SS_EACH (arg, expr->args)
        size += size_of(query, *arg);
    return size;
}

static const sql_expr *folded(ss_query *query, sql_expr *call)
{
    if ((call->size = size_of(query, call)) > MAX_TERMS)
        return ss_fail_at(query, call->at, "an expression may have at most %d terms", MAX_TERMS);
    const ss_function *function = call->function;
    bool constant = true;
    SS_EACH (arg, call->args)
        constant &= (*arg)->kind == SQL_CONSTANT;
    if (!constant && call->args.count >= function->min_args && call->args.count <= function->max_args)
        return call;
    /* With a wrong number of arguments, this is where it fails. */
    const ss_scalar *scalar = sql_scalar(query, call);
    sql_expr *result = sql_expr_new(query, SQL_CONSTANT, call->type, call->at);
    return scalar && ss_evaluate_once(scalar, &query->arena, &result->value) ? result : NULL;
}

static sql_expr *new_call(ss_query *query, const char *name, sql_exprs args, ss_position at)
{
    SS_EACH (arg, args)
        if (!*arg)
            return NULL;
    sql_expr *call = sql_expr_new(query, SQL_CALL, SS_SQL_UNKNOWN, at);
    call->function = sql_find_function(query, ss_str_of(name));
    call->args = args;
    return call;
}

const sql_expr *sql_typed_call(ss_query *query, const char *name, sql_exprs args, ss_sql_type type,
                               ss_position at)
{
    sql_expr *call = new_call(query, name, args, at);
    if (!call)
        return NULL;
    call->type = type;
    return folded(query, call);
}

const sql_expr *sql_not(ss_query *query, const sql_expr *operand)
{
    return operand ? sql_call(query, "NOT", SQL_ARGS(query, operand), operand->at) : NULL;
}

const sql_expr *sql_cast(ss_query *query, const sql_expr *expr, ss_sql_type type, ss_position at)
{
    if (!expr)
        return NULL;
    if (expr->expected && !*expr->expected)
        *expr->expected = type;
    if (expr->type == type && !expr->many)
        return expr;
    bool possible = type == SS_SQL_VARCHAR ||
                    (!expr->many && (expr->type == SS_SQL_VARCHAR || expr->type == SS_SQL_UNKNOWN ||
                                     sql_is_time(expr->type) == sql_is_time(type)));
    if (!possible)
        return ss_fail_at(query, at, "cannot cast %s to %s", describe(query, expr), ss_sql_type_name(type));
    const char *name = ss_sprintf(&query->arena, "CAST AS %s", ss_sql_type_name(type)).data;
    return sql_typed_call(query, name, SQL_ARGS(query, expr), type, at);
}

static bool widens(ss_sql_type from, ss_sql_type to)
{
    return from == to || from == SS_SQL_UNKNOWN || (from == SS_SQL_BIGINT && to == SS_SQL_DOUBLE) ||
           (from == SS_SQL_DATE && to == SS_SQL_TIMESTAMP);
}

static const sql_expr *mismatch(ss_query *query, const sql_expr *expr, const char *wanted, const char *place)
{
    return ss_fail_at(query, expr->at, "%s needs %s, found %s", place, wanted, describe(query, expr));
}

const sql_expr *sql_convert(ss_query *query, const sql_expr *expr, ss_sql_type type, const char *place)
{
    if (!expr)
        return NULL;
    bool from_text = expr->type == SS_SQL_VARCHAR && (type != SS_SQL_BOOLEAN || expr->kind == SQL_CONSTANT);
    if (expr->many || !(widens(expr->type, type) || from_text || type == SS_SQL_VARCHAR))
        return mismatch(query, expr, ss_sprintf(&query->arena, "a %s", ss_sql_type_name(type)).data, place);
    return sql_cast(query, expr, type, expr->at);
}

const sql_expr *sql_convert_to_number(ss_query *query, const sql_expr *expr, const char *place)
{
    ss_value number;
    if (!expr)
        return NULL;
    if (expr->many || sql_is_time(expr->type) || expr->type == SS_SQL_BOOLEAN)
        return mismatch(query, expr, "a number", place);
    if (expr->kind == SQL_CONSTANT && expr->value.type == SS_STRING &&
        ss_parse_number(ss_str_trim(ss_as_str(&expr->value)), &number))
        return sql_constant(query, number, expr->at);
    if (expr->expected && !*expr->expected)
        *expr->expected = SS_SQL_DOUBLE;
    return expr->type == SS_SQL_VARCHAR ? sql_cast(query, expr, SS_SQL_DOUBLE, expr->at) : expr;
}

/* Quoted text takes the type of what stands beside it. */
static bool yields(const sql_expr *expr)
{
    return expr->type == SS_SQL_UNKNOWN || (expr->type == SS_SQL_VARCHAR && expr->kind == SQL_CONSTANT);
}

static const sql_expr *widest(ss_query *query, sql_exprs exprs, const char *place)
{
    const sql_expr *best = exprs.items[0];
    SS_EACH (item, exprs) {
        const sql_expr *expr = *item;
        ss_tick(query, 1);
        if (expr->type == SS_SQL_UNKNOWN || (yields(expr) && !expr->many && !best->many && best->type))
            continue;
        if (!best->type || (best->many == expr->many && (yields(best) || widens(best->type, expr->type))))
            best = expr;
        else if (best->many != expr->many || !widens(expr->type, best->type))
            return ss_fail_at(query, expr->at, "%s cannot mix %s with %s; use CAST", place,
                              describe(query, best), describe(query, expr));
    }
    return best;
}

bool sql_unify(ss_query *query, sql_exprs *exprs, const char *place, sql_expr *shape)
{
    const sql_expr *best = widest(query, *exprs, place);
    if (!best)
        return false;
    shape->type = best->type;
    shape->many = best->many;
    sql_exprs converted = {0};
    SS_EACH (item, *exprs) {
        const sql_expr *expr = *item;
        if (yields(expr) && expr->type && sql_is_numeric(best->type)) {
            /* '2.5' beside integers must not lose its fraction. */
            if (!(expr = sql_convert_to_number(query, expr, place)))
                return false;
        }
        bool as_it_is = best->many ? expr->type == best->type || !expr->type : !best->type;
        if (!as_it_is && !(expr = sql_convert(query, expr, best->type, place)))
            return false;
        ss_push(&query->arena, &converted, expr);
    }
    *exprs = converted;
    return true;
}

/* See `types` in engine/core/function.h. */
static const sql_expr *convert_argument(ss_query *query, const sql_expr *arg, ss_str wanted,
                                        const char *place)
{
    if (ss_str_is(wanted, "any") || (ss_str_is(wanted, "time") && sql_is_time(arg->type) && !arg->many))
        return arg;
    if (ss_str_is(wanted, "number"))
        return sql_convert_to_number(query, arg, place);
    return sql_convert(query, arg, ss_str_is(wanted, "time") ? SS_SQL_TIMESTAMP : type_named(wanted), place);
}

static ss_sql_type result_type(const sql_expr *call, ss_str result)
{
    ss_sql_type type = type_named(result);
    if (call->args.count && ss_str_among(result, "first last"))
        return call->args.items[ss_str_is(result, "first") ? 0 : call->args.count - 1]->type;
    if (!ss_str_is(result, "number"))
        return type;
    SS_EACH (arg, call->args)
        type = SS_MAX(type, (*arg)->type);
    return type;
}

const sql_expr *sql_call(ss_query *query, const char *name, sql_exprs args, ss_position at)
{
    sql_expr *call = new_call(query, name, args, at);
    if (!call)
        return NULL;
    ss_str parameters = ss_str_of(call->function->types), result, wanted = SS_STR("any");
    ss_str_split(&parameters, ' ', &result);
    if (ss_str_is(result, "same"))
        return !args.count || sql_unify(query, &call->args, name, call) ? folded(query, call) : NULL;
    call->args = (sql_exprs){0};
    SS_EACH (arg, args) {
        ss_str_split(&parameters, ' ', &wanted);
        const sql_expr *converted = convert_argument(query, *arg, wanted, name);
        if (!converted)
            return NULL;
        ss_push(&query->arena, &call->args, converted);
    }
    call->type = result_type(call, result);
    return folded(query, call);
}
