#include "evaluators/fitting/squares.h"

#include "evaluators/numeric/foreign.h"

#include <lapacke.h>
#include <math.h>

/* An odd number of cache lines, so that the columns of a block do not compete for the same ones. */
enum { BLOCK_ROWS = 1000, PANEL_COLUMNS = 16, MAX_STEPS = 500 };

#define DEPENDENT_SHARE 1e-12

typedef struct {
    lapack_int rows, width, stride;
    double *triangle, *block, *reflectors, *work;
} block_job;

static void absorb_block(void *argument)
{
    block_job *job = argument;
    lapack_int panel = SS_MIN(job->width, PANEL_COLUMNS);
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, job->rows, job->width, 0, panel, job->triangle, job->width,
                        job->block, job->stride, job->reflectors, panel, job->work);
}

bool ss_factor_squares(ss_call *call, size_t unknowns, size_t count, ss_equation *equation,
                       const void *context, ss_squares *squares)
{
    size_t width = unknowns + 1;
    size_t stride = SS_MIN(count, (size_t)BLOCK_ROWS);
    *squares = (ss_squares){unknowns, ss_new_array(call->arena, double, width *width)};
    double *row = ss_alloc(call->query, width, (1 + 2 * PANEL_COLUMNS + stride) * sizeof *row);
    block_job job = {.width = (lapack_int)width,
                     .stride = (lapack_int)stride,
                     .triangle = squares->cells,
                     .reflectors = row + width,
                     .work = row + width * (1 + PANEL_COLUMNS),
                     .block = row + width * (1 + 2 * PANEL_COLUMNS)};
    for (size_t first = 0; first < count; first += stride) {
        size_t rows = SS_MIN(count - first, stride);
        for (size_t i = 0; i < rows; i++) {
            equation(context, first + i, row);
            for (size_t column = 0; column < width; column++)
                job.block[column * stride + i] = row[column];
            ss_tick(call->query, 1 + width / 4);
        }
        job.rows = (lapack_int)rows;
        double nanoseconds = (double)(rows * width) * (2 + 2 * (double)width / SS_BLAS_SPEED);
        if (!ss_compute_with_blas(call, nanoseconds, absorb_block, &job))
            return false;
    }
    ss_free(call->query, row);
    return true;
}

double ss_squares_length(const ss_squares *squares, size_t column)
{
    double length = 0;
    for (size_t row = 0; row <= column; row++)
        length = hypot(length, ss_squares_cell(squares, row, column));
    return length;
}

size_t ss_squares_first_dependent(ss_query *query, const ss_squares *squares)
{
    size_t column = 0;
    while (column < squares->unknowns && fabs(ss_squares_cell(squares, column, column)) >
                                             DEPENDENT_SHARE * ss_squares_length(squares, column))
        ss_tick(query, ++column);
    return column;
}

void ss_solve_squares(ss_query *query, const ss_squares *squares, double *solution)
{
    for (size_t row = 0; row < squares->unknowns; row++)
        solution[row] = ss_squares_cell(squares, row, squares->unknowns);
    for (size_t column = squares->unknowns; column-- > 0;) {
        solution[column] /= ss_squares_cell(squares, column, column);
        SS_TICKING (query, row, column)
            solution[row] -= solution[column] * ss_squares_cell(squares, row, column);
    }
}

/*
 * GSL's nonlinear fitting would hold a dozen numbers for each point, and could not tick. Here each step is
 * one pass of the factoring above.
 */
typedef struct {
    ss_parametric *curve;
    ss_numbers x, y;
    double parameters[SS_CURVE_PARAMETERS];
    ss_squares tangent; /* the problem, made linear at these parameters */
    double damping;
} descent;

static void tangent_equation(const void *context, size_t index, double *row)
{
    const descent *d = context;
    row[SS_CURVE_PARAMETERS] = d->y.items[index] - d->curve(d->parameters, d->x.items[index], row);
}

/* The rows of the factor, then one for each parameter that holds it back. */
static void damped_equation(const void *context, size_t index, double *row)
{
    const descent *d = context;
    for (size_t column = 0; column <= SS_CURVE_PARAMETERS; column++)
        row[column] = index < SS_CURVE_PARAMETERS ? ss_squares_cell(&d->tangent, index, column) : 0;
    if (index >= SS_CURVE_PARAMETERS) {
        double length = ss_squares_length(&d->tangent, index - SS_CURVE_PARAMETERS);
        row[index - SS_CURVE_PARAMETERS] = length > 0 ? d->damping * length : 1;
    }
}

static bool linearize(ss_call *call, descent *d)
{
    return ss_factor_squares(call, SS_CURVE_PARAMETERS, d->x.count, tangent_equation, d, &d->tangent);
}

static double misfit_of(const descent *d)
{
    return ss_squares_length(&d->tangent, SS_CURVE_PARAMETERS);
}

/* Moves the parameters. *change is how far that should move the fitted values. */
static bool take_step(ss_call *call, descent *d, double *change)
{
    ss_squares damped;
    double step[SS_CURVE_PARAMETERS] = {0};
    if (!ss_factor_squares(call, SS_CURVE_PARAMETERS, 2 * SS_CURVE_PARAMETERS, damped_equation, d, &damped))
        return false;
    ss_solve_squares(call->query, &damped, step);
    *change = 0;
    for (size_t row = 0; row < SS_CURVE_PARAMETERS; row++) {
        double moved = 0;
        for (size_t column = row; column < SS_CURVE_PARAMETERS; column++)
            moved += ss_squares_cell(&d->tangent, row, column) * step[column];
        *change = hypot(*change, moved);
        d->parameters[row] += step[row];
    }
    return true;
}

bool ss_refine_fit(ss_call *call, ss_parametric *curve, ss_numbers x, ss_numbers y, ss_fit *fit)
{
    descent best = {.curve = curve, .x = x, .y = y, .damping = 1e-3};
    memcpy(best.parameters, fit->parameters, sizeof best.parameters);
    bool converged = false;
    if (!linearize(call, &best))
        return false;
    /* The last step is still taken, and leaves a far smaller error. */
    double negligible = 1e-7 * sqrt(ss_numbers_dot(call->query, y, y));
    for (int steps = 0; steps < MAX_STEPS && isfinite(misfit_of(&best)); steps++) {
        descent trial = best;
        double change;
        if (!take_step(call, &trial, &change))
            return false;
        converged = change <= negligible;
        if (converged) {
            memcpy(best.parameters, trial.parameters, sizeof trial.parameters);
            break;
        }
        if (!linearize(call, &trial))
            return false;
        bool better = misfit_of(&trial) < misfit_of(&best);
        if (better)
            best = trial;
        best.damping = better ? fmax(best.damping / 3, 1e-12) : best.damping * 5;
    }
    *fit = (ss_fit){.misfit = misfit_of(&best), .converged = converged};
    memcpy(fit->parameters, best.parameters, sizeof best.parameters);
    return true;
}
