/* The nearest minimum of a smooth function. Unlike GSL's minimisers, this lets the function tick. */
#pragma once

#include "engine/core/query.h"

/* Not finite where it is undefined. Parameters and values should both vary on a scale of about 1. */
typedef double ss_objective(void *context, const double *parameters);

/* Moves the parameters to a minimum and returns its value; infinity if the search does not settle. */
double ss_minimize(ss_query *query, ss_objective *objective, void *context, double *parameters, size_t count);
