/* How many rows a plan gives. A wrong guess costs time, never a result. */
#pragma once

#include "engine/plan/rules/tree.h"

/* Asks the shards of a large source, once for each search; a small one counts as matching whole. */
double ss_estimate_matches(ss_planner *planner, const ss_scan *scan);
double ss_estimate_rows(ss_planner *planner, const ss_plan *plan);

/* The rows of the largest source that the plan reads, without asking anybody. */
double ss_largest_source(ss_query *query, const ss_plan *plan);

/* The different values of some columns together; at most the rows. */
double ss_estimate_distinct(ss_planner *planner, const ss_plan *plan, const ss_names *columns);
