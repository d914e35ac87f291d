/* From the syntax of an expression to its meaning. */
#include "engine/core/datemath.h"
#include "engine/sql/bind/bind.h"

bool sql_bind_all(const sql_scope *scope, sql_nodes nodes, sql_exprs *exprs)
{
    SS_EACH (node, nodes) {
        const sql_expr *expr = sql_bind(scope, *node);
        if (!expr)
            return false;
        ss_push(&scope->binder->query->arena, exprs, expr);
    }
    return true;
}

const sql_expr *sql_bind_condition(const sql_scope *scope, const sql_node *node)
{
    return sql_convert(scope->binder->query, sql_bind(scope, node), SS_SQL_BOOLEAN, scope->clause);
}

bool sql_bind_count(const sql_scope *scope, const sql_node *node, const char *what, int64_t least,
                    int64_t *count)
{
    const sql_expr *expr = sql_bind(scope, node);
    if (!expr)
        return false;
    if (expr->expected)
        *expr->expected = SS_SQL_BIGINT;
    *count = least;
    if (sql_is_null(expr) && !scope->binder->parameters)
        return true;
    if (expr->kind != SQL_CONSTANT || expr->value.type != SS_INT || expr->value.integer < least)
        return ss_fail_at(scope->binder->query, node->at, "%s must be a constant whole number, %d or more",
                          what, (int)least);
    *count = expr->value.integer;
    return true;
}

static const sql_expr *bind_parameter(sql_binder *binder, const sql_node *node)
{
    ss_value value = binder->parameters ? binder->parameters->items[node->value.integer] : SS_NULL_VALUE;
    if (value.type > SS_STRING)
        return ss_fail_at(binder->query, node->at, "a parameter cannot be %s",
                          ss_value_describe(binder->query, &value));
    sql_expr *constant = sql_constant(binder->query, value, node->at);
    constant->expected = &binder->parameter_types[node->value.integer];
    return constant;
}

static const sql_expr *bind_cast(const sql_scope *scope, const sql_node *node)
{
    ss_query *query = scope->binder->query;
    const sql_expr *cast = sql_cast(query, sql_bind(scope, node->args.items[0]), node->type, node->at);
    const sql_expr *size = sql_constant(query, node->value, node->at);
    if (node->value.type != SS_NULL)
        return sql_call(query, node->type == SS_SQL_VARCHAR ? "LEFT" : "ROUND", SQL_ARGS(query, cast, size),
                        node->at);
    /* CAST('a*' AS VARCHAR) is a way to write a value that is no search. */
    return cast && cast->is_literal ? sql_constant(query, cast->value, cast->at) : cast;
}

/* A DATE stays one as long as whole days are added. */
static const sql_expr *add_time(ss_query *query, sql_exprs args, ss_position at)
{
    ss_time_unit unit;
    if (args.count != 3 || !args.items[2])
        return sql_call(query, "TIMESTAMPADD", args, at);
    if (!ss_parse_time_unit(ss_as_str(&args.items[0]->value), &unit))
        return ss_fail_at(query, at, "unknown unit of time \"%.*s\"",
                          SS_BRIEF(ss_as_str(&args.items[0]->value)));
    const sql_expr *sum = sql_call(query, "TIMESTAMPADD", args, at);
    return args.items[2]->type == SS_SQL_DATE && unit >= SS_UNIT_DAY ? sql_cast(query, sum, SS_SQL_DATE, at)
                                                                     : sum;
}

/* The interval in INTERVAL '2' DAY, n * INTERVAL '1' DAY or their negative; else NULL. */
static const sql_node *interval_in(const sql_node *node)
{
    if (node->kind == SQL_NODE_CALL && ss_str_among(node->name, "* NEGATE"))
        SS_EACH (arg, node->args)
            if ((*arg)->kind == SQL_NODE_INTERVAL)
                return *arg;
    return node->kind == SQL_NODE_INTERVAL ? node : NULL;
}

static const sql_expr *bind_units(const sql_scope *scope, const sql_node *node, const sql_node *interval)
{
    ss_query *query = scope->binder->query;
    if (node == interval)
        return sql_convert_to_number(query, sql_bind(scope, node->args.items[0]), "INTERVAL");
    sql_exprs args = {0};
    SS_EACH (arg, node->args)
        ss_push(&query->arena, &args,
                *arg == interval ? bind_units(scope, *arg, interval) : sql_bind(scope, *arg));
    return sql_call(query, node->name.data, args, node->at);
}

