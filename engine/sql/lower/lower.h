/* Turns relations into a plan, from the top down: each step tells its input what it needs. */
#pragma once

#include "engine/sql/table.h"

typedef struct {
    ss_query *query;
    int64_t workers;          /* among which groups are shared out; 1 for none */
    ss_str worker_collection; /* empty for each table's own */
    size_t scans;
} sql_lowering;

typedef struct {
    sql_columns columns;
    sql_exprs conditions; /* that every row must meet */
    bool limited;         /* a LIMIT is above, with no grouping in between */
} sql_demand;

/* The plan may have further columns. NULL on failure, as with all of these. */
const ss_plan *sql_lower(sql_lowering *lowering, const sql_relation *relation, sql_demand demand);

/* Just these columns, in place of the demand's own. */
const ss_plan *sql_lower_exactly(sql_lowering *lowering, const sql_relation *input,
                                 sql_definitions definitions, sql_demand demand);

const ss_plan *sql_lower_union(sql_lowering *lowering, const sql_relation *united, sql_demand demand);
const ss_plan *sql_lower_join(sql_lowering *lowering, const sql_relation *join, sql_demand demand);
const ss_plan *sql_lower_scan(sql_lowering *lowering, const sql_table *table, sql_demand demand);

/* Each row is an array with a value for each column. */
const ss_plan *sql_plan_rows(ss_query *query, sql_columns columns, ss_values rows);

/* `columns`, and those that the conditions read. */
sql_columns sql_with_reads(ss_query *query, sql_columns columns, sql_exprs conditions);

/* NULL for no conditions. */
const ss_scalar *sql_all_of(ss_query *query, sql_exprs conditions);
const ss_plan *sql_plan_filter(ss_query *query, const ss_plan *input, sql_exprs conditions);

/* Writes conditions on one table in Lucene's syntax. */
typedef struct {
    ss_query *query;
    const sql_table *table;
    bool scores;
    size_t clauses; /* in the request so far */
} sql_query_writer;

/* Whether a query would find exactly the rows where it is true, and the shards can take that query. */
bool sql_can_write(const sql_query_writer *writer, const sql_expr *condition);

/* One clause for the documents where the condition is true, or those where it is false. Empty on failure. */
ss_str sql_write_condition(sql_query_writer *writer, const sql_expr *condition, bool truth);

/* Whether a shard can compare the field's values as the gateway does. */
bool sql_is_filterable(const ss_field *field);
