/*
 * loess: at each point, a weighted straight line through its neighbours.
 *
 * On either side of the point the tricube weight is a polynomial in x. So the sums that the line needs are
 * combinations of the sums of the powers of x, which are kept up to date as the window slides: the time is
 * linear in the number of points, however wide the window.
 */
#include "evaluators/fitting/piecewise.h"
#include "evaluators/numeric/sort.h"

#include <math.h>

enum {
    WEIGHT_TERMS = 10,         /* the tricube has degree 9 */
    POWERS = WEIGHT_TERMS + 2, /* and is multiplied by x squared */
    NARROW_WINDOW = 48,        /* up to here, summing afresh is as quick */
    MAX_ITERATIONS = 100,
};

/* The sums of powers lose digits as the point moves from their origin, or the radius from their unit. */
#define MAX_DRIFT 0.2
/* Below this share of their size, what is left of the sums after cancelling is too rough to use. */
#define LEAST_SHARE 1e-4

typedef struct {
    ss_query *query;
    const double *x, *y;
    double *trust; /* the weights that take outliers out */
    size_t count, width;
} sample;

/* The points from `left` to `right`, around the one at `at`. */
typedef struct {
    size_t left, at, right;
    double radius;
} window;

/* Weighted sums, in which u is x less an origin, over a unit. */
typedef struct {
    double weight, u, uu, y, uy;
} line_sums;

typedef struct {
    double plain[POWERS], times_y[POWERS];
} power_sums;

typedef struct {
    double origin, unit;
    double level;             /* taken off every y */
    power_sums before, after; /* `after` includes the point itself */
} running_sums;

static double line_at(line_sums sums, double u)
{
    double mean_u = sums.u / sums.weight;
    double mean_y = sums.y / sums.weight;
    double spread = sums.uu - sums.u * mean_u;
    if (spread <= 1e-13 * sums.uu)
        return mean_y;
    return mean_y + (sums.uy - sums.u * mean_y) / spread * (u - mean_u);
}

static double fit_afresh(const sample *s, window w)
{
    line_sums sums = {0};
    double per_radius = 1 / w.radius;
    SS_TICKING (s->query, i, w.right - w.left + 1) {
        size_t k = w.left + i;
        double u = (s->x[k] - s->x[w.at]) * per_radius;
        double near = fabs(s->x[k] - s->x[w.at]) < w.radius ? 1 - fabs(u * u * u) : 0;
        double weight = near * near * near * s->trust[k];
        sums.weight += weight;
        sums.u += weight * u;
        sums.uu += weight * u * u;
        sums.y += weight * s->y[k];
        sums.uy += weight * u * s->y[k];
    }
    return sums.weight > 0 ? line_at(sums, 0) : s->y[w.at];
}

/* `sign` is 1 to add the point, and -1 to take it away. */
static void count_point(const sample *s, const running_sums *running, size_t k, double sign, power_sums *side)
{
    double u = (s->x[k] - running->origin) / running->unit;
    double y = s->y[k] - running->level;
    double term = sign * s->trust[k];
    for (size_t power = 0; power < POWERS; power++) {
        side->plain[power] += term;
        side->times_y[power] += term * y;
        term *= u;
    }
    ss_tick(s->query, 1);
}

static void start_sums(const sample *s, window w, double level, running_sums *running)
{
    *running = (running_sums){.origin = s->x[w.at], .unit = w.radius, .level = level};
    for (size_t k = w.left; k <= w.right; k++)
        count_point(s, running, k, 1, k < w.at ? &running->before : &running->after);
}

static void slide_sums(const sample *s, window from, window to, running_sums *running)
{
    count_point(s, running, from.at, -1, &running->after);
    count_point(s, running, from.at, 1, &running->before);
    if (to.left != from.left) {
        count_point(s, running, from.left, -1, &running->before);
        count_point(s, running, to.right, 1, &running->after);
    }
}

/* Adds one side, where a point's distance over the radius is a + b u. */
static void add_side(const power_sums *side, double a, double b, line_sums *sums)
{
    double near[4] = {1 - a * a * a, -3 * a * a * b, -3 * a * b * b, -b * b * b};
    double square[7] = {0};
    double weight[WEIGHT_TERMS] = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; i++)
        square[i / 4 + i % 4] += near[i / 4] * near[i % 4];
#pragma GCC unroll 28
    for (size_t i = 0; i < 28; i++)
        weight[i / 4 + i % 4] += square[i / 4] * near[i % 4];
    for (size_t power = 0; power < WEIGHT_TERMS; power++) {
        sums->weight += weight[power] * side->plain[power];
        sums->u += weight[power] * side->plain[power + 1];
        sums->uu += weight[power] * side->plain[power + 2];
        sums->y += weight[power] * side->times_y[power];
        sums->uy += weight[power] * side->times_y[power + 1];
    }
}

