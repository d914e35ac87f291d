/* convexHull, by Andrew's monotone chain, and what can be asked of a hull. */
#include "evaluators/geometry/plane.h"
#include "evaluators/numeric/sort.h"

#include <float.h>
#include <math.h>

enum { DIRECTIONS = 8 };

/* Products of three coordinates must not overflow. */
#define LARGEST_COORDINATE 1e100

typedef struct {
    ss_object object;
    ss_points corners;
    double area, boundary;
    ss_point centre;
} hull;

static ss_point point_at(const ss_matrix *matrix, size_t row)
{
    return (ss_point){matrix->cells[2 * row], matrix->cells[2 * row + 1]};
}

static bool arg_plane(ss_call *call, const ss_value *args, size_t index, const ss_matrix **matrix)
{
    if (!ss_arg_matrix(call, args, index, SS_ANY_NUMBERS, matrix))
        return false;
    if ((*matrix)->columns != 2)
        return ss_call_fail(call, "argument %zu must have 2 columns, found %zu", index + 1,
                            (*matrix)->columns);
    SS_TICKING (call->query, i, 2 * (*matrix)->rows)
        if (!(fabs((*matrix)->cells[i]) <= LARGEST_COORDINATE))
            return ss_call_fail(call,
                                "argument %zu must hold only finite numbers up to %g, found %g in row %zu",
                                index + 1, LARGEST_COORDINATE, (*matrix)->cells[i], i / 2);
    return true;
}

/* By more than the rounding of the coordinates could explain. */
static bool turns_left(ss_point from, ss_point via, ss_point to)
{
    ss_point way = ss_point_minus(to, from);
    double size = fabs(way.x) * (fabs(from.y) + fabs(to.y)) + fabs(way.y) * (fabs(from.x) + fabs(to.x));
    return ss_point_cross(ss_point_minus(via, from), way) > 2 * DBL_EPSILON * size;
}

