/* The continuous distributions that have a formula. Their parameters come in Solr's order, not GSL's. */
#include "evaluators/distribution/distribution.h"

#include <float.h>
#include <gsl/gsl_randist.h>
#include <math.h>

#define FIRST (d->parameters[0])
#define SECOND (d->parameters[1])
#define THIRD (d->parameters[2])

static ss_tails normal_tails(const ss_distribution *d, double x)
{
    return ss_normal_tails((x - FIRST) / SECOND);
}

static double normal_density(const ss_distribution *d, double x)
{
    return gsl_ran_gaussian_pdf(x - FIRST, SECOND);
}

static double normal_draw(const ss_distribution *d, const gsl_rng *generator)
{
    return FIRST + gsl_ran_gaussian_ziggurat(generator, SECOND);
}

static ss_tails log_normal_tails(const ss_distribution *d, double x)
{
    return ss_normal_tails((log(fmax(x, 0)) - SECOND) / FIRST);
}

static double log_normal_density(const ss_distribution *d, double x)
{
    return gsl_ran_lognormal_pdf(x, SECOND, FIRST);
}

static double log_normal_draw(const ss_distribution *d, const gsl_rng *generator)
{
    return exp(SECOND + gsl_ran_gaussian_ziggurat(generator, FIRST));
}

static ss_tails beta_tails(const ss_distribution *d, double x)
{
    return ss_beta_tails(d->query, FIRST, SECOND, x, 1 - x);
}

static double beta_density(const ss_distribution *d, double x)
{
    if (x <= 0 || x >= 1)
        return gsl_ran_beta_pdf(x, FIRST, SECOND);
    return ss_beta_kernel(FIRST, SECOND, x, 1 - x) / (x * (1 - x));
}

static double beta_draw(const ss_distribution *d, const gsl_rng *generator)
{
    return gsl_ran_beta(generator, FIRST, SECOND);
}

static ss_tails gamma_tails(const ss_distribution *d, double x)
{
    return ss_gamma_tails(d->query, FIRST, x / SECOND);
}

static double gamma_density(const ss_distribution *d, double x)
{
    return x <= 0 ? gsl_ran_gamma_pdf(x, FIRST, SECOND) : ss_poisson_mass(FIRST, x / SECOND) * FIRST / x;
}

static double gamma_draw(const ss_distribution *d, const gsl_rng *generator)
{
    return gsl_ran_gamma(generator, FIRST, SECOND);
}

static ss_tails weibull_tails(const ss_distribution *d, double x)
{
    double hazard = pow(fmax(x, 0) / SECOND, FIRST);
    return (ss_tails){-expm1(-hazard), exp(-hazard)};
}

static double weibull_density(const ss_distribution *d, double x)
{
    return gsl_ran_weibull_pdf(x, SECOND, FIRST);
}

static double weibull_draw(const ss_distribution *d, const gsl_rng *generator)
{
    return gsl_ran_weibull(generator, SECOND, FIRST);
}

static ss_tails triangular_tails(const ss_distribution *d, double x)
{
    if (x <= FIRST || x >= THIRD)
        return (ss_tails){x > FIRST, x <= FIRST};
    double end = x < SECOND ? FIRST : THIRD;
    double corner = (x - end) / (SECOND - end) * fabs(x - end) / (THIRD - FIRST);
    return x < SECOND ? (ss_tails){corner, 1 - corner} : (ss_tails){1 - corner, corner};
}

static double triangular_density(const ss_distribution *d, double x)
{
    double end = x < SECOND ? FIRST : THIRD;
    double height = x == SECOND ? 1 : (x - end) / (SECOND - end);
    return x < FIRST || x > THIRD ? 0 : 2 * height / (THIRD - FIRST);
}

static double triangular_draw(const ss_distribution *d, const gsl_rng *generator)
{
    double share = gsl_rng_uniform(generator);
    double width = THIRD - FIRST;
    double left = (SECOND - FIRST) / width;
    return share < left ? FIRST + width * sqrt(share * left) : THIRD - width * sqrt((1 - share) * (1 - left));
}

