/* regress and olsRegress: straight lines and planes by least squares. */
#include "evaluators/fitting/model.h"
#include "evaluators/fitting/squares.h"
#include "evaluators/numeric/foreign.h"
#include "evaluators/numeric/tails.h"

#include <gsl/gsl_cdf.h>
#include <lapacke.h>
#include <math.h>

typedef struct {
    ss_model model;
    double parameters[]; /* the intercept, then a slope for each input */
} linear_model;

static bool predict_linear(ss_call *call, const ss_model *model, const double *points, size_t count,
                           double *y)
{
    const double *parameters = ((const linear_model *)model)->parameters;
    for (size_t i = 0; i < count; i++) {
        double sum = parameters[0];
        for (size_t k = 0; k < model->inputs; k++)
            sum += parameters[k + 1] * *points++;
        y[i] = sum;
        ss_tick(call->query, 1 + model->inputs / 8);
    }
    return true;
}

static linear_model *result_linear(ss_call *call, size_t inputs, ss_value *result)
{
    return ss_result_model(call, sizeof(linear_model) + (inputs + 1) * sizeof(double), predict_linear, inputs,
                           result);
}

static bool regress(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_query *query = call->query;
    ss_numbers x, y;
    if (!ss_arg_pairs(call, args, 0, 2, SS_ANY_NUMBERS, &x, &y))
        return false;
    double mean_x = ss_numbers_mean(query, x);
    double mean_y = ss_numbers_mean(query, y);
    double xx = 0, xy = 0, total = 0;
    SS_TICKING (query, i, x.count) {
        double dx = x.items[i] - mean_x;
        double dy = y.items[i] - mean_y;
        xx += dx * dx;
        xy += dx * dy;
        total += dy * dy;
    }
    double slope = xy / xx;
    double explained = slope * xy;
    double r_squared = explained > total ? 1 : explained / total;
    double freedom = (double)x.count - 2;
    double mean_square = freedom > 0 ? (explained > total ? 0 : total - explained) / freedom : NAN;
    double slope_error = sqrt(mean_square / xx);
    double t = fabs(slope) / slope_error;

    linear_model *line = result_linear(call, 1, result);
    line->parameters[0] = mean_y - slope * mean_x;
    line->parameters[1] = slope;
    line->model.shown = ss_tuple_of(
        &query->arena, {"slope", ss_double(slope)}, {"intercept", ss_double(line->parameters[0])},
        {"R", ss_double(copysign(sqrt(r_squared), slope))}, {"RSquared", ss_double(r_squared)},
        {"N", ss_int((int64_t)x.count)}, {"regressionSumSquares", ss_double(explained)},
        {"totalSumSquares", ss_double(total)}, {"meanSquareError", ss_double(mean_square)},
        {"slopeConfidenceInterval",
         ss_double(freedom > 0 ? slope_error * gsl_cdf_tdist_Pinv(0.975, freedom) : NAN)},
        {"interceptStdErr", ss_double(sqrt(mean_square * (1 / (double)x.count + mean_x * mean_x / xx)))},
        {"significance", ss_double(isfinite(t) ? ss_f_test(query, t * t, 1, freedom) : 1 / t)});
    return true;
}

typedef struct {
    const ss_matrix *observations;
    ss_numbers outcomes;
} sample;

static void equation(const void *context, size_t index, double *row)
{
    const sample *s = context;
    ss_numbers inputs = ss_matrix_row(s->observations, index);
    row[0] = 1;
    memcpy(row + 1, inputs.items, inputs.count * sizeof *row);
    row[inputs.count + 1] = s->outcomes.items[index];
}

/* The factor R of X becomes the upper triangle of the inverse of X'X, which is R'R. */
static void invert(void *argument)
{
    ss_squares *squares = argument;
    lapack_int size = (lapack_int)squares->unknowns;
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', size, squares->cells, size + 1);
}

/* Uses up `squares`. */
static bool summarize(ss_call *call, ss_squares *squares, ss_numbers y, linear_model *plane)
{
    ss_query *query = call->query;
    size_t size = squares->unknowns;
    double residual = pow(ss_squares_cell(squares, size, size), 2);
    double mean_square = residual / (double)(y.count - size);
    double variance = ss_numbers_variance(query, y, ss_numbers_mean(query, y));
    if (!ss_compute_with_blas(call, pow((double)size, 3) / SS_BLAS_SPEED, invert, squares))
        return false;

    ss_value inverse;
    double *cells = ss_result_matrix(call, size, size, &inverse)->cells;
    double *errors = ss_new_numbers(&query->arena, size);
    for (size_t column = 0; column < size; column++) {
        SS_TICKING (query, row, column + 1)
            cells[row * size + column] = cells[column * size + row] = ss_squares_cell(squares, row, column);
        errors[column] = sqrt(mean_square * ss_squares_cell(squares, column, column));
    }
    plane->model.shown =
        ss_tuple_of(&query->arena, {"regressionParameters", ss_vector(plane->parameters, size)},
                    {"regressionParametersStandardErrors", ss_vector(errors, size)},
                    {"regressionParametersVariance", inverse},
                    {"RSquared", ss_double(1 - residual / (variance * (double)(y.count - 1)))},
                    {"adjustedRSquared", ss_double(1 - mean_square / variance)},
                    {"residualSumSquares", ss_double(residual)}, {"regressandVariance", ss_double(variance)});
    return true;
}

static bool ols_regress(ss_call *call, const ss_value *args, ss_value *result)
{
    sample s;
    if (!ss_arg_matrix(call, args, 0, SS_FINITE, &s.observations) ||
        !ss_arg_numbers(call, args, 1, 1, SS_FINITE, &s.outcomes) ||
        !ss_check_outcomes(call, s.observations->rows, s.outcomes))
        return false;
    size_t inputs = s.observations->columns;
    if (s.outcomes.count <= inputs)
        return ss_call_fail(call, "argument 1 must have more rows than columns, found %zu by %zu",
                            s.outcomes.count, inputs);
    ss_squares squares;
    if (!ss_factor_squares(call, inputs + 1, s.outcomes.count, equation, &s, &squares))
        return false;
    size_t dependent = ss_squares_first_dependent(call->query, &squares);
    if (dependent < squares.unknowns)
        return ss_call_fail(call,
                            "argument 1 is singular: column %zu is constant, or follows from those before it",
                            SS_MAX(dependent, (size_t)1) - 1);
    linear_model *plane = result_linear(call, inputs, result);
    plane->model.takes_rows = true;
    ss_solve_squares(call->query, &squares, plane->parameters);
    return summarize(call, &squares, s.outcomes, plane);
}

static const ss_function functions[] = {
    {.doc = {"regress", "regress(x, y)", "The least-squares line, with measures of its fit.",
             "getValue(regress(array(1, 2, 3), array(3, 5, 7)), slope)", "2.0"},
     .min_args = 2,
     .max_args = 2,
     .row = regress},
    {.doc = {"olsRegress", "olsRegress(observations, outcomes)",
             "Multiple linear regression on the columns of a matrix; the intercept comes first.",
             "precision(predict(olsRegress(matrix(array(0, 0), array(1, 0), array(0, 1), array(1, 1)), "
             "array(1, 3, 4, 6)), array(2, 2)), 6)",
             "11.0"},
     .min_args = 2,
     .max_args = 2,
     .row = ols_regress},
};

const ss_family ss_regression_family = SS_FAMILY("Regression", functions);
