/*
 * Runs a correlated subquery once, for all outer rows together (Neumann and Kemper, "Unnesting Arbitrary
 * Queries", 2015). The distinct values of the outer columns, the domain, are joined in where the subquery
 * reads them, every step above works for each value apart, and the result is joined back on those columns:
 *
 *     (SELECT MAX(x) FROM b WHERE b.k < a.k)  ->  SELECT d.k, MAX(x) FROM b, domain d WHERE b.k < d.k GROUP
 * BY d.k
 *
 * Where an equality gives each outer column its value, as b.k = a.k would, no domain is needed.
 */
#include "engine/sql/bind/bind.h"

typedef struct {
    ss_query *query;
    sql_columns outer;
    sql_spool *spool; /* once a domain is used */
} correlation;

/* The rows that `relation` has for each value of the outer columns, which it now provides itself. */
static const sql_relation *spread(correlation *c, const sql_relation *relation);

static const sql_relation *domain(correlation *c)
{
    sql_relation *values = sql_relation_new(c->query, SQL_DOMAIN, NULL);
    c->spool = c->spool ? c->spool : ss_new(&c->query->arena, sql_spool);
    values->spool = c->spool;
    values->columns = c->spool->columns = c->outer;
    return values;
}

/* Replaces the outer columns with `copies`, so that another side of a join can have the originals. */
static const sql_relation *renamed(const correlation *c, const sql_relation *input, sql_columns *copies)
{
    sql_relation *project = sql_relation_new(c->query, SQL_PROJECT, input);
    project->columns = c->outer;
    *copies = (sql_columns){0};
    SS_EACH (column, c->outer) {
        const sql_expr *value = sql_read(c->query, *column, SS_NOWHERE);
        ss_push(&c->query->arena, copies, sql_column_for(c->query, value));
        ss_push(&c->query->arena, &project->definitions,
                (sql_definition){copies->items[copies->count - 1], value});
    }
    return project;
}

static sql_relation *join_by_value(const correlation *c, ss_join_type type, const sql_relation *left,
                                   const sql_relation *right, sql_exprs conditions, sql_columns *copies)
{
    right = renamed(c, right, copies);
    /* Without a domain, the right side has no row for a null. */
    sql_exprs all = sql_matching(c->query, c->outer, *copies, c->spool != NULL);
    SS_EACH (condition, conditions)
        ss_push(&c->query->arena, &all, *condition);
    return sql_join(c->query, type, left, right, all);
}

/* The place among the conditions of `column = value`, where `input` can compute the value; or -1. */
static ptrdiff_t find_equality(ss_query *query, sql_exprs conditions, const sql_relation *input,
                               const sql_column *column, const sql_expr **value)
{
    SS_EACH (condition, conditions) {
        for (size_t side = 0; sql_is_call(*condition, "=") && side < 2; side++) {
            *value = (*condition)->args.items[!side];
            if ((*condition)->args.items[side]->column == column && !column->many && !(*value)->many &&
                (*value)->type == column->type && sql_can_compute(query, input, *value))
                return condition - conditions.items;
        }
        ss_tick(query, 1);
    }
    return -1;
}

/* NULL unless the conditions give every outer column a value. */
static const sql_relation *substitute(const correlation *c, const sql_relation *filter)
{
    ss_query *query = c->query;
    sql_exprs conditions = sql_exprs_of(query, filter->conditions.items, filter->conditions.count);
    sql_definitions values = {0};
    SS_EACH (column, c->outer) {
        const sql_expr *value;
        ptrdiff_t place = find_equality(query, conditions, filter->input, *column, &value);
        if (place < 0)
            return NULL;
        ss_push(&query->arena, &values, (sql_definition){*column, value});
        conditions.items[place] =
            sql_not(query, sql_predicate(query, "IS NULL", SQL_ARGS(query, value), value->at));
    }
    return sql_filter(query, sql_project(query, filter->input, values), conditions);
}

