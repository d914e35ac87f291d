/* lerp, spline and akima. A cubic piece is known by the values and the slopes at its two ends. */
#include "evaluators/fitting/piecewise.h"

#include "evaluators/numeric/foreign.h"

#include <gsl/gsl_interp.h>
#include <lapacke.h>
#include <math.h>

typedef struct {
    const double *y;
    const double *slopes; /* NULL for straight lines */
    unsigned order;       /* how often it has been differentiated */
} piecewise;

/* The coefficients of the powers of the distance from a piece's left end. */
typedef struct {
    double of[4];
} cubic;

static double secant(const double *x, const double *y, size_t piece)
{
    return (y[piece + 1] - y[piece]) / (x[piece + 1] - x[piece]);
}

static inline cubic cubic_of(const double *x, const piecewise *shape, size_t piece)
{
    double rise = secant(x, shape->y, piece);
    cubic c = {{shape->y[piece], rise}};
    if (shape->slopes) {
        double per_width = 1 / (x[piece + 1] - x[piece]);
        double left = shape->slopes[piece];
        double right = shape->slopes[piece + 1];
        c.of[1] = left;
        c.of[2] = (3 * rise - 2 * left - right) * per_width;
        c.of[3] = (left + right - 2 * rise) * per_width * per_width;
    }
    for (unsigned i = 0; i < shape->order; i++)
        c = (cubic){{c.of[1], 2 * c.of[2], 3 * c.of[3]}};
    return c;
}

static double cubic_at(cubic c, double offset)
{
    return c.of[0] + offset * (c.of[1] + offset * (c.of[2] + offset * c.of[3]));
}

static double cubic_area(cubic c, double offset)
{
    return offset * cubic_at((cubic){{c.of[0], c.of[1] / 2, c.of[2] / 3, c.of[3] / 4}}, offset);
}

size_t ss_piece_of(ss_numbers knots, double x, size_t guess)
{
    for (size_t piece = guess; piece <= guess + 1 && piece + 1 < knots.count; piece++)
        if (x >= knots.items[piece] && x < knots.items[piece + 1])
            return piece;
    return gsl_interp_bsearch(knots.items, x, 0, knots.count - 1);
}

static void evaluate(ss_query *query, const ss_curve *curve, ss_numbers x, double *y)
{
    const double *knots = curve->x.items;
    size_t piece = 0;
    for (size_t i = 0; i < x.count; i++) {
        piece = ss_piece_of(curve->x, x.items[i], piece);
        y[i] = cubic_at(cubic_of(knots, curve->shape, piece), x.items[i] - knots[piece]);
        ss_tick(query, 2);
    }
}

/* Here x never decreases. */
static void integrate(ss_query *query, const ss_curve *curve, ss_numbers x, double *areas)
{
    const double *knots = curve->x.items;
    size_t piece = ss_piece_of(curve->x, x.items[0], 0);
    cubic c = cubic_of(knots, curve->shape, piece);
    double before = -cubic_area(c, x.items[0] - knots[piece]);
    for (size_t i = 0; i < x.count; i++) {
        while (x.items[i] > knots[piece + 1]) {
            before += cubic_area(c, knots[piece + 1] - knots[piece]);
            c = cubic_of(knots, curve->shape, ++piece);
            ss_tick(query, 1);
        }
        areas[i] = before + cubic_area(c, x.items[i] - knots[piece]);
    }
}

static const void *differentiate(ss_query *query, const ss_curve *curve)
{
    piecewise *shape = ss_new(&query->arena, piecewise);
    *shape = *(const piecewise *)curve->shape;
    shape->order++;
    return shape;
}

static const ss_curve_kind piecewise_kind = {evaluate, integrate, differentiate, .bounded = true};

static void result_piecewise(ss_call *call, ss_numbers x, const double *y, const double *slopes,
                             ss_value *result)
{
    piecewise *shape = ss_new(&call->query->arena, piecewise);
    *shape = (piecewise){.y = y, .slopes = slopes};
    ss_result_curve(call, &piecewise_kind, shape, x, y, result);
}

static bool arg_knots(ss_call *call, const ss_value *args, size_t least, ss_numbers *x, const double **y)
{
    ss_numbers given;
    if (!ss_arg_points(call, args, call->arg_count, least, SS_ASCENDING, x, &given))
        return false;
    *y = ss_copy_numbers(&call->query->arena, given);
    return true;
}

static bool lerp(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers x;
    const double *y;
    if (!arg_knots(call, args, 2, &x, &y))
        return false;
    result_piecewise(call, x, y, NULL, result);
    return true;
}

typedef struct {
    lapack_int count;
    double *diagonal, *beside, *slopes;
    lapack_int status;
} spline_equations;

