/*
 * GROUP BY and DISTINCT. Several sets of keys become a union, in which the keys that a set lacks are null:
 *
 *     GROUP BY ROLLUP(a)  ->  SELECT a, ... GROUP BY a UNION ALL SELECT NULL, ...
 */
#include "engine/sql/bind/bind.h"

typedef struct {
    const sql_expr *expr;
    const sql_column *column;
    const sql_column *array; /* of a multi-valued key: what `column` has the items of */
} group_key;

typedef struct {
    ss_query *query;
    const sql_relation *input;
    sql_stage stage; /* computes keys and arguments */
    SS_LIST(group_key) keys;
    sql_columns key_columns;
    sql_measures measures;
    sql_definitions aggregates; /* the calls that have a column */
    sql_definitions groupings;
    const char *complaint;
} grouper;

static const group_key *find_key(const grouper *g, const sql_expr *expr)
{
    SS_EACH (key, g->keys)
        if (sql_expr_equal(g->query, key->expr, expr))
            return key;
    return NULL;
}

static bool add_key(grouper *g, const sql_expr *expr)
{
    if (find_key(g, expr))
        return true;
    group_key key = {expr, sql_stage_column(&g->stage, expr), NULL};
    if (!key.column)
        return false;
    if (key.column->many) {
        key.array = key.column;
        key.column = sql_item_column(g->query, key.array);
    }
    ss_push(&g->query->arena, &g->keys, key);
    ss_push(&g->query->arena, &g->key_columns, key.column);
    return true;
}

/* Standard SQL gives such a call to the enclosing query. */
static bool reads_only_outer_columns(const grouper *g, const sql_expr *call)
{
    sql_columns reads = {0};
    sql_add_reads(g->query, call, &reads);
    SS_EACH (column, reads)
        if (sql_provides(g->query, g->input, *column))
            return false;
    return reads.count && !sql_expr_has(g->query, call, SQL_SUBQUERY);
}

static const sql_column *aggregate_column(grouper *g, const sql_expr *call)
{
    ss_query *query = g->query;
    SS_EACH (known, g->aggregates)
        if (sql_expr_equal(query, known->value, call))
            return known->column;
    if (reads_only_outer_columns(g, call))
        return ss_fail_at(query, call->at, "an aggregate must read a column of its own query");
    sql_measure measure = {.column = sql_column_for(query, call), .function = call->analysis->function};
    if (!sql_stage_columns(&g->stage, call->args.items, call->args.count, &measure.args))
        return NULL;
    ss_push(&query->arena, &g->measures, measure);
    ss_push(&query->arena, &g->aggregates, (sql_definition){measure.column, call});
    return measure.column;
}

static const sql_column *grouping_column(grouper *g, const sql_expr *call)
{
    SS_EACH (arg, call->args)
        if (!find_key(g, *arg))
            return ss_fail_at(g->query, (*arg)->at, "an argument of GROUPING must be in GROUP BY");
    const sql_column *column = sql_column_for(g->query, call);
    ss_push(&g->query->arena, &g->groupings, (sql_definition){column, call});
    return column;
}

static bool check_usable(const grouper *g, const sql_column *column, ss_position at)
{
    if (sql_columns_contain(g->query, &g->key_columns, sql_subject(column)) ||
        !sql_provides(g->query, g->input, column))
        return true;
    return ss_fail_at(g->query, at, "the column \"%.*s\" %s", SS_BRIEF(sql_subject(column)->name->text),
                      g->complaint);
}

static const sql_expr *regroup(void *context, const sql_expr *expr)
{
    grouper *g = context;
    ss_query *query = g->query;
    const group_key *key = find_key(g, expr);
    if (key)
        return sql_read(query, key->column, expr->at);
    if (expr->kind == SQL_AGGREGATE || expr->kind == SQL_GROUPING)
        return sql_read(query, (expr->kind == SQL_AGGREGATE ? aggregate_column : grouping_column)(g, expr),
                        expr->at);
    sql_columns reads = {0};
    if (expr->kind == SQL_SUBQUERY)
        sql_add_outer_columns(query, expr->subquery->relation, &reads);
    if (expr->kind == SQL_COLUMN) {
        key = expr->column->search ? find_key(g, expr->column->search->args.items[0]) : NULL;
        if (key && key->array)
            return ss_fail_at(query, expr->at, "a multi-valued key can only be searched in WHERE");
        ss_push(&query->arena, &reads, expr->column);
    }
    SS_EACH (column, reads)
        if (!check_usable(g, *column, expr->at))
            return NULL;
    return sql_rewrite_args(query, expr, regroup, g);
}

static const sql_relation *group_by(const grouper *g, sql_exprs set)
{
    sql_relation *group = sql_relation_new(g->query, SQL_GROUP, g->stage.relation);
    group->measures = g->measures;
    SS_EACH (expr, set) {
        const group_key *key = find_key(g, *expr);
        if (key->array && !sql_columns_contain(g->query, &group->columns, key->column))
            group->input = sql_unnest(g->query, group->input, key->array, key->column);
        sql_columns_add(g->query, &group->columns, key->column);
    }
    return group;
}

/* A bit for each argument, the first highest: 1 if this set lacks it. */
static const sql_expr *grouping_value(const grouper *g, const sql_relation *group, const sql_expr *call)
{
    int64_t bits = 0;
    SS_EACH (arg, call->args)
        bits = 2 * bits + !sql_columns_contain(g->query, &group->columns, find_key(g, *arg)->column);
    return sql_constant(g->query, ss_int(bits), call->at);
}

static const sql_relation *group_by_each(const grouper *g, sql_key_sets sets)
{
    ss_query *query = g->query;
    sql_relation *all = sql_relation_new(query, SQL_UNION, NULL);
    all->columns = ss_list_copy(g->key_columns);
    SS_EACH (measure, g->measures)
        ss_push(&query->arena, &all->columns, measure->column);
    SS_EACH (grouping, g->groupings)
        ss_push(&query->arena, &all->columns, grouping->column);
    SS_EACH (set, sets) {
        sql_branch branch = {group_by(g, *set), {0}};
        SS_EACH (column, all->columns) {
            const sql_expr *call = sql_definition_of(query, g->groupings, *column);
            ss_push(&query->arena, &branch.values,
                    call ? grouping_value(g, branch.relation, call)
                    : sql_provides(query, branch.relation, *column)
                        ? sql_read(query, *column, SS_NOWHERE)
                        : sql_constant(query, SS_NULL_VALUE, SS_NOWHERE));
        }
        ss_push(&query->arena, &all->branches, branch);
    }
    return all;
}

const sql_relation *sql_group(ss_query *query, const sql_relation *input, sql_key_sets sets, sql_exprs *exprs,
                              const char *complaint)
{
    grouper g = {.query = query, .input = input, .stage = {query, input}, .complaint = complaint};
    if (!input)
        return NULL;
    SS_EACH (set, sets)
        SS_EACH (key, *set)
            if (!add_key(&g, *key))
                return NULL;
    if (!sql_rewrite_all(query, exprs, regroup, &g) || !sql_stage_finish(&g.stage))
        return NULL;
    return sets.count == 1 && !g.groupings.count ? group_by(&g, sets.items[0]) : group_by_each(&g, sets);
}
