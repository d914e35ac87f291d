/*
 * The exact likelihood and forecasts of a stationary process
 *
 *     y[t] = ar[1] y[t-1] + ar[2] y[t-2] + ... + e[t] + ma[1] e[t-1] + ...
 *
 * by a Kalman filter whose state is the next few expected values. Variances are in units of that of e.
 */
#pragma once

#include "evaluators/numeric/numbers.h"

typedef struct {
    size_t lag;
    double factor;
} ss_term;

/* The polynomial 1 + factor B^lag + ..., where B steps back in time. Lags ascend; most are absent. */
typedef SS_LIST(ss_term) ss_lags;

ss_lags ss_multiply_lags(ss_arena *arena, ss_lags a, ss_lags b);

/* Divides the values from `first` on by the polynomial: each takes in those before it. */
void ss_divide_by_lags(ss_query *query, ss_lags lags, double *values, size_t first, size_t end);

/* Durbin and Levinson's step from the factors ar[1 .. order - 1] to ar[1 .. order], whose last is `partial`.
 */
void ss_raise_order(ss_query *query, double *ar, size_t order, double partial);

typedef struct {
    ss_query *query;
    ss_lags ar; /* with its factors negated, as it stands on the left of the equation */
    size_t size;
    double variance; /* of the next value, given those before */
    double *gain;    /* how the values after the next vary together with it */
    double *drift;   /* how the gain is still changing */
    bool settled;
} ss_arma_filter;

/* False if the process is not stationary. */
bool ss_start_arma(ss_arena *arena, ss_lags ar, ss_lags ma, ss_arma_filter *filter);

/* Moves the variance and the gain on by one value. They do not depend on the data. */
void ss_advance_arma(ss_arma_filter *filter);

typedef struct {
    double mean;          /* the likeliest */
    double variance;      /* of e, likewise */
    double log_variances; /* the sum of the logarithms of the filter's */
    double *expected;     /* the next filter->size values, less the mean */
} ss_arma_pass;

/* Runs a filter that has just been started over the values. Without `has_mean`, their mean is taken as 0. */
ss_arma_pass ss_filter_arma(ss_arena *arena, ss_arma_filter *filter, ss_numbers values, bool has_mean);
