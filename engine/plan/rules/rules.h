/*
 * The rewrites, in the order in which ss_plan_finish() applies them. Each file says when its rule is exact.
 * A rule gives an equivalent plan and leaves the one that it was given alone. It takes a kind of node that it
 * does not know to need all the columns of its inputs, in their order.
 */
#pragma once

#include "engine/plan/plan.h"

typedef struct {
    ss_params search;
    const ss_source *source;
    double matches;
} ss_known_count;

typedef struct {
    ss_query *query;
    ss_names variables; /* the names that a let() anywhere in the plan binds */
    SS_LIST(ss_known_count) counts;
} ss_planner;

typedef const ss_plan *ss_rule(ss_planner *planner, const ss_plan *plan);

ss_rule ss_push_filters;
ss_rule ss_drop_unused_columns;
ss_rule ss_drop_unused_orders;
ss_rule ss_push_sorts_and_limits;
ss_rule ss_narrow_top_groups;
ss_rule ss_list_keys_once;
ss_rule ss_aggregate_early;
ss_rule ss_arrange_joins;
ss_rule ss_filter_by_keys;

/* Whether a sort of all the scan's matches is as cheap on the shards, or too large to do here. */
bool ss_shards_should_sort(ss_planner *planner, const ss_scan *scan, const ss_scan_key *first_key);

/* For one scan: `finished`, or a quicker form with that as the fallback. */
const ss_plan *ss_sort_page_plainly(ss_planner *planner, const ss_plan *plan, const ss_plan *finished);
const ss_plan *ss_sort_scan_here(ss_planner *planner, const ss_plan *plan, const ss_plan *finished);

enum { SS_MAX_FACET_METRICS = 64 };

/* For one aggregate: whether the shards should compute it as facets. */
bool ss_facets_pay(ss_planner *planner, const ss_plan *aggregate);

/* Its finished form as facets, with `finished` as the fallback. NULL if facets do not pay. */
const ss_plan *ss_aggregate_by_facets(ss_planner *planner, const ss_plan *aggregate, const ss_plan *finished);

/* Whether the shards can compute this metric of this field exactly. */
bool ss_facets_can_compute(ss_planner *planner, const ss_source *source, const ss_field *field,
                           ss_metric_kind kind, ss_dialect dialect);
