/* Joins: their order, which side tests a condition, and which equalities are the keys. */
#include "engine/sql/lower/lower.h"

#include "engine/plan/spool.h"

typedef SS_LIST(const sql_relation *) relations;

typedef struct {
    const sql_relation *relation;
    sql_demand demand;
    sql_columns keys;
} side;

/* If the condition is an equality between the two, the place of the left one's operand; else -1. */
static int left_operand(ss_query *query, const sql_expr *condition, const sql_relation *left,
                        const sql_relation *right)
{
    if (!sql_is_call(condition, "=") && !sql_is_call(condition, "IS NOT DISTINCT FROM"))
        return -1;
    for (int place = 0; place < 2; place++) {
        const sql_expr *a = condition->args.items[place], *b = condition->args.items[!place];
        if (a->kind != SQL_CONSTANT && b->kind != SQL_CONSTANT && sql_can_compute(query, right, b) &&
            sql_can_compute(query, left, a))
            return place;
    }
    return -1;
}

static void flatten(ss_query *query, const sql_relation *relation, relations *tables, sql_exprs *conditions)
{
    ss_check_stack(query);
    if (relation->kind != SQL_FILTER && (relation->kind != SQL_JOIN || relation->join != SS_JOIN_INNER)) {
        ss_push(&query->arena, tables, relation);
        return;
    }
    flatten(query, relation->input, tables, conditions);
    if (relation->right)
        flatten(query, relation->right, tables, conditions);
    SS_EACH (condition, relation->conditions)
        ss_push(&query->arena, conditions, *condition);
}

/* The first table that an equality ties to those joined so far, else the first that is left. */
static size_t first_tied(ss_query *query, const sql_relation *joined, const relations *tables,
                         sql_exprs conditions)
{
    for (size_t i = 0; tables->count > 1 && i < tables->count; i++)
        SS_EACH (condition, conditions)
            if (left_operand(query, *condition, joined, tables->items[i]) >= 0)
                return i;
    return 0;
}

static const sql_relation *take_next(ss_query *query, const sql_relation *joined, relations *tables,
                                     sql_exprs conditions)
{
    size_t chosen = first_tied(query, joined, tables, conditions);
    const sql_relation *next = tables->items[chosen];
    memmove(tables->items + chosen, tables->items + chosen + 1, (--tables->count - chosen) * sizeof next);
    return next;
}

/* Orders a run of inner joins so that no two tables are crossed needlessly. Its conditions join the demand's.
 */
static const sql_relation *reordered(ss_query *query, const sql_relation *join, sql_demand *demand)
{
    relations tables = {0};
    sql_exprs conditions = {0};
    flatten(query, join, &tables, &conditions);
    SS_EACH (condition, demand->conditions)
        ss_push(&query->arena, &conditions, *condition);
    demand->conditions = conditions;
    const sql_relation *joined = take_next(query, NULL, &tables, (sql_exprs){0});
    while (tables.count)
        joined = sql_join(query, SS_JOIN_INNER, joined, take_next(query, joined, &tables, conditions),
                          (sql_exprs){0});
    return joined;
}

/* Whether the expression is null for each row that an outer join makes up for this side. */
static bool is_null_without(ss_query *query, const sql_expr *expr, const sql_relation *side_rows)
{
    if (expr->column)
        return sql_provides(query, side_rows, expr->column);
    ss_check_stack(query);
    return expr->kind == SQL_CALL &&
           ss_str_among(ss_str_of(expr->function->doc.name), "= < <= > >= IN BETWEEN LIKE NOT") &&
           is_null_without(query, expr->args.items[0], side_rows);
}

/* A left join is an inner one if a condition above it drops all its unmatched rows. */
static const sql_relation *simplified(ss_query *query, const sql_relation *join, sql_exprs conditions)
{
    SS_EACH (condition, conditions)
        if (join->join == SS_JOIN_LEFT && !join->spool && is_null_without(query, *condition, join->right))
            return sql_join(query, SS_JOIN_INNER, join->input, join->right, join->conditions);
    return join;
}

