/*
 * The incomplete gamma and beta functions, and the tests' p-values that stand on them. GSL's give NaN or lose
 * all digits once a parameter is in the millions, which counts of documents often are.
 */
#pragma once

#include "engine/core/query.h"

/* The probabilities of at most x, and of more. The smaller one keeps its digits. */
typedef struct {
    double below;
    double above;
} ss_tails;

/* The work grows with the root of a shape, so callers keep shapes below this. */
#define SS_LARGEST_SHAPE 1e12

ss_tails ss_normal_tails(double z);
ss_tails ss_gamma_tails(ss_query *query, double shape, double x);

/* `rest` is 1 - x, which the caller may know more exactly. */
ss_tails ss_beta_tails(ss_query *query, double a, double b, double x, double rest);

/* mean^k e^-mean / k!, also for a fractional k. */
double ss_poisson_mass(double k, double mean);
double ss_binomial_mass(double k, double trials, double p);

/* x^a rest^b / B(a, b) */
double ss_beta_kernel(double a, double b, double x, double rest);

/* The p-value of an F ratio. With 1 degree of freedom above, that of a two-sided t test of its root. */
double ss_f_test(ss_query *query, double ratio, double freedom_above, double freedom_below);
