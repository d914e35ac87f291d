/* The calls of aggregates and window functions. */
#include "engine/sql/bind/bind.h"

typedef struct {
    const char *name;
    ss_window_kind kind;
    ss_metric_kind metric;
    uint8_t min_args, max_args;
    ss_sql_type type; /* unknown: that of the argument */
} analytic;

static const analytic analytics[] = {
    {"COUNT", .metric = SS_COUNT_VALUES, 1, 1, SS_SQL_BIGINT},
    {"APPROX_COUNT_DISTINCT", .metric = SS_COUNT_VALUES, 1, 1, SS_SQL_BIGINT},
    {"SUM", .metric = SS_SUM, 1, 1, SS_SQL_UNKNOWN},
    {"AVG", .metric = SS_AVG, 1, 1, SS_SQL_DOUBLE},
    {"MIN", .metric = SS_MIN, 1, 1, SS_SQL_UNKNOWN},
    {"MAX", .metric = SS_MAX, 1, 1, SS_SQL_UNKNOWN},
    {"ANY_VALUE", .metric = SS_MIN, 1, 1, SS_SQL_UNKNOWN},
    {"BOOL_AND", .metric = SS_MIN, 1, 1, SS_SQL_BOOLEAN},
    {"EVERY", .metric = SS_MIN, 1, 1, SS_SQL_BOOLEAN},
    {"BOOL_OR", .metric = SS_MAX, 1, 1, SS_SQL_BOOLEAN},
    {"MEDIAN", .metric = SS_PERCENTILE, 1, 1, SS_SQL_DOUBLE},
    {"STDDEV", .metric = SS_STDDEV_SAMP, 1, 1, SS_SQL_DOUBLE},
    {"STDDEV_POP", .metric = SS_STDDEV_POP, 1, 1, SS_SQL_DOUBLE},
    {"STDDEV_SAMP", .metric = SS_STDDEV_SAMP, 1, 1, SS_SQL_DOUBLE},
    {"VARIANCE", .metric = SS_VAR_SAMP, 1, 1, SS_SQL_DOUBLE},
    {"VAR_POP", .metric = SS_VAR_POP, 1, 1, SS_SQL_DOUBLE},
    {"VAR_SAMP", .metric = SS_VAR_SAMP, 1, 1, SS_SQL_DOUBLE},
    {"PERCENTILE_CONT", .metric = SS_PERCENTILE, 1, 1, SS_SQL_DOUBLE},
    {"GROUPING", .min_args = 1, 62, SS_SQL_BIGINT},
    {"ROW_NUMBER", SS_WINDOW_ROW_NUMBER, .type = SS_SQL_BIGINT},
    {"RANK", SS_WINDOW_RANK, .type = SS_SQL_BIGINT},
    {"DENSE_RANK", SS_WINDOW_DENSE_RANK, .type = SS_SQL_BIGINT},
    {"PERCENT_RANK", SS_WINDOW_PERCENT_RANK, .type = SS_SQL_DOUBLE},
    {"CUME_DIST", SS_WINDOW_CUME_DIST, .type = SS_SQL_DOUBLE},
    {"NTILE", SS_WINDOW_NTILE, .min_args = 1, 1, SS_SQL_BIGINT},
    {"LAG", SS_WINDOW_NEIGHBOUR, .min_args = 1, 3, SS_SQL_UNKNOWN},
    {"LEAD", SS_WINDOW_NEIGHBOUR, .min_args = 1, 3, SS_SQL_UNKNOWN},
    {"FIRST_VALUE", SS_WINDOW_NTH_VALUE, .min_args = 1, 1, SS_SQL_UNKNOWN},
    {"NTH_VALUE", SS_WINDOW_NTH_VALUE, .min_args = 2, 2, SS_SQL_UNKNOWN},
    {"LAST_VALUE", SS_WINDOW_LAST_VALUE, .min_args = 1, 1, SS_SQL_UNKNOWN},
};

static const analytic *find(ss_str name)
{
    for (size_t i = 0; i < SS_COUNT(analytics); i++)
        if (ss_str_is(name, analytics[i].name))
            return &analytics[i];
    return NULL;
}

bool sql_is_analytic(ss_str name)
{
    return find(name);
}

void sql_offer_analytics(ss_nearest *nearest)
{
    for (size_t i = 0; i < SS_COUNT(analytics); i++)
        ss_nearest_offer(nearest, ss_str_of(analytics[i].name));
}

/* One call, while it is bound. */
typedef struct {
    ss_query *query;
    sql_scope scope; /* of its arguments */
    const sql_node *node;
    sql_modifiers modifiers;
    ss_window_function *function;
    sql_expr *expr;
} call;

