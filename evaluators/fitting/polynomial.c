/* polyfit. Chebyshev's polynomials over the range of x keep high degrees, and x such as timestamps, accurate.
 */
#include "evaluators/fitting/curve.h"
#include "evaluators/fitting/squares.h"

#include <gsl/gsl_chebyshev.h>

enum { MAX_DEGREE = 1000 };

typedef struct {
    ss_numbers x, y;
    double least, most;
    size_t degree;
} sample;

/* Cleared. GSL takes half of c[0]. */
static gsl_cheb_series *new_series(ss_arena *arena, size_t degree, double least, double most)
{
    gsl_cheb_series *series = ss_new(arena, gsl_cheb_series);
    *series = (gsl_cheb_series){
        .c = ss_new_array(arena, double, degree + 1), .order = degree, .a = least, .b = most};
    return series;
}

static void evaluate_series(ss_query *query, const gsl_cheb_series *series, ss_numbers x, double *y)
{
    for (size_t i = 0; i < x.count; i++) {
        y[i] = gsl_cheb_eval(series, x.items[i]);
        ss_tick(query, 1 + series->order / 4);
    }
}

static void evaluate(ss_query *query, const ss_curve *curve, ss_numbers x, double *y)
{
    evaluate_series(query, curve->shape, x, y);
}

static void integrate(ss_query *query, const ss_curve *curve, ss_numbers x, double *areas)
{
    const gsl_cheb_series *series = curve->shape;
    ss_arena scratch = {.query = query};
    gsl_cheb_series *longer = new_series(&scratch, series->order + 2, series->a, series->b);
    gsl_cheb_series *primitive = new_series(&scratch, longer->order, series->a, series->b);
    memcpy(longer->c, series->c, (series->order + 1) * sizeof *series->c);
    gsl_cheb_calc_integ(primitive, longer);
    evaluate_series(query, primitive, x, areas);
    double start = areas[0];
    SS_TICKING (query, i, x.count)
        areas[i] -= start;
    ss_arena_free(&scratch);
}

static const void *differentiate(ss_query *query, const ss_curve *curve)
{
    const gsl_cheb_series *series = curve->shape;
    gsl_cheb_series *derivative = new_series(&query->arena, series->order, series->a, series->b);
    gsl_cheb_calc_deriv(derivative, series);
    return derivative;
}

static const ss_curve_kind polynomial_kind = {evaluate, integrate, differentiate, .bounded = false};

static void equation(const void *context, size_t index, double *row)
{
    const sample *s = context;
    double u = (2 * s->x.items[index] - s->least - s->most) / (s->most - s->least);
    row[0] = 1;
    for (size_t k = 1; k <= s->degree; k++)
        row[k] = k == 1 ? u : 2 * u * row[k - 1] - row[k - 2];
    row[s->degree + 1] = s->y.items[index];
}

static bool polyfit(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_query *query = call->query;
    bool has_x = call->arg_count == 3 || (call->arg_count == 2 && !ss_is_number(&args[1]));
    int64_t degree = 3;
    sample s;
    if (!ss_arg_points(call, args, 1 + has_x, 1, SS_FINITE, &s.x, &s.y) ||
        !ss_arg_count_between(call, args, 1 + has_x, 0, MAX_DEGREE, &degree))
        return false;
    ss_numbers_range(query, s.x, &s.least, &s.most);
    if (s.least == s.most)
        s.most = SS_MAX(s.most + 1, s.most / 2);

    /* With fewer distinct x than terms, the answer is the lowest degree that fits as well as any. */
    ss_squares squares;
    size_t terms = SS_MIN((size_t)degree + 1, s.x.count);
    do {
        s.degree = terms - 1;
        if (!ss_factor_squares(call, terms, s.x.count, equation, &s, &squares))
            return false;
        terms = ss_squares_first_dependent(query, &squares);
    } while (terms && terms < squares.unknowns);
    if (!terms)
        return ss_call_fail(call, "the numbers in argument 1 are too large");

    gsl_cheb_series *series = new_series(&query->arena, s.degree, s.least, s.most);
    ss_solve_squares(query, &squares, series->c);
    series->c[0] *= 2;
    ss_result_curve(call, &polynomial_kind, series, s.x, NULL, result);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"polyfit", "polyfit([x,] y[, degree])", "The least-squares polynomial, a cubic by default.",
             "precision(predict(polyfit(array(0, 1, 4, 9), 2), 10), 6)", "100.0"},
     .min_args = 1,
     .max_args = 3,
     .row = polyfit},
};

const ss_family ss_polynomial_family = SS_FAMILY("Curve fitting", functions);
