/*
 * What a statement means, as a tree. Unlike a plan, it does not yet say where a condition is tested or which
 * columns are carried: every relation but a union and an aggregate provides all columns of its inputs.
 */
#pragma once

#include "engine/sql/expr.h"

typedef enum {
    SQL_UNIT, /* one row without columns */
    SQL_SCAN,
    SQL_METADATA,
    SQL_PROJECT,
    SQL_FILTER,
    SQL_JOIN,
    SQL_GROUP,
    SQL_ANALYZE, /* window functions */
    SQL_UNNEST,
    SQL_SORT,
    SQL_LIMIT,
    SQL_UNION,
    SQL_DOMAIN, /* the distinct values that `columns` have on the left of the join with the same spool */
} sql_relation_kind;

typedef struct {
    const sql_column *column;
    const sql_expr *value;
} sql_definition;

typedef SS_LIST(sql_definition) sql_definitions;

/* An aggregate or a window function. The names in `function` are filled in when it is lowered. */
typedef struct {
    const sql_column *column;
    ss_window_function function;
    sql_columns args;
} sql_measure;

typedef SS_LIST(sql_measure) sql_measures;

typedef struct {
    const sql_column *column;
    bool descending;
    ss_nulls nulls;
} sql_sort_key;

typedef SS_LIST(sql_sort_key) sql_order;

typedef struct {
    const sql_relation *relation;
    sql_exprs values; /* one for each column of the union */
} sql_branch;

typedef SS_LIST(sql_branch) sql_branches;

/* Ties a join to the domains inside its right side. */
typedef struct {
    sql_columns columns;
    const ss_plan *replay; /* of the left side's rows, while the right side is lowered */
} sql_spool;

struct sql_relation {
    sql_relation_kind kind;
    const sql_relation *input, *right;
    /* A group's keys, a window's partition, what a projection hides, what is unnested; or else its own. */
    sql_columns columns;
    sql_table *table;
    bool lists_columns; /* metadata.COLUMNS, rather than metadata.TABLES */
    sql_definitions definitions;
    sql_exprs conditions;
    ss_join_type join;
    sql_spool *spool;
    sql_measures measures;
    bool may_be_empty; /* a group without keys need give no row for no input */
    sql_order order;
    int64_t offset, count;
    sql_branches branches;
};

sql_relation *sql_relation_new(ss_query *query, sql_relation_kind kind, const sql_relation *input);
sql_relation *sql_relation_copy(ss_query *query, const sql_relation *relation);

/* These give NULL if an input or a condition is NULL, so calls nest. */
const sql_relation *sql_project(ss_query *query, const sql_relation *input, sql_definitions definitions);
const sql_relation *sql_filter(ss_query *query, const sql_relation *input, sql_exprs conditions);
sql_relation *sql_join(ss_query *query, ss_join_type type, const sql_relation *left,
                       const sql_relation *right, sql_exprs conditions);
const sql_relation *sql_distinct(ss_query *query, const sql_relation *input, sql_columns keys);
const sql_relation *sql_limit(ss_query *query, const sql_relation *input, int64_t offset, int64_t count);

/* Adds the values of `expr` as a column of its own. */
const sql_relation *sql_define(ss_query *query, const sql_relation *input, const sql_expr *expr,
                               const sql_column **column);

/* One row for each distinct value in `array`, with that value as `item`. */
const sql_relation *sql_unnest(ss_query *query, const sql_relation *input, const sql_column *array,
                               const sql_column *item);
const sql_column *sql_item_column(ss_query *query, const sql_column *array);

/* Adds a column that counts the rows from 1, anew for each value of `partition`. */
const sql_relation *sql_number_rows(ss_query *query, const sql_relation *input, sql_columns partition,
                                    const sql_column **number);

/* NULL if the column is not among them. */
const sql_expr *sql_definition_of(ss_query *query, sql_definitions definitions, const sql_column *column);

/* Fails if it has too many steps, counting a shared one at each use. */
bool sql_check_size(ss_query *query, const sql_relation *relation, ss_position at);

bool sql_provides(ss_query *query, const sql_relation *relation, const sql_column *column);

/* Whether it provides every column that `expr` reads. */
bool sql_can_compute(ss_query *query, const sql_relation *relation, const sql_expr *expr);

/* Adds the columns that it reads from an enclosing query. */
void sql_add_outer_columns(ss_query *query, const sql_relation *relation, sql_columns *columns);
bool sql_is_correlated(ss_query *query, const sql_relation *relation);

/* a[i] IS NOT DISTINCT FROM b[i] for each i, or a[i] = b[i]. */
sql_exprs sql_matching(ss_query *query, sql_columns a, sql_columns b, bool nulls_match);
