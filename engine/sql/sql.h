/*
 * The front end for SQL. A statement passes three stages:
 *
 *     parse/   text to a syntax tree
 *     bind/    names and types: the tree becomes relations (relation.h), and subqueries become joins
 *     lower/   relations to a plan: conditions sink towards the scans, and unused columns go
 */
#pragma once

#include "engine/plan/plan.h"

/* The schema that collections are said to be in. */
#define SS_SQL_SCHEMA "solr"

typedef enum {
    SS_SQL_UNKNOWN, /* of NULL, and of a parameter that nothing tells more about */
    SS_SQL_BOOLEAN,
    SS_SQL_BIGINT,
    SS_SQL_DOUBLE,
    SS_SQL_DATE,
    SS_SQL_TIMESTAMP,
    SS_SQL_VARCHAR,
} ss_sql_type;

const char *ss_sql_type_name(ss_sql_type type);

/* As in java.sql.Types. */
int ss_sql_jdbc_type(ss_sql_type type);

typedef struct {
    const ss_name *name; /* its key in each row, and its label */
    ss_sql_type type;
    bool many;    /* an array of that type */
    ss_str table; /* these two are empty unless it is a plain field */
    ss_str field;
} ss_sql_result;

typedef struct {
    SS_LIST(ss_sql_result) columns;
    SS_LIST(ss_sql_type) parameters; /* what each ? is expected to be */
} ss_sql_signature;

/* Of a request's own statement. */
bool ss_sql_statement(ss_query *query, ss_str text, ss_statement *statement);

/* Of a statement inside an expression. NULL on failure. */
const ss_plan *ss_sql_plan(ss_query *query, ss_str text);

/* With one value for each ?, which is never search syntax. The values must outlive the plan. */
const ss_plan *ss_sql_plan_with(ss_query *query, ss_str text, const ss_values *parameters,
                                ss_sql_signature *signature);

/* Checks a statement whose parameters have no values yet. */
bool ss_sql_describe(ss_query *query, ss_str text, ss_sql_signature *signature);
