/* What zplot() draws of models. Each gives an array of tuples in the query's arena, or fails at `at`. */
#pragma once

#include "engine/core/value.h"

/* x, y and cluster for each point. */
bool ss_lay_out_clusters(ss_query *query, const ss_value *model, ss_position at, ss_value *tuples);

/* x and y for each point of the history, then x, forecast, lower and upper for each step ahead. */
bool ss_lay_out_forecast(ss_query *query, const ss_value *forecast, ss_position at, ss_value *tuples);