static const sql_relation *spread_join(correlation *c, sql_relation *join)
{
    ss_query *query = c->query;
    bool right_depends = sql_is_correlated(query, join->right);
    if (join->join != SS_JOIN_FULL && !right_depends) {
        join->input = spread(c, join->input);
        return join;
    }
    if (join->join == SS_JOIN_INNER && !sql_is_correlated(query, join->input)) {
        join->right = spread(c, join->right);
        return join;
    }
    sql_columns copies;
    const sql_relation *left = spread(c, join->input), *right = spread(c, join->right);
    const sql_relation *joined = join_by_value(c, join->join, left, right, join->conditions, &copies);
    sql_definitions either = {0};
    for (size_t i = 0; join->join == SS_JOIN_FULL && i < copies.count; i++) {
        sql_exprs both = SQL_ARGS(query, sql_read(query, c->outer.items[i], SS_NOWHERE),
                                  sql_read(query, copies.items[i], SS_NOWHERE));
        ss_push(&query->arena, &either,
                (sql_definition){c->outer.items[i], sql_call(query, "COALESCE", both, SS_NOWHERE)});
    }
    return sql_project(query, joined, either);
}

static void add_outer_columns(const correlation *c, sql_columns *columns)
{
    *columns = ss_list_copy(*columns);
    SS_EACH (column, c->outer)
        ss_push(&c->query->arena, columns, *column);
}

/* Without keys, there is a row also for a value that has no input. */
static const sql_relation *spread_group(correlation *c, sql_relation *group)
{
    bool always_has_a_row = !group->columns.count && !group->may_be_empty;
    group->input = spread(c, group->input);
    add_outer_columns(c, &group->columns);
    if (!always_has_a_row)
        return group;
    sql_columns copies;
    const sql_relation *values = domain(c);
    return sql_count_nothing(c->query, join_by_value(c, SS_JOIN_LEFT, values, group, (sql_exprs){0}, &copies),
                             group);
}

static const sql_relation *spread_limit(correlation *c, const sql_relation *limit)
{
    ss_query *query = c->query;
    const sql_column *number;
    const sql_relation *numbered = sql_number_rows(query, spread(c, limit->input), c->outer, &number);
    int64_t first = SS_MIN(limit->offset, SS_UNBOUNDED) + 1;
    int64_t count = limit->count == SS_NO_LIMIT ? SS_UNBOUNDED : SS_MIN(limit->count, SS_UNBOUNDED);
    sql_exprs range =
        SQL_ARGS(query, sql_read(query, number, SS_NOWHERE), sql_constant(query, ss_int(first), SS_NOWHERE),
                 sql_constant(query, ss_int(first + count - 1), SS_NOWHERE));
    return sql_filter(query, numbered, SQL_ARGS(query, sql_predicate(query, "BETWEEN", range, SS_NOWHERE)));
}

static const sql_relation *spread_union(correlation *c, sql_relation *united)
{
    sql_branches branches = {0};
    SS_EACH (branch, united->branches) {
        sql_branch each = {spread(c, branch->relation), ss_list_copy(branch->values)};
        SS_EACH (column, c->outer)
            ss_push(&c->query->arena, &each.values, sql_read(c->query, *column, SS_NOWHERE));
        ss_push(&c->query->arena, &branches, each);
    }
    united->branches = branches;
    add_outer_columns(c, &united->columns);
    return united;
}

static const sql_relation *spread(correlation *c, const sql_relation *relation)
{
    ss_query *query = c->query;
    ss_check_stack(query);
    if (!sql_is_correlated(query, relation))
        return sql_join(query, SS_JOIN_INNER, relation, domain(c), (sql_exprs){0});
    if (relation->kind == SQL_FILTER && !sql_is_correlated(query, relation->input)) {
        const sql_relation *substituted = substitute(c, relation);
        if (substituted)
            return substituted;
    }
    sql_relation *copy = sql_relation_copy(query, relation);
    switch (relation->kind) {
    case SQL_JOIN:
        return spread_join(c, copy);
    case SQL_GROUP:
        return spread_group(c, copy);
    case SQL_LIMIT:
        return spread_limit(c, relation);
    case SQL_UNION:
        return spread_union(c, copy);
    default:
        if (relation->kind == SQL_ANALYZE)
            add_outer_columns(c, &copy->columns);
        copy->input = spread(c, relation->input);
        return copy;
    }
}

const sql_relation *sql_apply(ss_query *query, ss_join_type type, const sql_relation *left,
                              const sql_relation *right, sql_exprs conditions)
{
    correlation c = {.query = query};
    if (!left || !right)
        return NULL;
    sql_add_outer_columns(query, right, &c.outer);
    if (!c.outer.count)
        return sql_join(query, type, left, right, conditions);
    sql_columns copies;
    right = spread(&c, right);
    sql_relation *join = join_by_value(&c, type, left, right, conditions, &copies);
    if (join)
        join->spool = c.spool;
    return join;
}
