/* The nodes behind let(), tuple(), get() and their kin. */
#pragma once

#include "engine/plan/plan.h"

/*
 * Binds each variable in turn, then passes on the rows of `body`. An assignment without a value gets all the
 * rows of the next of `streams`, as a table.
 */
ss_plan *ss_plan_let(ss_query *query, ss_outputs assignments, ss_plans streams, const ss_plan *body);

/* One row, computed from variables alone. `spread` is about a row that has a single value. */
ss_plan *ss_plan_tuple(ss_query *query, ss_outputs outputs, ss_spread spread);
