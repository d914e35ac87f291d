/* One metric's running state for any number of groups, numbered from 0. */
#pragma once

#include "engine/plan/plan.h"

typedef struct ss_accumulator ss_accumulator;

/* `at` is for errors. */
ss_accumulator *ss_accumulator_create(ss_query *query, const ss_metric *metric, ss_dialect dialect,
                                      ss_position at);

/*
 * Lets distinct values and the samples of a percentile go to disk. The caller must then add no row between
 * reading a result and the next reset.
 */
void ss_accumulator_allow_spill(ss_accumulator *accumulator);

/* Forgets every group. */
void ss_accumulator_reset(ss_accumulator *accumulator);
void ss_accumulator_free(ss_accumulator *accumulator);

/* Adds each row of `batch` in [from, to) to its group, groups[row]. All groups are below `group_count`. */
bool ss_accumulate(ss_accumulator *accumulator, const ss_batch *batch, uint32_t from, uint32_t to,
                   const uint32_t *groups, uint32_t group_count);

typedef struct {
    ss_accumulator *accumulator;
    uint32_t number;
} ss_group;

/*
 * Makes `into` the group of the rows of two others, and may be the first. It takes no further row, and is
 * valid until they change. Not for a percentile, a weighted mean or distinct values.
 */
void ss_accumulator_combine(ss_group into, ss_group first, ss_group second);

/* The metric so far, also of a group that has had no row. A string is valid until the group changes. */
bool ss_accumulator_result(ss_accumulator *accumulator, uint32_t group, ss_value *result);
