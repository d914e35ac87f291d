/* What any kind of query may have around it: WITH, ORDER BY and LIMIT. */
#include "engine/sql/bind/bind.h"

/* WITH can double the size of a statement with each line. */
enum { MAX_QUERIES = 10000, MAX_NAMED = 1000 };

bool sql_bind_ordinal(const sql_scope *scope, const sql_node *node, sql_outputs outputs,
                      const sql_expr **value)
{
    if (node->kind != SQL_NODE_LITERAL || node->value.type != SS_INT)
        return true;
    if (node->value.integer < 1 || (uint64_t)node->value.integer > outputs.count)
        return ss_fail_at(scope->binder->query, node->at, "a number in %s must be that of a column, 1 to %zu",
                          scope->clause, outputs.count);
    *value = outputs.items[node->value.integer - 1].value;
    return true;
}

bool sql_bind_order(const sql_scope *scope, sql_sort_items order, sql_outputs outputs, sql_exprs *values)
{
    ss_query *query = scope->binder->query;
    SS_EACH (item, order) {
        const sql_node *node = item->value;
        const sql_expr *value = NULL;
        if (node->kind == SQL_NODE_NAME && node->path.count == 1)
            value = sql_find_output(query, outputs, node->path.items[0], node->at);
        if (!sql_bind_ordinal(scope, node, outputs, &value) ||
            !(value = value ? value : sql_bind(scope, node)))
            return false;
        ss_push(&query->arena, values, value);
    }
    return true;
}

static const sql_relation *bind_limit(const sql_scope *scope, const sql_query *syntax,
                                      const sql_relation *input)
{
    sql_scope constants = {.binder = scope->binder, .clause = "LIMIT"};
    int64_t offset = 0, count = SS_NO_LIMIT;
    if ((syntax->limit && !sql_bind_count(&constants, syntax->limit, "LIMIT", 0, &count)) ||
        (syntax->offset && !sql_bind_count(&constants, syntax->offset, "OFFSET", 0, &offset)))
        return NULL;
    return offset || syntax->limit ? sql_limit(scope->binder->query, input, offset, count) : input;
}

bool sql_finish_query(const sql_scope *scope, const sql_query *syntax, sql_exprs order, sql_result *result)
{
    ss_query *query = scope->binder->query;
    sql_stage stage = {.query = query, .relation = result->relation};
    if (order.count) {
        sql_relation *sort = sql_relation_new(query, SQL_SORT, NULL);
        if (!sql_stage_order(&stage, syntax->order, order.items, &sort->order))
            return false;
        sort->input = sql_stage_finish(&stage);
        stage.relation = sort;
    }
    stage.relation = bind_limit(scope, syntax, stage.relation);
    SS_EACH (output, result->outputs)
        if (!(output->value = sql_read(query, sql_stage_column(&stage, output->value), output->value->at)))
            return false;
    result->relation = sql_stage_finish(&stage);
    return result->relation;
}

static bool bind_body(const sql_scope *scope, const sql_query *syntax, sql_result *result)
{
    bool bound = syntax->kind == SQL_QUERY_VALUES   ? sql_bind_values(scope, syntax, result)
                 : syntax->kind == SQL_QUERY_NESTED ? sql_bind_query(scope, syntax->operands.items[0], result)
                                                    : sql_bind_set_operation(scope, syntax, result);
    if (!bound)
        return false;
    sql_range range = {.outputs = result->outputs};
    sql_scope in_order = {
        .binder = scope->binder, .outer = scope, .range = &range, .clause = "this ORDER BY"};
    sql_exprs order = {0};
    return sql_bind_order(&in_order, syntax->order, result->outputs, &order) &&
           sql_finish_query(scope, syntax, order, result);
}

static bool bind(const sql_scope *scope, const sql_query *syntax, bool expands_stars, sql_result *result)
{
    sql_binder *binder = scope->binder;
    ss_check_stack(binder->query);
    if (++binder->queries > MAX_QUERIES)
        return ss_fail_at(binder->query, syntax->at,
                          "a statement may hold at most %d queries, counting each use of a WITH",
                          MAX_QUERIES);
    if (syntax->with.count > MAX_NAMED)
        return ss_fail_at(binder->query, syntax->with.items[MAX_NAMED].at, "WITH may name at most %d queries",
                          MAX_NAMED);
    SS_EACH (item, syntax->with) {
        for (const sql_with_item *earlier = syntax->with.items; earlier < item; earlier++)
            if (ss_str_equal(earlier->name, item->name))
                return ss_fail_at(binder->query, item->at, "WITH defines \"%.*s\" twice",
                                  SS_BRIEF(item->name));
        ss_tick(binder->query, syntax->with.count);
        sql_scope *named = ss_new(&binder->query->arena, sql_scope);
        *named = (sql_scope){.binder = binder, .outer = scope, .with = item};
        scope = named;
    }
    bool bound = syntax->kind == SQL_QUERY_SELECT ? sql_bind_select(scope, syntax, expands_stars, result)
                                                  : bind_body(scope, syntax, result);
    return bound && sql_check_size(binder->query, result->relation, syntax->at);
}

bool sql_bind_query(const sql_scope *outer, const sql_query *syntax, sql_result *result)
{
    return bind(outer, syntax, true, result);
}

bool sql_bind_existence(const sql_scope *outer, const sql_query *syntax, sql_result *result)
{
    const sql_select *select = &syntax->select;
    return bind(outer, syntax, select->distinct || select->groups.count || syntax->order.count, result);
}
