/* Sorting doubles in linear time. Ascending and stable, with NaN last. */
#pragma once

#include "evaluators/numeric/numbers.h"

void ss_sort_numbers(ss_query *query, double *items, size_t count);

/* Quicker: only the places from `first` to `last` are sure to hold what a whole sort would put there. */
void ss_sort_numbers_between(ss_query *query, double *items, size_t count, size_t first, size_t last);

/* Writes the rank of each number, from 1; equal numbers share the mean of their ranks. */
void ss_rank_numbers(ss_query *query, ss_numbers numbers, double *ranks);

/* Any values, in the order of ss_value_compare(). This one takes n log n. */
void ss_sort_values(ss_query *query, ss_value *items, size_t count);

/* The indexes of the numbers in sorted order, for the caller to ss_free(). */
uint32_t *ss_order_of_numbers(ss_query *query, ss_numbers numbers);
