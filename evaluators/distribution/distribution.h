/* A probability distribution of one variable. */
#pragma once

#include "evaluators/numeric/numbers.h"
#include "evaluators/numeric/random.h"
#include "evaluators/numeric/tails.h"

typedef struct ss_distribution ss_distribution;

/* Neither `tails` nor `density` is called with NaN or an infinity; if `discrete`, only with whole numbers. */
typedef struct {
    bool discrete;
    ss_tails (*tails)(const ss_distribution *d, double x);
    double (*density)(const ss_distribution *d, double x); /* if `discrete`, the probability of x */
    double (*draw)(const ss_distribution *d, const gsl_rng *generator);
} ss_distribution_kind;

struct ss_distribution {
    ss_object object;
    ss_query *query;
    const ss_distribution_kind *kind;
    const char *name;
    double parameters[3];
    double total;      /* of the weights, where they are not probabilities */
    ss_numbers points; /* where to plot it; empty if that is anywhere in its range */
};

/* Makes *result a distribution, in a cleared struct of `size` bytes that begins with one. */
void *ss_result_distribution(ss_call *call, const ss_distribution_kind *kind, size_t size, ss_value *result);

/* NULL if the value is none. */
const ss_distribution *ss_as_distribution(const ss_value *value);
bool ss_arg_distribution(ss_call *call, const ss_value *args, size_t index, const ss_distribution **d);

/* For any x. */
ss_tails ss_distribution_tails(const ss_distribution *d, double x);
double ss_distribution_density(const ss_distribution *d, double x);

/* The least x at which the probability of at most x reaches `share`. */
double ss_distribution_quantile(const ss_distribution *d, double share);

/* The first of the ascending `totals` that is above `value`, or `totals.count`. */
size_t ss_first_above(ss_numbers totals, double value);

/* The range of a parameter, for ss_distribution_from(). */
typedef struct {
    double least;
    double most;
    bool whole;
    const char *description;
} ss_parameter_range;

/* The `data` of a function whose `row` is ss_distribution_from(). */
typedef struct {
    ss_distribution_kind kind;
    const ss_parameter_range *ranges[3];
    /* Optional. Completes a distribution that has its parameters, or says what is wrong with them. */
    const char *(*prepare)(ss_distribution *d);
} ss_distribution_recipe;

bool ss_distribution_from(ss_call *call, const ss_value *args, ss_value *result);

/* The rest of such a function's row, given NAME_tails, NAME_density, NAME_draw, and the ranges last. */
#define SS_RECIPE(discrete, count, name, prepare, ...)                                                       \
    .min_args = (count), .max_args = (count), .row = ss_distribution_from,                                   \
    .data = &(const ss_distribution_recipe)                                                                  \
    {                                                                                                        \
        {(discrete), name##_tails, name##_density, name##_draw}, {__VA_ARGS__}, (prepare)                    \
    }
