/*
 * What facet() and its kin share. Each is an aggregate over a scan, which the planner hands to the shards
 * wherever that is exact.
 */
#pragma once

#include "engine/expr/bind.h"

typedef struct {
    ss_binding *call;
    ss_scan scan;
    ss_metrics metrics;
} ss_grouping;

/* Takes the collection and the metrics; with none, the metric is count(*). */
bool ss_take_grouping(ss_binding *call, ss_grouping *grouping);

/* A scan of the keys and of what the metrics read, once the search is taken. */
typedef struct {
    ss_scan scan;
    ss_aggregation aggregation;
} ss_grouped_scan;

bool ss_scan_groups(const ss_grouping *grouping, ss_names keys, ss_grouped_scan *grouped);

/* The rows of a grouped scan, one for each different value of a key that has several. */
const ss_plan *ss_plan_group_rows(ss_binding *call, const ss_grouped_scan *grouped);

/* One row per combination of the keys' values. Documents that lack a key are left out. */
const ss_plan *ss_plan_groups(const ss_grouping *grouping, ss_names keys);

/* The rows that have all of these columns. */
const ss_plan *ss_having_keys(ss_binding *call, const ss_plan *input, ss_names keys);

/* Of each run of rows that agree in `key`, the first `count`. */
const ss_plan *ss_first_of_each(ss_binding *call, const ss_plan *input, const ss_name *key, int64_t count);
