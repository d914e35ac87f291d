/* Nodes that rely on the order of their inputs. */
#pragma once

#include "engine/plan/plan.h"

/* Sorts each run of rows that agree in `keys`, which come first in the input's order. Stable. */
struct ss_group_sort {
    ss_order keys;
    ss_order by;
    int64_t count; /* rows kept of each run, or SS_NO_LIMIT */
    /* If set, a run gives only its first row, with the array of all that were kept in this column. */
    const ss_name *members;
};

/*
 * `input` in the order `want`, for a node that cannot work otherwise. If the input is known to be in another
 * order this fails; if too little is known, the rows are checked as they pass. `who` and `at` are for errors.
 */
const ss_plan *ss_plan_require_order(ss_query *query, const ss_plan *input, ss_order want, const char *who,
                                     ss_position at);

/* The order that brings equal `keys` together and that `input` is most likely to have. */
ss_order ss_grouping_order(ss_query *query, const ss_plan *input, ss_names keys);

/* Whether part of what is claimed of the rows' order is proved only by reading them all. */
bool ss_plan_order_is_unproved(ss_query *query, const ss_plan *plan);

/* Joins inputs that are sorted by their keys, in the same directions. It has no further condition. */
ss_plan *ss_plan_merge_join(ss_query *query, const ss_plan *left, const ss_plan *right, const ss_join *join,
                            const char *who, ss_position at);

/* The first row of each run that agrees in `keys`, which come first in the input's order. */
ss_plan *ss_plan_unique(ss_query *query, const ss_plan *input, ss_order keys);
ss_plan *ss_plan_sort_groups(ss_query *query, const ss_plan *input, const ss_group_sort *sort);
