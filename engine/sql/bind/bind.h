/* What the files of the binder share. Functions give NULL or false on failure. */
#pragma once

#include "engine/sql/table.h"

typedef struct {
    ss_query *query;
    const ss_values *parameters; /* NULL while they have no values */
    ss_sql_type *parameter_types;
    size_t queries;    /* bound so far; one under WITH counts at each use */
    size_t subqueries; /* those of them that stand in expressions */
} sql_binder;

typedef struct {
    ss_str name; /* empty for an expression without an alias */
    const sql_expr *value;
} sql_output;

typedef SS_LIST(sql_output) sql_outputs;

/* A whole query. Each of its outputs reads a column of the relation. */
typedef struct {
    const sql_relation *relation;
    sql_outputs outputs;
} sql_result;

/* The names that a part of FROM brings: a table's, a subquery's, or those of both sides of a join. */
typedef struct sql_range {
    ss_str name;
    sql_table *table;
    sql_outputs outputs; /* of a join: its USING columns, which hide those of the sides */
    const struct sql_range *left, *right;
} sql_range;

typedef struct sql_scope sql_scope;

struct sql_scope {
    sql_binder *binder;
    const sql_scope *outer;
    const sql_with_item *with; /* a scope holds either this or the rest */
    const sql_range *range;
    const sql_select *select;
    const char *clause; /* for errors */
    bool allows_aggregates, allows_windows;
    sql_outputs aliases;
    /* If set, an alias hides a column that is not among these, since such a column could not be used. */
    const sql_exprs *group_keys;
};

/* ---- Queries ---- */

bool sql_bind_query(const sql_scope *outer, const sql_query *query, sql_result *result);

/* `query` is the SELECT with its ORDER BY and LIMIT. For EXISTS, which reads no column, * brings none. */
bool sql_bind_select(const sql_scope *outer, const sql_query *query, bool expands_stars, sql_result *result);
bool sql_bind_existence(const sql_scope *outer, const sql_query *query, sql_result *result);

/* Sets the scope's range. */
const sql_relation *sql_bind_from(sql_scope *scope, const sql_from *from);

bool sql_bind_set_operation(const sql_scope *scope, const sql_query *query, sql_result *result);
bool sql_bind_values(const sql_scope *scope, const sql_query *query, sql_result *result);

/* Adds the value of each item of ORDER BY: an output by its number or name, or else any expression. */
bool sql_bind_order(const sql_scope *scope, sql_sort_items order, sql_outputs outputs, sql_exprs *values);

/* Sorts by those values, applies LIMIT and OFFSET, and then computes the outputs. */
bool sql_finish_query(const sql_scope *scope, const sql_query *query, sql_exprs order, sql_result *result);

/* The output that `ORDER BY 2` means, if the node is such a number. */
bool sql_bind_ordinal(const sql_scope *scope, const sql_node *node, sql_outputs outputs,
                      const sql_expr **value);

/* ---- Names ---- */

const sql_expr *sql_resolve(const sql_scope *scope, const sql_node *node);

/* In one range alone. NULL if it is not there, and on failure. */
const sql_expr *sql_find_in_range(ss_query *query, const sql_range *range, ss_str name, ss_position at);
const sql_expr *sql_find_output(ss_query *query, sql_outputs outputs, ss_str name, ss_position at);

const sql_range *sql_find_range(const sql_range *range, ss_str name);
bool sql_add_range_outputs(ss_query *query, const sql_range *range, ss_position at, sql_outputs *outputs);
bool sql_expand_star(const sql_scope *scope, const sql_node *star, sql_outputs *outputs);

/* Its name, or else EXPR$ and its number. */
ss_str sql_output_name(ss_query *query, sql_outputs outputs, size_t index);

/* ---- Expressions ---- */

const sql_expr *sql_bind(const sql_scope *scope, const sql_node *node);
bool sql_bind_all(const sql_scope *scope, sql_nodes nodes, sql_exprs *exprs);
const sql_expr *sql_bind_condition(const sql_scope *scope, const sql_node *node);

/* A constant whole number that is at least `least`. `what` is for errors. */
bool sql_bind_count(const sql_scope *scope, const sql_node *node, const char *what, int64_t least,
                    int64_t *count);

/* Aggregates and window functions. */
bool sql_is_analytic(ss_str name);
void sql_offer_analytics(ss_nearest *nearest);
const sql_expr *sql_bind_analytic(const sql_scope *scope, const sql_node *node);
const sql_expr *sql_bind_subquery(const sql_scope *scope, const sql_node *node);

/* ---- From expressions to relations ---- */

/* A relation that grows as columns are asked of it. */
typedef struct {
    ss_query *query;
    const sql_relation *relation;
    sql_definitions known;   /* every expression that has been given a column */
    sql_definitions pending; /* those that `relation` does not yet compute */
} sql_stage;

/* The column that holds `expr` once the stage is finished. */
const sql_column *sql_stage_column(sql_stage *stage, const sql_expr *expr);
bool sql_stage_columns(sql_stage *stage, const sql_expr *const *exprs, size_t count, sql_columns *columns);
bool sql_stage_order(sql_stage *stage, sql_sort_items items, const sql_expr *const *values, sql_order *order);
const sql_relation *sql_stage_finish(sql_stage *stage);

/* Joins the subqueries in `expr` to the stage's relation, and reads their results from there. */
const sql_expr *sql_attach_subqueries(sql_stage *stage, const sql_expr *expr);

/* The rows that meet a condition, which may hold subqueries. */
const sql_relation *sql_where(ss_query *query, const sql_relation *input, const sql_expr *condition);

/* Joins each row of `left` with the rows that `right` has for it, as `right` may read its columns. */
const sql_relation *sql_apply(ss_query *query, ss_join_type type, const sql_relation *left,
                              const sql_relation *right, sql_exprs conditions);

/* Above an outer join that may find no row of `group`, makes its counts 0 rather than null. */
const sql_relation *sql_count_nothing(ss_query *query, const sql_relation *joined, const sql_relation *group);

typedef SS_LIST(sql_exprs) sql_key_sets;

/*
 * Groups once for each set of keys, and rewrites `exprs` to read the groups. `complaint` follows the name of
 * a column that is used although it is no key.
 */
const sql_relation *sql_group(ss_query *query, const sql_relation *input, sql_key_sets sets, sql_exprs *exprs,
                              const char *complaint);

/* Computes the window functions in `exprs`, and rewrites those to read the results. */
const sql_relation *sql_analyze(ss_query *query, const sql_relation *input, sql_exprs *exprs);