static const sql_node *bind_percentile(call *c)
{
    sql_sort_items order = c->modifiers.within_group;
    if (ss_str_is(c->node->name, "MEDIAN")) {
        c->function->metric.fraction = 0.5;
        return c->node->args.items[0];
    }
    if (order.count != 1)
        return ss_fail_at(c->query, c->node->at, "write PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY value)");
    const sql_expr *fraction =
        sql_convert(c->query, sql_bind(&c->scope, c->node->args.items[0]), SS_SQL_DOUBLE, "PERCENTILE_CONT");
    if (!fraction)
        return NULL;
    double given = fraction->value.number;
    if (fraction->kind != SQL_CONSTANT || (sql_is_null(fraction) && c->scope.binder->parameters) ||
        !(given >= 0 && given <= 1))
        return ss_fail_at(c->query, fraction->at, "PERCENTILE_CONT needs a constant from 0 to 1");
    c->function->metric.fraction = order.items[0].descending ? 1 - given : given;
    return order.items[0].value;
}

/* x FILTER (WHERE c) is CASE WHEN c THEN x END, since aggregates skip nulls. */
static const sql_expr *filtered(call *c, const sql_expr *argument)
{
    c->scope.clause = "FILTER";
    const sql_expr *condition = sql_bind_condition(&c->scope, c->modifiers.filter);
    if (!condition)
        return NULL;
    sql_expr *choice = sql_expr_new(c->query, SQL_CALL, argument->type, condition->at);
    choice->function = sql_find_function(c->query, SS_STR("CASE"));
    choice->args =
        SQL_ARGS(c->query, condition, argument, sql_constant(c->query, SS_NULL_VALUE, condition->at));
    return choice;
}

static bool bind_metric(call *c)
{
    ss_metric *metric = &c->function->metric;
    const sql_node *node = metric->kind == SS_PERCENTILE ? bind_percentile(c) : c->node->args.items[0];
    if (!node)
        return false;
    metric->distinct = c->modifiers.distinct || ss_str_starts(c->node->name, "APPROX");
    bool counts = metric->kind == SS_COUNT_VALUES, counts_all = counts && !metric->distinct;
    const sql_expr *argument = counts_all && node->kind == SQL_NODE_STAR && !node->path.count
                                   ? sql_constant(c->query, ss_int(1), node->at)
                                   : sql_bind(&c->scope, node);
    bool takes_any = counts || metric->kind == SS_MIN || metric->kind == SS_MAX;
    if (argument && !takes_any && !sql_is_numeric(argument->type))
        argument = sql_convert_to_number(c->query, argument, c->node->name.data);
    if (c->expr->type == SS_SQL_BOOLEAN)
        argument = sql_convert(c->query, argument, SS_SQL_BOOLEAN, c->node->name.data);
    if (argument && c->modifiers.filter)
        argument = filtered(c, argument);
    if (!argument)
        return false;
    if (counts_all && argument->kind == SQL_CONSTANT && !sql_is_null(argument))
        metric->kind = SS_COUNT_ROWS;
    else
        ss_push(&c->query->arena, &c->expr->args, argument);
    c->expr->type = c->expr->type ? c->expr->type : argument->type;
    return true;
}

static bool bind_positional(call *c)
{
    sql_nodes args = c->node->args;
    ss_window_function *function = c->function;
    const char *what = ss_sprintf(&c->query->arena, "the count of %s", c->node->name.data).data;
    function->count = 1;
    if (!args.count)
        return true;
    if (function->kind == SS_WINDOW_NTILE)
        return sql_bind_count(&c->scope, args.items[0], what, 1, &function->count);
    if (args.count > 1 && !sql_bind_count(&c->scope, args.items[1], what,
                                          function->kind == SS_WINDOW_NTH_VALUE, &function->count))
        return false;
    function->count = SS_MIN(function->count, SS_UNBOUNDED) * (ss_str_is(c->node->name, "LAG") ? -1 : 1);
    sql_nodes values = {(const sql_node *[]){args.items[0], args.items[args.count - 1]},
                        1 + (args.count == 3), 0};
    return sql_bind_all(&c->scope, values, &c->expr->args) &&
           sql_unify(c->query, &c->expr->args, c->node->name.data, c->expr);
}