static void solve_for_slopes(void *argument)
{
    spline_equations *e = argument;
    e->status =
        LAPACKE_dptsv_work(LAPACK_COL_MAJOR, e->count, 1, e->diagonal, e->beside, e->slopes, e->count);
}

bool ss_result_spline(ss_call *call, ss_numbers x, const double *y, ss_value *result)
{
    ss_query *query = call->query;
    double *bands = ss_alloc(query, x.count, 2 * sizeof *bands);
    spline_equations e = {.count = (lapack_int)x.count,
                          .diagonal = bands,
                          .beside = bands + x.count,
                          .slopes = ss_new_numbers(&query->arena, x.count)};
    /* The curvature is the same on both sides of each knot, and 0 at the ends. */
    e.diagonal[0] = e.slopes[0] = 0;
    SS_TICKING (query, i, x.count - 1) {
        double per_width = 1 / (x.items[i + 1] - x.items[i]);
        e.beside[i] = per_width;
        e.diagonal[i] += e.diagonal[i + 1] = 2 * per_width;
        e.slopes[i] += e.slopes[i + 1] = 3 * (y[i + 1] - y[i]) * per_width * per_width;
    }
    bool solved = ss_compute_with_blas(call, 15.0 * (double)x.count, solve_for_slopes, &e);
    ss_free(query, bands);
    if (!solved || e.status != 0 || !isfinite(e.slopes[0]))
        return ss_call_fail(call, "the points in argument 1 are too close together or too far apart");
    result_piecewise(call, x, y, e.slopes, result);
    return true;
}

static bool spline(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers x;
    const double *y;
    return arg_knots(call, args, SS_SPLINE_POINTS, &x, &y) && ss_result_spline(call, x, y, result);
}

/* The slope at x[at] of the parabola through the three points from `first` on. */
static double parabola_slope(const double *x, const double *y, size_t first, size_t at)
{
    double rise = secant(x, y, first);
    double bend = (secant(x, y, first + 1) - rise) / (x[first + 2] - x[first]);
    return rise + bend * ((x[at] - x[first]) + (x[at] - x[first + 1]));
}

/* GSL's Akima spline treats the two knots at each end otherwise than Solr's. */
static inline double akima_slope(const double *x, const double *y, size_t count, size_t at)
{
    if (at < 2 || at + 2 >= count)
        return parabola_slope(x, y, at < 2 ? 0 : count - 3, at);
    double left = secant(x, y, at - 1);
    double right = secant(x, y, at);
    double left_weight = fabs(secant(x, y, at + 1) - right);
    double right_weight = fabs(left - secant(x, y, at - 2));
    if (left_weight + right_weight == 0)
        return parabola_slope(x, y, at - 1, at);
    return (left_weight * left + right_weight * right) / (left_weight + right_weight);
}

static bool akima(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers x;
    const double *y;
    if (!arg_knots(call, args, SS_AKIMA_POINTS, &x, &y))
        return false;
    double *slopes = ss_new_numbers(&call->query->arena, x.count);
    SS_TICKING (call->query, i, x.count)
        slopes[i] = akima_slope(x.items, y, x.count, i);
    result_piecewise(call, x, y, slopes, result);
    return true;
}

double ss_akima_at(const double *knots, const double *y, double x)
{
    size_t piece = ss_piece_of((ss_numbers){knots, SS_AKIMA_POINTS}, x, 1);
    double slopes[2] = {akima_slope(knots, y, SS_AKIMA_POINTS, piece),
                        akima_slope(knots, y, SS_AKIMA_POINTS, piece + 1)};
    return cubic_at(cubic_of(knots + piece, &(piecewise){.y = y + piece, .slopes = slopes}, 0),
                    x - knots[piece]);
}

static const ss_function functions[] = {
    {.doc = {"lerp", "lerp([x,] y)", "The function that joins the points with straight lines.",
             "predict(lerp(array(0, 10), array(5, 25)), 4)", "13.0"},
     .min_args = 1,
     .max_args = 2,
     .row = lerp},
    {.doc = {"spline", "spline([x,] y)", "The natural cubic spline through the points.",
             "precision(predict(spline(array(0, 8, 0)), 0.5), 6)", "5.5"},
     .min_args = 1,
     .max_args = 2,
     .row = spline},
    {.doc = {"akima", "akima([x,] y)", "Akima's spline through five points or more, which overshoots less.",
             "predict(akima(array(0, 1, 4, 9, 16)), 2.5)", "6.25"},
     .min_args = 1,
     .max_args = 2,
     .row = akima},
};

const ss_family ss_interpolation_family = SS_FAMILY("Interpolation", functions);