static void add_key(ss_query *query, side *s, const sql_expr *value, bool nulls_match)
{
    if (nulls_match)
        value = sql_typed_call(query, "AS A KEY", SQL_ARGS(query, value), value->type, value->at);
    const sql_column *key = value->column;
    if (!key)
        s->relation = sql_define(query, s->relation, value, &key);
    if (value->many) {
        const sql_column *array = key;
        key = sql_item_column(query, array);
        s->relation = sql_unnest(query, s->relation, array, key);
    }
    ss_push(&query->arena, &s->keys, key);
    sql_columns_add(query, &s->demand.columns, key);
}

/* A multi-valued key gives a row for each value, which will not do on a side whose rows must come once. */
static bool use_as_key(ss_query *query, ss_join_type type, const sql_expr *condition, side *left, side *right)
{
    int place = left_operand(query, condition, left->relation, right->relation);
    if (place < 0)
        return false;
    const sql_expr *a = condition->args.items[place], *b = condition->args.items[!place];
    bool nulls_match = !sql_is_call(condition, "=");
    if (!nulls_match && (a->many ? b->many || type != SS_JOIN_INNER : b->many && type == SS_JOIN_FULL))
        return false;
    add_key(query, left, a, nulls_match);
    add_key(query, right, b, nulls_match);
    return true;
}

static bool give_to(ss_query *query, side *s, const sql_expr *condition)
{
    bool can = sql_can_compute(query, s->relation, condition);
    if (can)
        ss_push(&query->arena, &s->demand.conditions, condition);
    return can;
}

static const ss_plan *plan_sides(sql_lowering *lowering, const sql_relation *join, const side *left,
                                 const side *right, const ss_join *how)
{
    ss_query *query = lowering->query;
    const ss_plan *left_plan = sql_lower(lowering, left->relation, left->demand), *kept = left_plan;
    if (left_plan && join->spool)
        left_plan = join->spool->replay = ss_plan_replay(query);
    const ss_plan *plan =
        ss_plan_hash_join(query, left_plan, sql_lower(lowering, right->relation, right->demand), how);
    return plan && join->spool ? ss_plan_spool(query, kept, left_plan, plan) : plan;
}

const ss_plan *sql_lower_join(sql_lowering *lowering, const sql_relation *join, sql_demand demand)
{
    ss_query *query = lowering->query;
    join = simplified(query, join, demand.conditions);
    if (join->join == SS_JOIN_INNER)
        join = reordered(query, join, &demand);
    ss_join_type type = join->join;
    side left = {join->input, {.limited = demand.limited}, {0}}, right = {join->right, left.demand, {0}};
    if (join->spool)
        left.demand.columns = ss_list_copy(join->spool->columns);
    sql_exprs on = ss_list_copy(join->conditions), above = {0}, residual = {0};
    sql_exprs *unplaced = type == SS_JOIN_INNER ? &on : &above;
    SS_EACH (condition, demand.conditions)
        if (type == SS_JOIN_FULL || !give_to(query, &left, *condition))
            ss_push(&query->arena, unplaced, *condition);
    SS_EACH (condition, on)
        if ((type == SS_JOIN_FULL || !give_to(query, &right, *condition)) &&
            !use_as_key(query, type, *condition, &left, &right))
            ss_push(&query->arena, &residual, *condition);
    sql_columns columns = sql_with_reads(query, sql_with_reads(query, demand.columns, above), residual);
    SS_EACH (column, columns)
        sql_columns_add(
            query, &(sql_provides(query, left.relation, *column) ? &left : &right)->demand.columns, *column);
    ss_join how = {type, sql_names_of(query, left.keys), sql_names_of(query, right.keys),
                   .condition = sql_all_of(query, residual)};
    return sql_plan_filter(query, plan_sides(lowering, join, &left, &right, &how), above);
}