static const char *check_triangular(ss_distribution *d)
{
    return FIRST < THIRD && FIRST <= SECOND && SECOND <= THIRD
               ? NULL
               : "argument 1 must be less than argument 3, and argument 2 must lie between them";
}

static ss_tails uniform_tails(const ss_distribution *d, double x)
{
    x = fmin(fmax(x, FIRST), SECOND);
    return (ss_tails){(x - FIRST) / (SECOND - FIRST), (SECOND - x) / (SECOND - FIRST)};
}

static double uniform_density(const ss_distribution *d, double x)
{
    return x < FIRST || x > SECOND ? 0 : 1 / (SECOND - FIRST);
}

static double uniform_draw(const ss_distribution *d, const gsl_rng *generator)
{
    return gsl_ran_flat(generator, FIRST, SECOND);
}

static const char *check_uniform(ss_distribution *d)
{
    return FIRST < SECOND ? NULL : "argument 1 must be less than argument 2";
}

static ss_tails constant_tails(const ss_distribution *d, double x)
{
    return (ss_tails){x >= FIRST, x < FIRST};
}

static double constant_density(const ss_distribution *d, double x)
{
    return x == FIRST;
}

static double constant_draw(const ss_distribution *d, const gsl_rng *generator)
{
    (void)generator;
    return FIRST;
}

static const char *prepare_constant(ss_distribution *d)
{
    d->points = (ss_numbers){d->parameters, 1};
    return NULL;
}

static const ss_parameter_range any = {-DBL_MAX, DBL_MAX, false, "a finite number"};
static const ss_parameter_range positive = {DBL_MIN, DBL_MAX, false, "a finite number above 0"};
static const ss_parameter_range shape = {1e-100, SS_LARGEST_SHAPE, false, "a number from 1e-100 to 1e12"};

static const ss_function functions[] = {
    {.doc = {"normalDistribution", "normalDistribution(mean, deviation)", "The normal distribution.",
             "cumulativeProbability(normalDistribution(100, 15), 100)", "0.5"},
     SS_RECIPE(false, 2, normal, NULL, &any, &positive)},
    {.doc = {"logNormalDistribution", "logNormalDistribution(sigma, mu)",
             "The distribution whose logarithm is normal, with deviation sigma and mean mu.",
             "cumulativeProbability(logNormalDistribution(0.5, 0), 1)", "0.5"},
     SS_RECIPE(false, 2, log_normal, NULL, &positive, &any)},
    {.doc = {"betaDistribution", "betaDistribution(alpha, beta)", "The beta distribution, between 0 and 1.",
             "precision(cumulativeProbability(betaDistribution(2, 1), 0.5), 6)", "0.25"},
     SS_RECIPE(false, 2, beta, NULL, &shape, &shape)},
    {.doc = {"gammaDistribution", "gammaDistribution(shape, scale)", "The gamma distribution.",
             "precision(cumulativeProbability(gammaDistribution(2, 3), 6), 4)", "0.594"},
     SS_RECIPE(false, 2, gamma, NULL, &shape, &positive)},
    {.doc = {"weibullDistribution", "weibullDistribution(shape, scale)", "The Weibull distribution.",
             "precision(cumulativeProbability(weibullDistribution(2, 9), 9), 4)", "0.6321"},
     SS_RECIPE(false, 2, weibull, NULL, &shape, &positive)},
    {.doc = {"triangularDistribution", "triangularDistribution(low, mode, high)",
             "The triangular distribution.", "cumulativeProbability(triangularDistribution(0, 2, 4), 1)",
             "0.125"},
     SS_RECIPE(false, 3, triangular, check_triangular, &any, &any, &any)},
    {.doc = {"uniformDistribution", "uniformDistribution(low, high)", "Every number in a range is as likely.",
             "cumulativeProbability(uniformDistribution(0, 8), 2)", "0.25"},
     SS_RECIPE(false, 2, uniform, check_uniform, &any, &any)},
    {.doc = {"constantDistribution", "constantDistribution(number)", "Always the same number.",
             "sample(constantDistribution(7))", "7.0"},
     SS_RECIPE(false, 1, constant, prepare_constant, &any)},
};

const ss_family ss_continuous_family = SS_FAMILY("Continuous distributions", functions);
