/* Two steps along a series that forecasting shares with movingAvg and diff. */
#pragma once

#include "evaluators/numeric/numbers.h"

/* Writes the mean of each run of `width` numbers; nothing if the series is shorter. */
void ss_moving_means(ss_query *query, ss_numbers series, size_t width, double *means);

/* Writes each number less the one `lag` before it. */
void ss_subtract_lagged(ss_query *query, ss_numbers series, size_t lag, double *out);
