/* A series of values at even steps, oldest first, and what the forecasting methods all need of one. */
#pragma once

#include "engine/core/datemath.h"
#include "evaluators/numeric/numbers.h"

enum { SS_MAX_PERIOD = 2000 };

/* The dates of a series, if they are evenly spaced. */
typedef struct {
    int64_t first;
    int64_t step; /* 0 if there are none */
    ss_time_unit unit;
    ss_value sample; /* one of them, as it was written */
} ss_timeline;

/* In the query's arena. */
typedef struct {
    ss_numbers values;
    ss_timeline timeline;
} ss_series;

/* Argument 1: an array of finite numbers, or the tuples of timeseries(), with the option `field`. */
bool ss_arg_series(ss_call *call, const ss_value *args, size_t least, ss_series *series);

/* The date of the value at `index`, which may lie ahead; without dates, the index itself. */
ss_value ss_series_label(ss_arena *arena, const ss_series *series, size_t index);

/* Each value less the one `lag` before it. */
ss_numbers ss_differenced(ss_arena *arena, ss_numbers values, size_t lag);

/* The trend: the mean over one period around each value, from value number period / 2 on. */
ss_numbers ss_centred_means(ss_arena *arena, ss_numbers values, size_t period);
