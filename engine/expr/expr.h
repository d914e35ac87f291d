/* The front end for streaming expressions. */
#pragma once

#include "engine/plan/plan.h"

/* Of a request's own expression. */
bool ss_expr_statement(ss_query *query, ss_str text, ss_statement *statement);

/* Of an expression that turns up inside a query; `outermost` if its rows are the answer. NULL on failure. */
const ss_plan *ss_expr_plan(ss_query *query, ss_str text, bool outermost);