static double fit_from_sums(const sample *s, window w, const running_sums *running)
{
    double u = (s->x[w.at] - running->origin) / running->unit;
    double stretch = running->unit / w.radius;
    line_sums sums = {0};
    add_side(&running->before, u * stretch, -stretch, &sums);
    add_side(&running->after, -u * stretch, stretch, &sums);
    double least = LEAST_SHARE * (double)s->width;
    if (!(sums.weight > least && sums.uu - sums.u * sums.u / sums.weight > least))
        return fit_afresh(s, w);
    return running->level + line_at(sums, u);
}

/* As in Solr, the window moves by at most one point at a time. */
static window window_at(const sample *s, window last, size_t at)
{
    const double *x = s->x;
    size_t step = at && last.right + 1 < s->count && x[last.right + 1] - x[at] < x[at] - x[last.left];
    window w = {.left = last.left + step, .at = at, .right = last.right + step};
    w.radius = SS_MAX(x[at] - x[w.left], x[w.right] - x[at]);
    return w;
}

static void smooth(const sample *s, double *fitted)
{
    running_sums running = {0};
    window w = {.right = s->width - 1};
    for (size_t at = 0; at < s->count; at++) {
        window last = w;
        w = window_at(s, last, at);
        if (s->width <= NARROW_WINDOW) {
            fitted[at] = fit_afresh(s, w);
            continue;
        }
        double drift = SS_MAX(s->x[at] - running.origin, fabs(w.radius - running.unit));
        if (at && drift <= MAX_DRIFT * running.unit)
            slide_sums(s, last, w, &running);
        else
            start_sums(s, w, at ? fitted[at - 1] : 0, &running);
        fitted[at] = fit_from_sums(s, w, &running);
    }
}

/* Weighs each point by its residual. False if the fit is already exact at most points. */
static bool distrust_outliers(const sample *s, const double *fitted)
{
    SS_TICKING (s->query, i, s->count)
        s->trust[i] = fabs(s->y[i] - fitted[i]);
    ss_sort_numbers_between(s->query, s->trust, s->count, s->count / 2, s->count / 2);
    double median = s->trust[s->count / 2];
    double least, most;
    ss_numbers_range(s->query, (ss_numbers){s->y, s->count}, &least, &most);
    if (median <= 1e-13 * SS_MAX(-least, most))
        return false;
    SS_TICKING (s->query, i, s->count) {
        double share = fabs(s->y[i] - fitted[i]) / (6 * median);
        s->trust[i] = share < 1 ? (1 - share * share) * (1 - share * share) : 0;
    }
    return true;
}

static bool loess(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_query *query = call->query;
    ss_numbers x, y;
    double bandwidth = 0.25;
    int64_t iterations = 2;
    if (!ss_arg_points(call, args, call->arg_count, SS_SPLINE_POINTS, SS_ASCENDING, &x, &y) ||
        !ss_option_number(call, "bandwidth", &bandwidth) ||
        !ss_option_int(call, "robustIterations", 0, MAX_ITERATIONS, &iterations))
        return false;
    if (!(bandwidth <= 1 && bandwidth * (double)x.count >= 2))
        return ss_call_fail(call, "bandwidth must be at most 1, and cover 2 of the %zu points; found %g",
                            x.count, bandwidth);

    sample s = {.query = query,
                .x = x.items,
                .y = y.items,
                .trust = ss_alloc(query, x.count, sizeof(double)),
                .count = x.count,
                .width = (size_t)(bandwidth * (double)x.count)};
    SS_TICKING (query, i, x.count)
        s.trust[i] = 1;
    double *fitted = ss_new_numbers(&query->arena, x.count);
    do
        smooth(&s, fitted);
    while (iterations-- > 0 && distrust_outliers(&s, fitted));
    ss_free(query, s.trust);
    return ss_result_spline(call, x, fitted, result);
}

static const ss_function functions[] = {
    {.doc =
         {"loess", "loess([x,] y, bandwidth=0.25, robustIterations=2)",
          "A smooth curve from local regressions, each over the share `bandwidth` of the points.",
          "precision(valueAt(loess(array(1, 2.2, 2.9, 4.1, 5, 60, 7.1, 7.8, 9, 10.2), bandwidth=1), 5), 0)",
          "6.0"},
     .min_args = 1,
     .max_args = 2,
     .options = "bandwidth robustIterations",
     .row = loess},
};

const ss_family ss_loess_family = SS_FAMILY("Curve fitting", functions);
