/* The distributions of whole numbers that have a formula. */
#include "evaluators/distribution/distribution.h"

#include <float.h>
#include <gsl/gsl_randist.h>
#include <math.h>

#define FIRST (d->parameters[0])
#define SECOND (d->parameters[1])

/* How many terms of Zipf's sum are added one by one before a formula takes over. */
enum { ZIPF_TERMS = 48 };

static const ss_tails all_above = {0, 1};
static const ss_tails all_below = {1, 0};

static ss_tails swapped(ss_tails tails)
{
    return (ss_tails){tails.above, tails.below};
}

static ss_tails poisson_tails(const ss_distribution *d, double k)
{
    if (k < 0 || k > SS_LARGEST_SHAPE)
        return k < 0 ? all_above : all_below;
    return swapped(ss_gamma_tails(d->query, k + 1, FIRST));
}

static double poisson_density(const ss_distribution *d, double k)
{
    return k < 0 || k > SS_LARGEST_SHAPE ? 0 : ss_poisson_mass(k, FIRST);
}

static double poisson_draw(const ss_distribution *d, const gsl_rng *generator)
{
    return gsl_ran_poisson(generator, FIRST);
}

static ss_tails binomial_tails(const ss_distribution *d, double k)
{
    if (k < 0 || k >= FIRST)
        return k < 0 ? all_above : all_below;
    return swapped(ss_beta_tails(d->query, k + 1, FIRST - k, SECOND, 1 - SECOND));
}

static double binomial_density(const ss_distribution *d, double k)
{
    return k < 0 || k > FIRST ? 0 : ss_binomial_mass(k, FIRST, SECOND);
}

static double binomial_draw(const ss_distribution *d, const gsl_rng *generator)
{
    return gsl_ran_binomial(generator, SECOND, (unsigned)FIRST);
}

static ss_tails geometric_tails(const ss_distribution *d, double k)
{
    double log_above = (k + 1) * log1p(-FIRST);
    return k < 0 ? all_above : (ss_tails){-expm1(log_above), exp(log_above)};
}

static double geometric_density(const ss_distribution *d, double k)
{
    return k < 0 ? 0 : FIRST * geometric_tails(d, k - 1).above;
}

/* GSL's overflows for a small probability. */
static double geometric_draw(const ss_distribution *d, const gsl_rng *generator)
{
    return floor(log(gsl_rng_uniform_pos(generator)) / log1p(-FIRST));
}

static ss_tails uniform_tails(const ss_distribution *d, double k)
{
    double count = SECOND - FIRST + 1;
    k = fmin(fmax(k, FIRST - 1), SECOND);
    return (ss_tails){(k - FIRST + 1) / count, (SECOND - k) / count};
}

static double uniform_density(const ss_distribution *d, double k)
{
    return k < FIRST || k > SECOND ? 0 : 1 / (SECOND - FIRST + 1);
}

static double uniform_draw(const ss_distribution *d, const gsl_rng *generator)
{
    (void)generator;
    return FIRST + (double)ss_draw_below(d->query, (uint64_t)(SECOND - FIRST + 1));
}

static const char *check_uniform(ss_distribution *d)
{
    return FIRST <= SECOND ? NULL : "argument 1 must not be greater than argument 2";
}

/* The integral of t^-s from 1 to x, and its inverse. */
static double power_integral(double s, double x)
{
    return s == 1 ? log(x) : expm1((1 - s) * log(x)) / (1 - s);
}

static double power_integral_inverse(double s, double area)
{
    return exp(s == 1 ? area : log1p(fmax((1 - s) * area, -1)) / (1 - s));
}

/* What the Euler-Maclaurin formula adds to the integral at one end. */
static double end_correction(double s, double k)
{
    return pow(k, -s) * s / (12 * k) * (1 - (s + 1) * (s + 2) / (60 * k * k));
}

