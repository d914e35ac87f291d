/* What the rules share: walking a plan, and following a column down to the scan that it comes from. */
#pragma once

#include "engine/plan/requests.h"
#include "engine/plan/rules/rules.h"

/* A copy of the node whose list of inputs is its own, to be changed. */
ss_plan *ss_copy_node(ss_query *query, const ss_plan *plan);

/* A copy with `rule` applied to each input. */
ss_plan *ss_rewrite_inputs(ss_planner *planner, const ss_plan *plan, ss_rule *rule);

/* Sets the order of a copy whose input may now have another. */
void ss_derive_order(ss_query *query, ss_plan *plan);

/* A sort that brings rows back into an order that they had before a rule; `input` itself if it has it. */
const ss_plan *ss_restore_order(ss_query *query, const ss_plan *input, ss_order order);

/* The rows of `quick`, or those of `sure` if it fails with SS_INEXACT. NULL if either is. */
const ss_plan *ss_first_exact(ss_query *query, const ss_plan *quick, const ss_plan *sure);

/* Whether a projection or a filter computes something that depends on the rows before. */
bool ss_node_is_volatile(ss_query *query, const ss_plan *plan);

static inline bool ss_is_join(const ss_plan *plan)
{
    return plan->kind == SS_PLAN_HASH_JOIN || plan->kind == SS_PLAN_MERGE_JOIN;
}

static inline bool ss_join_gives_only_left(const ss_join *join)
{
    return join->type == SS_JOIN_SEMI || join->type == SS_JOIN_ANTI;
}

/* Adds every column that the rows can have. False if that is not known. */
bool ss_list_columns(ss_query *query, const ss_plan *plan, ss_names *columns);

/* A variable stands in for a missing value of its name. */
bool ss_may_be_variable(const ss_planner *planner, const ss_name *name);

/* NULL if the scan has no such column of its own. */
const ss_scan_column *ss_scan_column_named(const ss_scan *scan, const ss_name *name);

/*
 * What a projection puts in a column, over its input's columns. NULL if it has no such column, or computes it
 * from another of its own.
 */
const ss_scalar *ss_projected_value(ss_planner *planner, const ss_plan *project, const ss_name *name);

/* A copy of a plan along the way from its top to one scan. */
typedef struct {
    const ss_plan *top;
    ss_plan *scan;          /* to be changed */
    const ss_scalar *value; /* over the scan's columns */
    bool is_one_to_one;     /* each document gives one row, in its turn */
    bool passes_join;
} ss_descent;

/*
 * Finds the one scan whose columns decide `value`. Leaving documents out of it then takes away the rows that
 * have their values, and otherwise only makes columns null that were theirs.
 */
bool ss_descend(ss_planner *planner, const ss_plan *plan, const ss_scalar *value, ss_descent *descent);

/* The same for a column that is a field, unchanged. NULL if it is not. */
const ss_field *ss_descend_to_field(ss_planner *planner, const ss_plan *plan, const ss_name *name,
                                    ss_descent *descent);

/* Whether the columns are fields whose values can be equal only if they have the same type. */
bool ss_keys_are_alike(ss_planner *planner, const ss_plan *join, size_t key);
