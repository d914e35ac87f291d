/* Grouping dates or numbers into adjacent ranges, in a form that the planner can hand to the shards. */
#pragma once

#include "engine/plan/plan.h"

/*
 * The start of the range that a column's value is in, or null if it is in none. `bounds` ascend, and each
 * range holds its start but not its end. A list gives a list.
 */
const ss_scalar *ss_scalar_range(ss_query *query, const ss_name *column, ss_values bounds);

/* The same, but a value that is in no range stays as it is. */
const ss_scalar *ss_scalar_rounded(ss_query *query, const ss_name *column, ss_values bounds);

/* Whether `scalar` is one of the two. Its first argument is the column. */
bool ss_scalar_is_range(const ss_scalar *scalar, ss_values *bounds, bool *keeps_outsiders);