/* The sum of k^-s from `first` to `last`. */
static double power_sum(const ss_distribution *d, double first, double last)
{
    double s = SECOND;
    double sum = 0;
    ss_tick(d->query, ZIPF_TERMS);
    for (int i = 0; i < ZIPF_TERMS && first <= last; i++)
        sum += pow(first++, -s);
    if (first > last)
        return sum;
    return sum + pow(first, 1 - s) * power_integral(s, last / first) + (pow(first, -s) + pow(last, -s)) / 2 +
           end_correction(s, first) - end_correction(s, last);
}

static ss_tails zipf_tails(const ss_distribution *d, double k)
{
    if (k < 1 || k >= FIRST)
        return k < 1 ? all_above : all_below;
    return (ss_tails){power_sum(d, 1, k) / d->total, power_sum(d, k + 1, FIRST) / d->total};
}

static double zipf_density(const ss_distribution *d, double k)
{
    return k < 1 || k > FIRST ? 0 : pow(k, -SECOND) / d->total;
}

/* Hörmann and Derflinger's rejection-inversion: each k owns a strip of area k^-s under t^-s, up to k + 1/2.
 */
static double zipf_draw(const ss_distribution *d, const gsl_rng *generator)
{
    double s = SECOND;
    double least = power_integral(s, 1.5) - 1;
    double most = power_integral(s, FIRST + 0.5);
    for (;;) {
        double area = gsl_ran_flat(generator, least, most);
        double x = power_integral_inverse(s, area);
        double k = fmin(fmax(round(x), 1), FIRST);
        if (k == 1 || x >= k || area >= power_integral(s, k + 0.5) - pow(k, -s))
            return k;
    }
}

static const char *prepare_zipf(ss_distribution *d)
{
    d->total = power_sum(d, 1, FIRST);
    return NULL;
}

static const ss_parameter_range rate = {DBL_MIN, 2e9, false, "a number above 0, up to 2e9"};
static const ss_parameter_range trials = {0, 2e9, true, "a whole number from 0 to 2e9"};
static const ss_parameter_range ranks = {1, 1e12, true, "a whole number from 1 to 1e12"};
static const ss_parameter_range whole = {-1e15, 1e15, true, "a whole number from -1e15 to 1e15"};
static const ss_parameter_range probability = {0, 1, false, "a probability, from 0 to 1"};
static const ss_parameter_range chance = {1e-14, 1, false, "a probability, from 1e-14 to 1"};
static const ss_parameter_range exponent = {DBL_MIN, 1000, false, "a number above 0, up to 1000"};

static const ss_function functions[] = {
    {.doc = {"poissonDistribution", "poissonDistribution(mean)", "The number of events in a period.",
             "precision(probability(poissonDistribution(1), 0), 4)", "0.3679"},
     SS_RECIPE(true, 1, poisson, NULL, &rate)},
    {.doc = {"binomialDistribution", "binomialDistribution(trials, probability)",
             "The number of successes in some trials.",
             "precision(probability(binomialDistribution(4, 0.5), 2), 6)", "0.375"},
     SS_RECIPE(true, 2, binomial, NULL, &trials, &probability)},
    {.doc = {"geometricDistribution", "geometricDistribution(probability)",
             "The number of failures before the first success.", "probability(geometricDistribution(0.2), 0)",
             "0.2"},
     SS_RECIPE(true, 1, geometric, NULL, &chance)},
    {.doc = {"uniformIntegerDistribution", "uniformIntegerDistribution(low, high)",
             "Every whole number from low to high is as likely.",
             "probability(uniformIntegerDistribution(1, 4), 4)", "0.25"},
     SS_RECIPE(true, 2, uniform, check_uniform, &whole, &whole)},
    {.doc = {"zipFDistribution", "zipFDistribution(count, exponent)",
             "Zipf's law: rank k, from 1 to count, has the weight 1 / k^exponent.",
             "probability(zipFDistribution(2, 2), 1)", "0.8"},
     SS_RECIPE(true, 2, zipf, prepare_zipf, &ranks, &exponent)},
};

const ss_family ss_discrete_family = SS_FAMILY("Discrete distributions", functions);
