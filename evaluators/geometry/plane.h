/* Points in the plane, which come as the rows of a matrix with two columns. */
#pragma once

#include "evaluators/numeric/matrix.h"

typedef struct {
    double x, y;
} ss_point;

typedef struct {
    ss_point *items;
    size_t count;
} ss_points;

static inline ss_point ss_point_minus(ss_point a, ss_point b)
{
    return (ss_point){a.x - b.x, a.y - b.y};
}

static inline double ss_point_dot(ss_point a, ss_point b)
{
    return a.x * b.x + a.y * b.y;
}

/* Positive if b lies to the left of a. */
static inline double ss_point_cross(ss_point a, ss_point b)
{
    return a.x * b.y - a.y * b.x;
}

/* The corners of the convex hull of the matrix in argument 1, anticlockwise from the leftmost; in `arena`. */
bool ss_arg_corners(ss_call *call, const ss_value *args, ss_arena *arena, ss_points *corners);

void ss_result_points(ss_call *call, ss_points points, ss_value *result);
void ss_result_point(ss_call *call, ss_point point, ss_value *result);
