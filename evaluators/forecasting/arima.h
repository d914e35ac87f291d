/* Fitting a seasonal ARIMA model by exact maximum likelihood. */
#pragma once

#include "evaluators/forecasting/series.h"

/* The four groups of coefficients, whose orders are p, q, P and Q. */
enum { SS_AR, SS_MA, SS_SEASONAL_AR, SS_SEASONAL_MA, SS_ARIMA_GROUPS };
enum { SS_MAX_ORDER = 24, SS_MAX_SEASONAL_ORDER = 4 };

typedef struct {
    size_t orders[SS_ARIMA_GROUPS];
    size_t differences, seasonal_differences;
    size_t period;
    bool has_mean; /* of the differenced series */
} ss_arima_form;

typedef struct {
    ss_arima_form form;
    double parameters[2 * (SS_MAX_ORDER + SS_MAX_SEASONAL_ORDER)];
    double log_likelihood;
    double aicc; /* infinity if the fit has failed */
} ss_arima_fit;

/* How long a series must be for this form. */
size_t ss_arima_least_values(const ss_arima_form *form);

/* With `thorough`, starts from several places, since the likelihood may have several peaks. */
ss_arima_fit ss_fit_arima(ss_query *query, ss_numbers values, const ss_arima_form *form, bool thorough);

bool ss_result_arima(ss_call *call, ss_series series, const ss_arima_fit *fit, ss_value *result);
