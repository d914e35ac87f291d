/* Least squares by QR, over rows that are made a block at a time and never held all together. */
#pragma once

#include "evaluators/numeric/numbers.h"

/* Writes a row: the factor of each unknown, then the value that they should add up to. */
typedef void ss_equation(const void *context, size_t index, double *row);

/* The triangular factor of all rows, their last column included. */
typedef struct {
    size_t unknowns;
    double *cells; /* unknowns + 1 squared, column by column; in call->arena */
} ss_squares;

static inline double ss_squares_cell(const ss_squares *squares, size_t row, size_t column)
{
    return squares->cells[column * (squares->unknowns + 1) + row];
}

bool ss_factor_squares(ss_call *call, size_t unknowns, size_t count, ss_equation *equation,
                       const void *context, ss_squares *squares);

/* The Euclidean length of a column of the equations. */
double ss_squares_length(const ss_squares *squares, size_t column);

/* The first unknown whose column is a combination of those before it, or the number of unknowns. */
size_t ss_squares_first_dependent(ss_query *query, const ss_squares *squares);

void ss_solve_squares(ss_query *query, const ss_squares *squares, double *solution);

enum { SS_CURVE_PARAMETERS = 3 };

/* The value of a curve at x, and its derivative by each parameter. */
typedef double ss_parametric(const double *parameters, double x, double *gradient);

typedef struct {
    double parameters[SS_CURVE_PARAMETERS];
    double misfit; /* the root of the sum of squared residuals */
    bool converged;
} ss_fit;

/* Levenberg and Marquardt's descent from fit->parameters to the nearest minimum. */
bool ss_refine_fit(ss_call *call, ss_parametric *curve, ss_numbers x, ss_numbers y, ss_fit *fit);
