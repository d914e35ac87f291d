/* Curves made of one polynomial between each two neighbouring x, which are strictly increasing. */
#pragma once

#include "evaluators/fitting/curve.h"

enum { SS_SPLINE_POINTS = 3, SS_AKIMA_POINTS = 5 };

/* The natural cubic spline through at least SS_SPLINE_POINTS points, which are in the query's arena. */
bool ss_result_spline(ss_call *call, ss_numbers x, const double *y, ss_value *result);

/* The piece that holds `x`: at a knot, the one to its right. `guess` is tried first, then the next. */
size_t ss_piece_of(ss_numbers knots, double x, size_t guess);

/* Akima's curve through SS_AKIMA_POINTS points, at `x`. */
double ss_akima_at(const double *knots, const double *y, double x);
