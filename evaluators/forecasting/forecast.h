/* What forecast() takes: a model that has been fitted to a series. */
#pragma once

#include "evaluators/forecasting/series.h"

typedef struct ss_forecaster ss_forecaster;

/* Writes the expected value and the variance of each of the next `steps` values. */
typedef void ss_projection(ss_arena *scratch, const ss_forecaster *model, size_t steps, double *means,
                           double *variances);

/* The first member of each kind of model. */
struct ss_forecaster {
    ss_object object;
    ss_projection *project;
    ss_series series;
    ss_value summary; /* in the query's arena */
};

/* Makes *result a model of `size` bytes, cleared but for these members. */
void *ss_result_forecaster(ss_call *call, size_t size, ss_projection *project, ss_series series,
                           ss_value *result);

/* Of `count` normal errors, each with this variance, which is also their mean square. */
double ss_normal_log_likelihood(double variance, size_t count);
