/* Loader's saddle-point form for the powers and factorials, and Lentz's method for continued fractions. */
#include "evaluators/numeric/tails.h"

#include <float.h>
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_sf_log.h>
#include <math.h>

#define CONVERGED (4 * DBL_EPSILON)

ss_tails ss_normal_tails(double z)
{
    double outer = erfc(fabs(z) * M_SQRT1_2) / 2;
    return z < 0 ? (ss_tails){outer, 1 - outer} : (ss_tails){1 - outer, outer};
}

/* k log(k / mean) + mean - k, without the cancellation. */
static double deviance(double k, double mean)
{
    if (fabs(mean - k) < k / 2)
        return -k * gsl_sf_log_1plusx_mx((mean - k) / k);
    return k * (log(k) - log(mean)) + mean - k;
}

double ss_poisson_mass(double k, double mean)
{
    if (k == 0 || isinf(mean))
        return exp(-mean);
    return exp(-deviance(k, mean)) / (sqrt(2 * M_PI * k) * gsl_sf_gammastar(k));
}

double ss_beta_kernel(double a, double b, double x, double rest)
{
    double n = a + b;
    return ss_poisson_mass(a, n * x) * ss_poisson_mass(b, n * rest) / ss_poisson_mass(n, n) * (a / n) * b;
}

double ss_binomial_mass(double k, double trials, double p)
{
    return ss_poisson_mass(k, trials * p) * ss_poisson_mass(trials - k, trials * (1 - p)) /
           ss_poisson_mass(trials, trials);
}

/* b0 + a1 / (b1 + a2 / (b2 + ...)) so far. */
typedef struct {
    double value;
    double upper;
    double lower;
} fraction;

static double away_from_zero(double number)
{
    return number == 0 ? 1e-150 : number;
}

/* False once the fraction has settled. */
static bool extend(fraction *f, double a, double b)
{
    f->lower = 1 / away_from_zero(b + a * f->lower);
    f->upper = away_from_zero(b + a / f->upper);
    f->value *= f->upper * f->lower;
    return fabs(f->upper * f->lower - 1) > CONVERGED;
}

ss_tails ss_gamma_tails(ss_query *query, double shape, double x)
{
    if (x <= 0)
        return (ss_tails){0, 1};
    double mass = ss_poisson_mass(shape, x);
    if (x < shape + 1) {
        double sum = 1;
        double term = 1;
        for (int64_t k = 1; term > sum * DBL_EPSILON / 1024; k++, ss_tick(query, 1))
            sum += term *= x / (shape + (double)k);
        double below = fmin(mass * sum, 1);
        return (ss_tails){below, 1 - below};
    }
    fraction f = {x + 1 - shape, x + 1 - shape, 0};
    for (int64_t k = 1;
         mass > 0 && extend(&f, (double)k * (shape - (double)k), x + 1 - shape + 2 * (double)k); k++)
        ss_tick(query, 1);
    double above = shape * mass / f.value;
    return (ss_tails){1 - above, above};
}

/* Settles quickly for x below the mean. */
static double beta_below(ss_query *query, double a, double b, double x, double rest)
{
    fraction f = {1, 1, 0};
    bool moving = true;
    for (int64_t step = 0; moving; step++, ss_tick(query, 2)) {
        double k = (double)step;
        moving = extend(&f, -(a + k) / (a + 2 * k) * (a + b + k) / (a + 2 * k + 1) * x, 1);
        moving |= extend(&f, (k + 1) / (a + 2 * k + 1) * (b - k - 1) / (a + 2 * k + 2) * x, 1);
    }
    double below = ss_beta_kernel(a, b, x, rest) / (a * f.value);
    return below > 1 ? 1 : below;
}

ss_tails ss_beta_tails(ss_query *query, double a, double b, double x, double rest)
{
    if (x <= 0 || rest <= 0)
        return (ss_tails){x > 0, x <= 0};
    if (x * (a + b + 2) < a + 1) {
        double below = beta_below(query, a, b, x, rest);
        return (ss_tails){below, 1 - below};
    }
    double above = beta_below(query, b, a, rest, x);
    return (ss_tails){1 - above, above};
}

double ss_f_test(ss_query *query, double ratio, double freedom_above, double freedom_below)
{
    double odds = ratio * freedom_above / freedom_below;
    if (isnan(odds))
        return NAN;
    return ss_beta_tails(query, freedom_above / 2, freedom_below / 2, 1 / (1 + 1 / odds), 1 / (1 + odds))
        .above;
}
