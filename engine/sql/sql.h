/* The front end for SQL. */
#pragma once

#include "engine/plan/plan.h"

/* Of a request's own statement. */
bool ss_sql_statement(ss_query *query, ss_str text, ss_statement *statement);

/* Of a statement inside an expression. NULL on failure. */
const ss_plan *ss_sql_plan(ss_query *query, ss_str text);
