/* What predict() takes: a regression, a curve or a surface. */
#pragma once

#include "evaluators/numeric/matrix.h"

typedef struct ss_model ss_model;

/* `points` holds `count` rows of model->inputs numbers. */
typedef bool ss_predictor(ss_call *call, const ss_model *model, const double *points, size_t count,
                          double *predictions);

/* The first member of each kind of model. */
struct ss_model {
    ss_object object;
    ss_predictor *predict;
    size_t inputs;
    bool takes_rows; /* an array is one point, even if there is just one input */
    ss_value shown;  /* what a client sees; in the query's arena */
};

/* Makes *result a model of `size` bytes, cleared but for these members. */
void *ss_result_model(ss_call *call, size_t size, ss_predictor *predict, size_t inputs, ss_value *result);

/* NULL if the value is no model. */
const ss_model *ss_as_model(const ss_value *value);

/* Fails unless argument 2 has an outcome for each of the observations in argument 1. */
bool ss_check_outcomes(ss_call *call, size_t observations, ss_numbers outcomes);