static const sql_expr *bind_shift(const sql_scope *scope, const sql_node *call, const sql_node *time,
                                  const sql_node *distance)
{
    ss_query *query = scope->binder->query;
    const sql_node *interval = interval_in(distance);
    const sql_expr *count = bind_units(scope, distance, interval);
    if (ss_str_is(call->name, "-"))
        count = sql_call(query, "NEGATE", SQL_ARGS(query, count), call->at);
    const sql_expr *unit = sql_constant(query, ss_string(interval->name), interval->at);
    return add_time(query, SQL_ARGS(query, unit, count, sql_bind(scope, time)), call->at);
}

static bool is_result_of_case(size_t index, size_t count, bool has_subject)
{
    return index == count - 1 || (index > 0 && index % 2 != has_subject);
}

static const sql_expr *bind_case(ss_query *query, const sql_node *node, sql_exprs args)
{
    bool has_subject = ss_str_is(node->name, "CASE OF");
    sql_exprs tests = {0}, results = {0};
    for (size_t i = 0; i < args.count; i++) {
        if (is_result_of_case(i, args.count, has_subject))
            ss_push(&query->arena, &results, args.items[i]);
        else
            ss_push(&query->arena, &tests,
                    has_subject ? args.items[i] : sql_convert(query, args.items[i], SS_SQL_BOOLEAN, "WHEN"));
    }
    sql_expr *call = sql_expr_new(query, SQL_CALL, SS_SQL_UNKNOWN, node->at);
    if (ss_failed(query) || !sql_unify(query, &results, "CASE", call) ||
        (has_subject && !sql_make_comparable(query, &tests)))
        return NULL;
    for (size_t i = 0; i < args.count; i++)
        args.items[i] = is_result_of_case(i, args.count, has_subject) ? *results.items++ : *tests.items++;
    if (!call->many)
        return sql_typed_call(query, node->name.data, args, call->type, node->at);
    call->function = sql_find_function(query, node->name);
    call->args = args;
    return call;
}

static const sql_expr *bind_array_test(const sql_scope *scope, const sql_node *node)
{
    ss_query *query = scope->binder->query;
    if (node->args.count != 2)
        return ss_fail_at(query, node->at, "write %s(field, ('a', 'b'))", node->name.data);
    const sql_node *list = node->args.items[1];
    sql_exprs items = {0}, any = SQL_ARGS(query, sql_bind(scope, node->args.items[0])), all = {0};
    if (!any.items[0] ||
        !sql_bind_all(scope, list->kind == SQL_NODE_LIST ? list->args : (sql_nodes){&list, 1, 0}, &items))
        return NULL;
    SS_EACH (item, items) {
        const sql_expr *value =
            (*item)->is_literal ? sql_constant(query, (*item)->value, (*item)->at) : *item;
        if (ss_str_is(node->name, "ARRAY_CONTAINS_ANY"))
            ss_push(&query->arena, &any, value);
        else
            ss_push(&query->arena, &all,
                    sql_predicate(query, "=", SQL_ARGS(query, any.items[0], value), node->at));
    }
    return all.count ? sql_call(query, "AND", all, node->at) : sql_predicate(query, "IN", any, node->at);
}

static const sql_expr *rows_equal(ss_query *query, sql_exprs a, sql_exprs b, ss_position at)
{
    if (a.count != b.count)
        return ss_fail_at(query, at, "cannot compare %zu values with %zu", a.count, b.count);
    sql_exprs pairs = {0};
    for (size_t i = 0; i < a.count; i++)
        ss_push(&query->arena, &pairs,
                sql_predicate(query, "=", SQL_ARGS(query, a.items[i], b.items[i]), at));
    return sql_call(query, "AND", pairs, at);
}

