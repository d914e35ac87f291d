/* Sorting doubles in linear time. Ascending and stable, with -0.0 before 0.0 and NaN last. */
#pragma once

#include "evaluators/numeric/numbers.h"

void ss_sort_numbers(ss_query *query, double *items, size_t count);

/* The indexes of the numbers in sorted order, for the caller to ss_free(). */
uint32_t *ss_order_of_numbers(ss_query *query, ss_numbers numbers);