static void find_extremes(ss_query *query, const ss_matrix *matrix, ss_point *extremes)
{
    static const ss_point directions[DIRECTIONS] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                                    {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
    double reach[DIRECTIONS];
    for (size_t d = 0; d < DIRECTIONS; d++) {
        extremes[d] = point_at(matrix, 0);
        reach[d] = ss_point_dot(extremes[d], directions[d]);
    }
    SS_TICKING (query, row, matrix->rows) {
        ss_point point = point_at(matrix, row);
#pragma GCC unroll 8
        for (size_t d = 0; d < DIRECTIONS; d++)
            if (ss_point_dot(point, directions[d]) > reach[d]) {
                reach[d] = ss_point_dot(point, directions[d]);
                extremes[d] = point;
            }
    }
}

/* Most points lie inside the polygon of the extremes in eight directions, and need no sorting. */
static size_t keep_outer(ss_query *query, const ss_matrix *matrix, double *xs, double *ys)
{
    ss_point extremes[DIRECTIONS], starts[DIRECTIONS], ways[DIRECTIONS];
    find_extremes(query, matrix, extremes);
    size_t edges = 0, count = 0;
    for (size_t d = 0; d < DIRECTIONS; d++) {
        starts[edges] = extremes[d];
        ways[edges] = ss_point_minus(extremes[(d + 1) % DIRECTIONS], extremes[d]);
        edges += ways[edges].x != 0 || ways[edges].y != 0;
    }
    SS_TICKING (query, row, matrix->rows) {
        ss_point point = point_at(matrix, row);
        bool inside = edges > 0;
        for (size_t e = 0; e < edges; e++)
            inside &= ss_point_cross(ways[e], ss_point_minus(point, starts[e])) > 0;
        xs[count] = point.x + 0.0;
        ys[count] = point.y;
        count += !inside;
    }
    return count;
}

/* The outer points by x and then y, of each x only the lowest and the highest; for the caller to ss_free().
 */
static ss_points sorted_candidates(ss_query *query, const ss_matrix *matrix)
{
    double *xs = ss_alloc(query, matrix->rows, 2 * sizeof *xs);
    double *ys = xs + matrix->rows;
    size_t count = keep_outer(query, matrix, xs, ys);
    uint32_t *order = ss_order_of_numbers(query, (ss_numbers){xs, count});
    ss_points sorted = {ss_alloc(query, count, sizeof(ss_point)), 0};
    for (size_t i = 0; i < count;) {
        ss_point low = {xs[order[i]], ys[order[i]]};
        ss_point high = low;
        for (; i < count && xs[order[i]] == low.x; i++) {
            low.y = SS_MIN(low.y, ys[order[i]]);
            high.y = SS_MAX(high.y, ys[order[i]]);
            ss_tick(query, 1);
        }
        sorted.items[sorted.count++] = low;
        if (high.y > low.y)
            sorted.items[sorted.count++] = high;
    }
    ss_free(query, order);
    ss_free(query, xs);
    return sorted;
}

/* The first `fixed` corners of the chain stay. */
static void extend_chain(ss_points *chain, size_t fixed, ss_point point)
{
    while (chain->count > fixed &&
           !turns_left(chain->items[chain->count - 2], chain->items[chain->count - 1], point))
        chain->count--;
    chain->items[chain->count++] = point;
}

bool ss_arg_corners(ss_call *call, const ss_value *args, ss_arena *arena, ss_points *corners)
{
    ss_query *query = call->query;
    const ss_matrix *matrix;
    if (!arg_plane(call, args, 0, &matrix))
        return false;
    ss_points sorted = sorted_candidates(query, matrix);
    ss_points chain = {ss_alloc(query, 2 * sorted.count, sizeof(ss_point)), 0};
    SS_TICKING (query, i, sorted.count)
        extend_chain(&chain, 1, sorted.items[i]);
    size_t lower = chain.count;
    SS_TICKING (query, i, sorted.count - 1)
        extend_chain(&chain, lower, sorted.items[sorted.count - 2 - i]);
    /* The chain has come back to its start. */
    corners->count = chain.count - (chain.count > 1);
    corners->items = ss_new_array(arena, ss_point, corners->count);
    SS_TICKING (query, i, corners->count)
        corners->items[i] = chain.items[i];
    ss_free(query, chain.items);
    ss_free(query, sorted.items);
    return true;
}

void ss_result_points(ss_call *call, ss_points points, ss_value *result)
{
    double *cells = ss_result_matrix(call, points.count, 2, result)->cells;
    SS_TICKING (call->query, i, points.count) {
        cells[2 * i] = points.items[i].x;
        cells[2 * i + 1] = points.items[i].y;
    }
}

void ss_result_point(ss_call *call, ss_point point, ss_value *result)
{
    double *items = ss_result_vector(call, 2, result);
    items[0] = point.x;
    items[1] = point.y;
}

static ss_point corner_after(const hull *h, size_t i)
{
    return h->corners.items[i + 1 < h->corners.count ? i + 1 : 0];
}

/* Adds up the triangles that fan out from the first corner. */
static void measure(ss_query *query, hull *h)
{
    ss_point origin = h->corners.items[0];
    ss_point moment = {0, 0};
    SS_TICKING (query, i, h->corners.count) {
        ss_point a = ss_point_minus(h->corners.items[i], origin);
        ss_point b = ss_point_minus(corner_after(h, i), origin);
        double area = ss_point_cross(a, b) / 2;
        h->area += area;
        h->boundary += hypot(b.x - a.x, b.y - a.y);
        moment = (ss_point){moment.x + area * (a.x + b.x), moment.y + area * (a.y + b.y)};
    }
    ss_point last = h->corners.items[h->corners.count - 1];
    h->centre = h->area > 0
                    ? (ss_point){origin.x + moment.x / (3 * h->area), origin.y + moment.y / (3 * h->area)}
                    : (ss_point){(origin.x + last.x) / 2, (origin.y + last.y) / 2};
}

static ss_value describe_hull(const ss_object *object, ss_arena *arena)
{
    return ss_string(ss_sprintf(arena, "convexHull(%zu vertices)", ((const hull *)object)->corners.count));
}

static const ss_object_class hull_class = {.name = "a convex hull", .plain = describe_hull};

static bool convex_hull(ss_call *call, const ss_value *args, ss_value *result)
{
    hull *h = ss_new(&call->query->arena, hull);
    h->object.class = &hull_class;
    if (!ss_arg_corners(call, args, &call->query->arena, &h->corners))
        return false;
    measure(call->query, h);
    *result = ss_object_value(&h->object);
    return true;
}

static const hull *arg_hull(ss_call *call, const ss_value *args)
{
    return (const hull *)ss_arg_object(call, args, 0, &hull_class);
}

static bool get_vertices(ss_call *call, const ss_value *args, ss_value *result)
{
    const hull *h = arg_hull(call, args);
    if (h)
        ss_result_points(call, h->corners, result);
    return h;
}

static bool get_area(ss_call *call, const ss_value *args, ss_value *result)
{
    const hull *h = arg_hull(call, args);
    if (h)
        *result = ss_double(h->area);
    return h;
}

static bool get_boundary(ss_call *call, const ss_value *args, ss_value *result)
{
    const hull *h = arg_hull(call, args);
    if (h)
        *result = ss_double(h->boundary);
    return h;
}

static bool get_centre(ss_call *call, const ss_value *args, ss_value *result)
{
    const hull *h = arg_hull(call, args);
    if (h)
        ss_result_point(call, h->centre, result);
    return h;
}

static ss_point nearest_on_border(ss_query *query, const hull *h, ss_point point)
{
    ss_point nearest = h->corners.items[0];
    double least = INFINITY;
    SS_TICKING (query, i, h->corners.count) {
        ss_point from = h->corners.items[i];
        ss_point to = corner_after(h, i);
        ss_point edge = ss_point_minus(to, from);
        double along = ss_point_dot(ss_point_minus(point, from), edge) / ss_point_dot(edge, edge);
        ss_point foot = along >= 1  ? to
                        : along > 0 ? (ss_point){from.x + along * edge.x, from.y + along * edge.y}
                                    : from;
        ss_point gap = ss_point_minus(point, foot);
        if (ss_point_dot(gap, gap) <= least) {
            least = ss_point_dot(gap, gap);
            nearest = foot;
        }
    }
    return nearest;
}

static bool project_to_border(ss_call *call, const ss_value *args, ss_value *result)
{
    const hull *h = arg_hull(call, args);
    const ss_matrix *matrix;
    if (!h || !arg_plane(call, args, 1, &matrix))
        return false;
    double *cells = ss_result_matrix(call, matrix->rows, 2, result)->cells;
    for (size_t row = 0; row < matrix->rows; row++) {
        ss_point foot = nearest_on_border(call->query, h, point_at(matrix, row));
        cells[2 * row] = foot.x;
        cells[2 * row + 1] = foot.y;
    }
    return true;
}

#define TRIANGLE "convexHull(matrix(array(0, 3), array(1, 1), array(4, 0), array(0, 0)))"

static const ss_function functions[] = {
    {.doc = {"convexHull", "convexHull(matrix)",
             "The least convex polygon around the rows of a matrix with two columns.",
             "rowCount(getVertices(" TRIANGLE "))", "3"},
     .min_args = 1,
     .max_args = 1,
     .row = convex_hull},
    {.doc = {"getVertices", "getVertices(hull)", "The corners of a hull, anticlockwise from the leftmost.",
             "getVertices(" TRIANGLE ")", "[[0.0, 0.0], [4.0, 0.0], [0.0, 3.0]]"},
     .min_args = 1,
     .max_args = 1,
     .row = get_vertices},
    {.doc = {"getArea", "getArea(hull)", "The area of a hull.", "getArea(" TRIANGLE ")", "6.0"},
     .min_args = 1,
     .max_args = 1,
     .row = get_area},
    {.doc = {"getBoundarySize", "getBoundarySize(hull)", "The length of a hull's border.",
             "getBoundarySize(" TRIANGLE ")", "12.0"},
     .min_args = 1,
     .max_args = 1,
     .row = get_boundary},
    {.doc = {"getBaryCenter", "getBaryCenter(hull)", "The centre of a hull's area.",
             "precision(getBaryCenter(" TRIANGLE "), 2)", "[1.33, 1.0]"},
     .min_args = 1,
     .max_args = 1,
     .row = get_centre},
    {.doc = {"projectToBorder", "projectToBorder(hull, matrix)",
             "For each row, the nearest point on a hull's border.",
             "projectToBorder(" TRIANGLE ", matrix(array(2, -5)))", "[[2.0, 0.0]]"},
     .min_args = 2,
     .max_args = 2,
     .row = project_to_border},
};

const ss_family ss_hull_family = SS_FAMILY("Geometry", functions);
