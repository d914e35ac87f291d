/* One SELECT, in the order in which it works: FROM, WHERE, GROUP BY, HAVING, windows, DISTINCT. */
#include "engine/sql/bind/bind.h"

static sql_scope in_clause(const sql_scope *scope, const char *clause, bool aggregates, bool windows)
{
    sql_scope inner = *scope;
    inner.clause = clause;
    inner.allows_aggregates = aggregates;
    inner.allows_windows = windows;
    return inner;
}

static bool bind_outputs(const sql_scope *scope, bool expands_stars, sql_outputs *outputs)
{
    ss_query *query = scope->binder->query;
    sql_scope inner = in_clause(scope, "SELECT", true, true);
    SS_EACH (item, scope->select->items) {
        const sql_node *node = item->value;
        if (node->kind == SQL_NODE_STAR) {
            if (expands_stars && !sql_expand_star(scope, node, outputs))
                return false;
        } else {
            bool has_own_name = !item->alias.len && node->kind == SQL_NODE_NAME;
            sql_output output = {has_own_name ? node->path.items[node->path.count - 1] : item->alias,
                                 sql_bind(&inner, node)};
            if (!output.value)
                return false;
            ss_push(&query->arena, outputs, output);
        }
        if (outputs->count > SS_MAX_COLUMNS)
            return ss_fail_at(query, node->at, "a query may have at most %d columns", SS_MAX_COLUMNS);
    }
    return true;
}

static bool has(ss_query *query, sql_exprs exprs, sql_expr_kind kind)
{
    SS_EACH (expr, exprs)
        if (sql_expr_has(query, *expr, kind))
            return true;
    return false;
}

static bool has_aggregate(ss_query *query, sql_exprs exprs)
{
    return has(query, exprs, SQL_AGGREGATE) || has(query, exprs, SQL_GROUPING);
}

static bool bind_groups(const sql_scope *scope, sql_key_sets *sets, sql_exprs *all_keys)
{
    ss_query *query = scope->binder->query;
    sql_scope inner = in_clause(scope, "GROUP BY", false, false);
    /* A key that is in several sets is bound once, so that a subquery in it equals itself. */
    sql_nodes bound = {0};
    SS_EACH (nodes, scope->select->groups) {
        sql_exprs set = {0};
        SS_EACH (node, *nodes) {
            size_t index = 0;
            while (index < bound.count && bound.items[index] != *node)
                index++;
            ss_tick(query, 1 + index / 32);
            if (index == bound.count) {
                const sql_expr *key = NULL;
                if (!sql_bind_ordinal(&inner, *node, scope->aliases, &key) ||
                    !(key = key ? key : sql_bind(&inner, *node)))
                    return false;
                if (has_aggregate(query, SQL_ARGS(query, key)) || sql_expr_has(query, key, SQL_WINDOW))
                    return ss_fail_at(query, (*node)->at,
                                      "GROUP BY cannot use an aggregate or a window function");
                ss_push(&query->arena, &bound, *node);
                ss_push(&query->arena, all_keys, key);
            }
            ss_push(&query->arena, &set, all_keys->items[index]);
        }
        ss_push(&query->arena, sets, set);
    }
    return true;
}

/* `exprs` are the outputs and the sort keys. */
static const sql_relation *group(ss_query *query, const sql_relation *input, sql_key_sets sets,
                                 const sql_expr *having, sql_exprs *exprs)
{
    if (having && sql_expr_has(query, having, SQL_WINDOW))
        return ss_fail_at(query, having->at, "HAVING cannot use a window function");
    if (!sets.count && !having && !has_aggregate(query, *exprs))
        return input;
    if (!sets.count)
        ss_push(&query->arena, &sets, (sql_exprs){0});
    if (having)
        ss_push(&query->arena, exprs, having);
    const sql_relation *groups =
        sql_group(query, input, sets, exprs, "must be in GROUP BY or inside an aggregate");
    return groups && having ? sql_where(query, groups, exprs->items[--exprs->count]) : groups;
}

static const sql_relation *distinct(ss_query *query, const sql_relation *input, size_t width,
                                    sql_exprs *exprs)
{
    sql_key_sets sets = {&(sql_exprs){exprs->items, width, 0}, 1, 0};
    return sql_group(query, input, sets, exprs, "must be selected for DISTINCT to be sorted by it");
}

static const sql_relation *bind_source(sql_scope *scope)
{
    ss_query *query = scope->binder->query;
    const sql_select *select = scope->select;
    const sql_relation *rows =
        select->from ? sql_bind_from(scope, select->from) : sql_relation_new(query, SQL_UNIT, NULL);
    sql_scope inner = in_clause(scope, "WHERE", false, false);
    return rows && select->where ? sql_where(query, rows, sql_bind_condition(&inner, select->where)) : rows;
}

bool sql_bind_select(const sql_scope *outer, const sql_query *syntax, bool expands_stars, sql_result *result)
{
    ss_query *query = outer->binder->query;
    const sql_select *select = &syntax->select;
    sql_scope scope = {.binder = outer->binder, .outer = outer, .select = select};
    sql_outputs outputs = {0};
    const sql_relation *relation = bind_source(&scope);
    if (!relation || !bind_outputs(&scope, expands_stars, &outputs))
        return false;
    sql_exprs exprs = {0}, keys = {0};
    SS_EACH (output, outputs)
        ss_push(&query->arena, &exprs, output->value);

    sql_key_sets sets = {0};
    scope.aliases = outputs;
    if (!bind_groups(&scope, &sets, &keys))
        return false;
    if (sets.count || select->having || has_aggregate(query, exprs))
        scope.group_keys = &keys;
    const sql_expr *having = NULL;
    sql_scope in_having = in_clause(&scope, "HAVING", true, false),
              in_order = in_clause(&scope, "ORDER BY", true, true);
    if ((select->having && !(having = sql_bind_condition(&in_having, select->having))) ||
        !sql_bind_order(&in_order, syntax->order, outputs, &exprs))
        return false;

    relation = sql_analyze(query, group(query, relation, sets, having, &exprs), &exprs);
    if (select->distinct)
        relation = distinct(query, relation, outputs.count, &exprs);
    if (!relation)
        return false;
    for (size_t i = 0; i < outputs.count; i++)
        outputs.items[i].value = exprs.items[i];
    *result = (sql_result){relation, outputs};
    sql_exprs order = {exprs.count ? exprs.items + outputs.count : NULL, syntax->order.count, 0};
    return sql_finish_query(outer, syntax, order, result);
}
