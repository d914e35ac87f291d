/* Dates that are only looked at by the day, month or year are rounded to that, so that they form few groups.
 */
#pragma once

#include "engine/plan/rules/tree.h"

/*
 * `rows`, which has the columns of `scan`, as the input of `aggregation`; `reader` is the node that then
 * reads the groups. Exact because what `reader` computes is the same for any date of the same period.
 */
const ss_plan *ss_coarsen_dates(ss_planner *planner, const ss_plan *rows, const ss_scan *scan,
                                const ss_plan *reader, const ss_aggregation *aggregation);