/* A window may add to one that the WINDOW clause defines, among its first `visible`. */
static const sql_over *complete(const call *c, const sql_over *over, size_t visible)
{
    if (!over->base.len)
        return over;
    ss_check_stack(c->query);
    const sql_over *const *named = c->scope.select->windows.items;
    while (visible && !ss_str_equal_nocase(named[visible - 1]->name, over->base))
        visible--;
    ss_tick(c->query, c->scope.select->windows.count);
    if (!visible)
        return ss_fail_at(c->query, over->at, "unknown window \"%.*s\"", SS_BRIEF(over->base));
    const sql_over *base = complete(c, named[visible - 1], visible - 1);
    if (!base)
        return NULL;
    if (over->partition.count || (over->order.count && base->order.count) ||
        (over->has_frame && base->has_frame))
        return ss_fail_at(c->query, over->at, "a window can only add an order or a frame that \"%.*s\" lacks",
                          SS_BRIEF(over->base));
    sql_over *whole = ss_new(&c->query->arena, sql_over);
    *whole = over->has_frame ? *over : *base;
    whole->partition = base->partition;
    whole->order = over->order.count ? over->order : base->order;
    return whole;
}

static bool bind_window(call *c, sql_analysis *analysis)
{
    const sql_over *over = complete(c, c->modifiers.over, c->scope.select->windows.count);
    if (!over || !sql_bind_all(&c->scope, over->partition, &c->expr->args))
        return false;
    SS_EACH (item, over->order)
        if (!sql_bind_all(&c->scope, (sql_nodes){&item->value, 1, 0}, &c->expr->args))
            return false;
    analysis->over = over;
    ss_frame frame = over->has_frame ? over->frame : (ss_frame){-SS_UNBOUNDED, 0, true};
    const ss_metric *metric = &c->function->metric;
    if (metric->distinct && frame.start != -SS_UNBOUNDED)
        return ss_fail_at(c->query, over->at, "DISTINCT needs a frame that begins at UNBOUNDED PRECEDING");
    if (metric->kind == SS_PERCENTILE && !ss_frame_is_whole(&frame, over->order.count))
        return ss_fail_at(c->query, over->at, "%s needs the whole partition as its frame", analysis->name);
    c->function->frame = frame;
    return true;
}

static bool check_form(const call *c, const analytic *known)
{
    const sql_modifiers *modifiers = &c->modifiers;
    size_t count = c->node->args.count;
    bool is_metric = known->kind == SS_WINDOW_METRIC && !ss_str_is(c->node->name, "GROUPING");
    const char *fault = NULL;
    if (count < known->min_args || count > known->max_args)
        fault = ss_sprintf(&c->query->arena, "cannot take %zu argument%s", count, count == 1 ? "" : "s").data;
    else if (known->kind != SS_WINDOW_METRIC && !modifiers->over)
        fault = "needs OVER";
    else if (!is_metric && (modifiers->distinct || modifiers->filter))
        fault = "takes no DISTINCT or FILTER";
    else if (!is_metric && known->kind == SS_WINDOW_METRIC && modifiers->over)
        fault = "takes no OVER";
    else if (!ss_str_is(c->node->name, "PERCENTILE_CONT") && modifiers->within_group.count)
        fault = "takes no WITHIN GROUP";
    else if (known->metric == SS_PERCENTILE && modifiers->distinct)
        fault = "takes no DISTINCT";
    else if (modifiers->over ? !c->scope.allows_windows : !c->scope.allows_aggregates)
        fault = ss_sprintf(&c->query->arena, "cannot be used in %s", c->scope.clause).data;
    return !fault || ss_fail_at(c->query, c->node->at, "%s %s", known->name, fault);
}

const sql_expr *sql_bind_analytic(const sql_scope *scope, const sql_node *node)
{
    ss_query *query = scope->binder->query;
    const analytic *known = find(node->name);
    sql_analysis *analysis = ss_new(&query->arena, sql_analysis);
    call c = {query,
              *scope,
              node,
              node->modifiers ? *node->modifiers : (sql_modifiers){0},
              &analysis->function,
              sql_expr_new(query, SQL_AGGREGATE, known->type, node->at)};
    if (!check_form(&c, known))
        return NULL;
    *c.function =
        (ss_window_function){.kind = known->kind, .metric.kind = known->metric, .position = node->at};
    analysis->name = known->name;
    c.expr->analysis = analysis;
    c.scope.clause = ss_sprintf(&query->arena, "an argument of %s", known->name).data;
    c.scope.allows_windows = false;
    if (ss_str_is(node->name, "GROUPING")) {
        c.expr->kind = SQL_GROUPING;
        c.expr->analysis = NULL;
        return sql_bind_all(&c.scope, node->args, &c.expr->args) ? c.expr : NULL;
    }
    if (c.modifiers.over) {
        c.expr->kind = SQL_WINDOW;
    } else {
        c.scope.allows_aggregates = false;
        c.scope.group_keys = NULL;
    }
    if (!(known->kind == SS_WINDOW_METRIC ? bind_metric(&c) : bind_positional(&c)))
        return NULL;
    analysis->argument_count = c.expr->args.count;
    return !c.modifiers.over || bind_window(&c, analysis) ? c.expr : NULL;
}