/* (a, b) = (1, 2), or <>, or IN ((1, 2), (3, 4)) */
static const sql_expr *bind_row_test(const sql_scope *scope, const sql_node *node)
{
    ss_query *query = scope->binder->query;
    sql_exprs subject = {0}, matches = {0};
    if (!sql_bind_all(scope, node->args.items[0]->args, &subject))
        return NULL;
    for (size_t i = 1; i < node->args.count; i++) {
        const sql_node *row = node->args.items[i];
        sql_exprs other = {0};
        if (!sql_bind_all(scope, row->kind == SQL_NODE_LIST ? row->args : (sql_nodes){&row, 1, 0}, &other))
            return NULL;
        ss_push(&query->arena, &matches, rows_equal(query, subject, other, row->at));
    }
    const sql_expr *any = matches.count == 1 ? matches.items[0] : sql_call(query, "OR", matches, node->at);
    return ss_str_is(node->name, "<>") ? sql_not(query, any) : any;
}

static const sql_expr *fail_unknown_function(ss_query *query, const sql_node *node)
{
    ss_nearest nearest = {.wrong = node->name};
    sql_offer_analytics(&nearest);
    for (const ss_family *const *family = query->library->sql; *family; family++) {
        for (size_t i = 0; i < (*family)->count; i++) {
            const ss_doc *doc = &(*family)->functions[i].doc;
            if (ss_str_starts(ss_str_of(doc->signature), ss_sprintf(&query->arena, "%s(", doc->name).data))
                ss_nearest_offer(&nearest, ss_str_of(doc->name));
        }
    }
    return ss_fail_at(query, node->at, "unknown function \"%.*s\"%s", SS_BRIEF(node->name),
                      ss_nearest_hint(query, &nearest));
}

static const sql_expr *bind_call(const sql_scope *scope, const sql_node *node)
{
    ss_query *query = scope->binder->query;
    ss_str name = node->name;
    if (sql_is_analytic(name))
        return sql_bind_analytic(scope, node);
    bool is_array_test = ss_str_among(name, "ARRAY_CONTAINS_ANY ARRAY_CONTAINS_ALL");
    if (!is_array_test && !sql_is_predicate(name) && !sql_find_function(query, name))
        return fail_unknown_function(query, node);
    if (node->modifiers)
        return ss_fail_at(query, node->at, "%s is no aggregate, so it takes no DISTINCT, FILTER or OVER",
                          name.data);
    if (ss_str_among(name, "= <> IN") && node->args.items[0]->kind == SQL_NODE_LIST)
        return bind_row_test(scope, node);
    if (is_array_test)
        return bind_array_test(scope, node);
    if (ss_str_among(name, "+ -") && interval_in(node->args.items[1]))
        return bind_shift(scope, node, node->args.items[0], node->args.items[1]);
    if (ss_str_is(name, "+") && interval_in(node->args.items[0]))
        return bind_shift(scope, node, node->args.items[1], node->args.items[0]);

    sql_exprs args = {0};
    if (!sql_bind_all(scope, node->args, &args))
        return NULL;
    if (sql_is_predicate(name))
        return sql_predicate(query, name.data, args, node->at);
    if (ss_str_starts(name, "CASE"))
        return bind_case(query, node, args);
    return ss_str_is(name, "TIMESTAMPADD") ? add_time(query, args, node->at)
                                           : sql_call(query, name.data, args, node->at);
}

const sql_expr *sql_bind(const sql_scope *scope, const sql_node *node)
{
    ss_query *query = scope->binder->query;
    ss_check_stack(query);
    ss_tick(query, 4);
    if (ss_failed(query))
        return NULL;
    switch (node->kind) {
    case SQL_NODE_LITERAL: {
        sql_expr *literal = sql_constant(query, node->value, node->at);
        literal->is_literal = true;
        return literal;
    }
    case SQL_NODE_PARAMETER:
        return bind_parameter(scope->binder, node);
    case SQL_NODE_NAME:
        return sql_resolve(scope, node);
    case SQL_NODE_CALL:
        return bind_call(scope, node);
    case SQL_NODE_CAST:
        return bind_cast(scope, node);
    case SQL_NODE_STAR:
        return ss_fail_at(query, node->at, "* can only stand by itself after SELECT, or in COUNT(*)");
    case SQL_NODE_INTERVAL:
        return ss_fail_at(query, node->at, "an INTERVAL can only be added to a time, or taken from one");
    case SQL_NODE_LIST:
        return ss_fail_at(query, node->at, "expected one value, found a list of %zu", node->args.count);
    default:
        return sql_bind_subquery(scope, node);
    }
}
