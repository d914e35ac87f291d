/* enclosingDisk, by Welzl's method over the corners of the hull. */
#include "evaluators/geometry/plane.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    ss_object object;
    ss_point centre;
    double radius;
    ss_point support[3]; /* the points on its edge that define it */
    size_t support_count;
} disk;

static double distance_between(ss_point a, ss_point b)
{
    ss_point gap = ss_point_minus(a, b);
    return sqrt(ss_point_dot(gap, gap));
}

static bool encloses(const disk *d, ss_point point)
{
    double rounding = 1e-13 * d->radius + 2 * DBL_EPSILON * (fabs(point.x) + fabs(point.y));
    return distance_between(d->centre, point) <= d->radius + rounding;
}

/* The least disk with all its support on its edge. Corners of a hull are never in one line. */
static void fit_to_support(disk *d)
{
    ss_point a = d->support[0];
    ss_point b = ss_point_minus(d->support[d->support_count > 1], a);
    ss_point offset = {b.x / 2, b.y / 2};
    if (d->support_count == 3) {
        ss_point c = ss_point_minus(d->support[2], a);
        double scale = 2 * ss_point_cross(b, c);
        offset = (ss_point){(c.y * ss_point_dot(b, b) - b.y * ss_point_dot(c, c)) / scale,
                            (b.x * ss_point_dot(c, c) - c.x * ss_point_dot(b, b)) / scale};
    }
    d->centre = (ss_point){a.x + offset.x, a.y + offset.y};
    d->radius = hypot(offset.x, offset.y);
}

/* Grows the disk around the first `count` points, keeping the first `fixed` of its support on its edge. */
static void enclose(ss_query *query, const ss_point *points, size_t count, size_t fixed, disk *d)
{
    SS_TICKING (query, i, count) {
        if (d->support_count && encloses(d, points[i]))
            continue;
        d->support[fixed] = points[i];
        d->support_count = fixed + 1;
        fit_to_support(d);
        if (d->support_count < SS_COUNT(d->support))
            enclose(query, points, i, fixed + 1, d);
    }
}

static ss_value describe_disk(const ss_object *object, ss_arena *arena)
{
    const disk *d = (const disk *)object;
    return ss_string(
        ss_sprintf(arena, "enclosingDisk(center %g %g, radius %g)", d->centre.x, d->centre.y, d->radius));
}

static const ss_object_class disk_class = {.name = "an enclosing disk", .plain = describe_disk};

/* The expected time is linear only in a random order. A fixed one keeps the answer the same on every run. */
static void shuffle(ss_query *query, ss_points points)
{
    unsigned short state[3] = {1, 2, 3};
    SS_TICKING (query, i, points.count) {
        size_t other = (size_t)nrand48(state) % (i + 1);
        ss_point kept = points.items[i];
        points.items[i] = points.items[other];
        points.items[other] = kept;
    }
}

static bool enclosing_disk(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_points corners;
    if (!ss_arg_corners(call, args, call->arena, &corners))
        return false;
    shuffle(call->query, corners);
    disk *d = ss_new(&call->query->arena, disk);
    d->object.class = &disk_class;
    enclose(call->query, corners.items, corners.count, 0, d);
    *result = ss_object_value(&d->object);
    return true;
}

static const disk *arg_disk(ss_call *call, const ss_value *args)
{
    return (const disk *)ss_arg_object(call, args, 0, &disk_class);
}

static bool get_centre(ss_call *call, const ss_value *args, ss_value *result)
{
    const disk *d = arg_disk(call, args);
    if (d)
        ss_result_point(call, d->centre, result);
    return d;
}

static bool get_radius(ss_call *call, const ss_value *args, ss_value *result)
{
    const disk *d = arg_disk(call, args);
    if (d)
        *result = ss_double(d->radius);
    return d;
}

static bool get_support(ss_call *call, const ss_value *args, ss_value *result)
{
    const disk *d = arg_disk(call, args);
    if (d)
        ss_result_points(call, (ss_points){(ss_point *)d->support, d->support_count}, result);
    return d;
}

#define DISK "enclosingDisk(matrix(array(0, 0), array(3, 3), array(6, 8)))"

static const ss_function functions[] = {
    {.doc = {"enclosingDisk", "enclosingDisk(matrix)",
             "The least disk around the rows of a matrix with two columns.", "getRadius(" DISK ")", "5.0"},
     .min_args = 1,
     .max_args = 1,
     .row = enclosing_disk},
    {.doc = {"getCenter", "getCenter(disk)", "The centre of a disk.", "getCenter(" DISK ")", "[3.0, 4.0]"},
     .min_args = 1,
     .max_args = 1,
     .row = get_centre},
    {.doc = {"getRadius", "getRadius(disk)", "The radius of a disk.", "getRadius(" DISK ")", "5.0"},
     .min_args = 1,
     .max_args = 1,
     .row = get_radius},
    {.doc = {"getSupportPoints", "getSupportPoints(disk)",
             "The two or three points on a disk's edge that define it.",
             "sumColumns(getSupportPoints(" DISK "))", "[6.0, 8.0]"},
     .min_args = 1,
     .max_args = 1,
     .row = get_support},
};

const ss_family ss_disk_family = SS_FAMILY("Geometry", functions);
