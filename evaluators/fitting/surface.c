/* bicubicSpline: Akima's curve along x, then along y, on the 5 x 5 knots around a point. */
#include "evaluators/fitting/piecewise.h"

typedef struct {
    ss_model model;
    ss_numbers x, y;
    const ss_matrix *z;
} surface;

static size_t window_start(ss_numbers knots, double at)
{
    size_t piece = ss_piece_of(knots, at, 0);
    return SS_MIN(piece ? piece - 1 : 0, knots.count - SS_AKIMA_POINTS);
}

static double height_at(const surface *grid, double x, double y)
{
    size_t top = window_start(grid->x, x);
    size_t left = window_start(grid->y, y);
    double along_y[SS_AKIMA_POINTS];
    for (size_t column = 0; column < SS_AKIMA_POINTS; column++) {
        double along_x[SS_AKIMA_POINTS];
        for (size_t row = 0; row < SS_AKIMA_POINTS; row++)
            along_x[row] = ss_matrix_row(grid->z, top + row).items[left + column];
        along_y[column] = ss_akima_at(grid->x.items + top, along_x, x);
    }
    return ss_akima_at(grid->y.items + left, along_y, y);
}

static bool predict_heights(ss_call *call, const ss_model *model, const double *points, size_t count,
                            double *heights)
{
    const surface *grid = (const surface *)model;
    for (size_t i = 0; i < count; i++, points += 2) {
        if (!ss_check_within(call, points[0], grid->x) || !ss_check_within(call, points[1], grid->y))
            return false;
        heights[i] = height_at(grid, points[0], points[1]);
        ss_tick(call->query, 10);
    }
    return true;
}

static bool bicubic_spline(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_arena *arena = &call->query->arena;
    surface *grid = ss_result_model(call, sizeof *grid, predict_heights, 2, result);
    if (!ss_arg_numbers(call, args, 0, SS_AKIMA_POINTS, SS_FINITE | SS_ASCENDING, &grid->x) ||
        !ss_arg_numbers(call, args, 1, SS_AKIMA_POINTS, SS_FINITE | SS_ASCENDING, &grid->y) ||
        !ss_arg_matrix(call, args, 2, SS_FINITE, &grid->z))
        return false;
    if (grid->z->rows != grid->x.count || grid->z->columns != grid->y.count)
        return ss_call_fail(call,
                            "argument 3 must have a row for each x and a column for each y, %zu by %zu, "
                            "found %zu by %zu",
                            grid->x.count, grid->y.count, grid->z->rows, grid->z->columns);
    grid->x.items = ss_copy_numbers(arena, grid->x);
    grid->y.items = ss_copy_numbers(arena, grid->y);
    grid->model.shown =
        ss_string(ss_sprintf(arena, "bicubicSpline(%zu x %zu)", grid->x.count, grid->y.count));
    return true;
}

static const ss_function functions[] = {
    {.doc = {"bicubicSpline", "bicubicSpline(x, y, z)",
             "A smooth surface over a grid of at least 5 x 5; the matrix z has a row for each x.",
             "let(v=natural(5), f=bicubicSpline(v, v, matrixMult(transpose(matrix(v)), matrix(v))), "
             "z=predict(f, 1.5, 3))",
             "4.5"},
     .min_args = 3,
     .max_args = 3,
     .row = bicubic_spline},
};

const ss_family ss_surface_family = SS_FAMILY("Interpolation", functions);
