/* gaussfit: the bell height * exp(-u^2 / 2), where u = (x - mean) / width. */
#include "evaluators/fitting/curve.h"
#include "evaluators/fitting/squares.h"

#include <gsl/gsl_sf_hermite.h>
#include <math.h>

enum { HEIGHT, MEAN, WIDTH };

/* A bell is at half its height this many widths from its mean, there and back. */
#define WIDTHS_AT_HALF_HEIGHT 2.3548

typedef struct {
    double height, mean, width;
    int order; /* how often it has been differentiated */
} bell;

/* Order -1 is the integral. */
static double bell_at(const bell *shape, int order, double x)
{
    double u = (x - shape->mean) / shape->width;
    if (order < 0)
        return shape->height * shape->width * sqrt(M_PI / 2) * erf(u / M_SQRT2);
    double value = shape->height * exp(-u * u / 2);
    return order && value != 0 ? value * gsl_sf_hermite_prob(order, u) * pow(-shape->width, -order) : value;
}

static void evaluate(ss_query *query, const ss_curve *curve, ss_numbers x, double *y)
{
    const bell *shape = curve->shape;
    SS_TICKING (query, i, x.count)
        y[i] = bell_at(shape, shape->order, x.items[i]);
}

static void integrate(ss_query *query, const ss_curve *curve, ss_numbers x, double *areas)
{
    const bell *shape = curve->shape;
    double start = bell_at(shape, shape->order - 1, x.items[0]);
    SS_TICKING (query, i, x.count)
        areas[i] = bell_at(shape, shape->order - 1, x.items[i]) - start;
}

static const void *differentiate(ss_query *query, const ss_curve *curve)
{
    bell *shape = ss_new(&query->arena, bell);
    *shape = *(const bell *)curve->shape;
    shape->order++;
    return shape;
}

static const ss_curve_kind bell_kind = {evaluate, integrate, differentiate, .bounded = false};

static double parametric_bell(const double *parameters, double x, double *gradient)
{
    double u = (x - parameters[MEAN]) / parameters[WIDTH];
    gradient[HEIGHT] = exp(-u * u / 2);
    double value = parameters[HEIGHT] * gradient[HEIGHT];
    gradient[MEAN] = value * u / parameters[WIDTH];
    gradient[WIDTH] = gradient[MEAN] * u;
    return value;
}

/*
 * Two guesses at the width around the highest point. Noise makes the first too narrow, since it ends at the
 * nearest points below half the height. A second peak makes the other, which spans all above it, too wide.
 */
static void guess_widths(ss_query *query, ss_numbers x, ss_numbers y, size_t peak, double *widths)
{
    double at = x.items[peak];
    double near_left, near_right, far_left = at, far_right = at;
    ss_numbers_range(query, x, &near_left, &near_right);
    SS_TICKING (query, i, x.count) {
        double here = x.items[i];
        if (y.items[i] / y.items[peak] >= 0.5) {
            far_left = SS_MIN(far_left, here);
            far_right = SS_MAX(far_right, here);
        } else if (here < at) {
            near_left = SS_MAX(near_left, here);
        } else if (here > at) {
            near_right = SS_MIN(near_right, here);
        }
    }
    widths[0] = (near_right - near_left) / WIDTHS_AT_HALF_HEIGHT;
    widths[1] = (far_right - far_left) / WIDTHS_AT_HALF_HEIGHT;
}

static bool gaussfit(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers x, y;
    if (!ss_arg_points(call, args, call->arg_count, SS_CURVE_PARAMETERS, SS_FINITE, &x, &y))
        return false;
    size_t peak = 0;
    SS_TICKING (call->query, i, y.count)
        if (fabs(y.items[i]) > fabs(y.items[peak]))
            peak = i;
    double widths[2];
    guess_widths(call->query, x, y, peak, widths);

    ss_fit best = {.misfit = INFINITY};
    for (int guess = widths[1] > 2 * widths[0]; guess >= 0; guess--) {
        ss_fit fit = {
            .parameters = {[HEIGHT] = y.items[peak], [MEAN] = x.items[peak], [WIDTH] = widths[guess]}};
        if (!ss_refine_fit(call, parametric_bell, x, y, &fit))
            return false;
        if (fit.converged && fit.misfit < best.misfit)
            best = fit;
    }
    if (isinf(best.misfit))
        return ss_call_fail(call, "the fit does not converge: argument %zu has no bell shape",
                            call->arg_count);
    bell *shape = ss_new(&call->query->arena, bell);
    *shape = (bell){
        .height = best.parameters[HEIGHT], .mean = best.parameters[MEAN], .width = best.parameters[WIDTH]};
    ss_result_curve(call, &bell_kind, shape, x, NULL, result);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"gaussfit", "gaussfit([x,] y)", "The least-squares bell curve.",
             "precision(predict(gaussfit(array(1, 8, 16, 8, 1)), 2), 4)", "16.0"},
     .min_args = 1,
     .max_args = 2,
     .row = gaussfit},
};

const ss_family ss_gaussian_family = SS_FAMILY("Curve fitting", functions);
