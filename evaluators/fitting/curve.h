/* A fitted function of one variable. To other functions it is the vector of its values at the given x. */
#pragma once

#include "evaluators/fitting/model.h"

typedef struct ss_curve ss_curve;

typedef struct {
    void (*evaluate)(ss_query *query, const ss_curve *curve, ss_numbers x, double *y);
    /* The integral from x[0] to each x. */
    void (*integrate)(ss_query *query, const ss_curve *curve, ss_numbers x, double *areas);
    /* The `shape` of the derivative, in the query's arena. */
    const void *(*differentiate)(ss_query *query, const ss_curve *curve);
    bool bounded; /* defined only from the first x to the last */
} ss_curve_kind;

struct ss_curve {
    ss_model model;
    const ss_curve_kind *kind;
    const void *shape; /* the kind's own */
    ss_numbers x;
};

/* All must be in the query's arena. Without `values`, the curve is evaluated at x. */
void ss_result_curve(ss_call *call, const ss_curve_kind *kind, const void *shape, ss_numbers x,
                     const double *values, ss_value *result);

/* NULL if the value is no curve. */
const ss_curve *ss_as_curve(const ss_value *value);

/*
 * Reads the first `count` arguments as x and y, or as y alone, with x = 0, 1, 2... All are finite, and x is
 * in the query's arena. `rules` may add SS_ASCENDING, for x.
 */
bool ss_arg_points(ss_call *call, const ss_value *args, size_t count, size_t least, unsigned rules,
                   ss_numbers *x, ss_numbers *y);

/* 0, 1, 2... in the query's arena. */
ss_numbers ss_positions(ss_query *query, size_t count);

/* Fails unless `x` lies between the first and the last of `knots`. */
bool ss_check_within(ss_call *call, double x, ss_numbers knots);
