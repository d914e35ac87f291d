/* knn and knnRegress. */
#include "evaluators/clustering/clusters.h"
#include "evaluators/clustering/tree.h"
#include "evaluators/fitting/model.h"
#include "evaluators/numeric/sort.h"

#include <math.h>

/* Planting a tree costs about as much as measuring the way to every row this many times. */
enum { SEARCHES_WORTH_A_TREE = 32 };

static void offer_all(ss_query *query, const ss_matrix *points, const ss_measure *measure,
                      const double *point, ss_shortlist *nearest)
{
    for (size_t row = 0; row < points->rows; row++) {
        double distance =
            ss_distance(query, measure, point, ss_matrix_row(points, row).items, points->columns);
        ss_shortlist_offer(nearest, (ss_candidate){distance, row});
    }
}

static bool knn(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_query *query = call->query;
    const ss_matrix *points;
    const ss_measure *measure;
    ss_numbers point;
    int64_t k;
    if (!ss_arg_matrix(call, args, 0, SS_ANY_NUMBERS, &points) ||
        !ss_arg_numbers(call, args, 1, 1, SS_FINITE, &point) ||
        !ss_arg_count_between(call, args, 2, 0, INT32_MAX, &k) ||
        !ss_arg_measure(call, args, 3, "distance", points->columns, &measure))
        return false;
    if (point.count != points->columns)
        return ss_call_fail(call, "argument 2 must have a number for each of the %zu columns, found %zu",
                            points->columns, point.count);
    ss_shortlist nearest = ss_new_shortlist(call->arena, SS_MIN((size_t)k, points->rows));
    offer_all(query, points, measure, point.items, &nearest);
    ss_shortlist_sort(query, &nearest);

    uint32_t *rows = ss_new_array(call->arena, uint32_t, nearest.count);
    double *distances = ss_new_numbers(&query->arena, nearest.count);
    ss_value *indexes = ss_new_array(&query->arena, ss_value, nearest.count);
    SS_TICKING (query, i, nearest.count) {
        rows[i] = (uint32_t)nearest.items[i].index;
        indexes[i] = ss_int(rows[i]);
        distances[i] = nearest.items[i].score;
    }
    ss_result_rows(call, points, rows, nearest.count, result)->attributes =
        ss_tuple_of(&query->arena, {"distances", ss_vector(distances, nearest.count)},
                    {"indexes", ss_array(indexes, nearest.count)});
    return true;
}

typedef struct {
    ss_model model;
    const ss_matrix *observations;
    const double *outcomes;
    const ss_measure *measure;
    int64_t k;
    bool robust, scale;
} neighbour_model;

static void widen_ranges(ss_query *query, const ss_matrix *matrix, double *least, double *most)
{
    for (size_t row = 0; row < matrix->rows; row++)
        SS_TICKING (query, column, matrix->columns) {
            double cell = ss_matrix_row(matrix, row).items[column];
            least[column] = SS_MIN(cell, least[column]);
            most[column] = SS_MAX(cell, most[column]);
        }
}

static void rescale(ss_arena *arena, ss_matrix *matrix, const double *least, const double *most)
{
    double *cell = matrix->cells = ss_copy_numbers(arena, ss_matrix_cells(matrix));
    for (size_t row = 0; row < matrix->rows; row++)
        SS_TICKING (arena->query, column, matrix->columns) {
            double range = most[column] - least[column];
            *cell = range > 0 ? (*cell - least[column]) / range : 0;
            cell++;
        }
}

/* Each column goes from 0 to 1 over the rows of both matrices. */
static void scale_together(ss_arena *arena, ss_matrix *a, ss_matrix *b)
{
    double *least = ss_copy_numbers(arena, ss_matrix_row(a, 0));
    double *most = ss_copy_numbers(arena, ss_matrix_row(a, 0));
    widen_ranges(arena->query, a, least, most);
    widen_ranges(arena->query, b, least, most);
    rescale(arena, a, least, most);
    rescale(arena, b, least, most);
}

/* `outcomes` is room for those of the neighbours. */
static double typical_outcome(ss_query *query, const neighbour_model *m, const ss_shortlist *nearest,
                              double *outcomes)
{
    size_t count = nearest->count;
    SS_TICKING (query, i, count) {
        if (isnan(nearest->items[i].score))
            return NAN;
        outcomes[i] = m->outcomes[nearest->items[i].index];
    }
    if (!m->robust)
        return ss_numbers_sum(query, (ss_numbers){outcomes, count}) / (double)count;
    ss_sort_numbers(query, outcomes, count);
    return (outcomes[(count - 1) / 2] + outcomes[count / 2]) / 2;
}

static bool predict_by_neighbours(ss_call *call, const ss_model *model, const double *points, size_t count,
                                  double *predictions)
{
    const neighbour_model *m = (const neighbour_model *)model;
    ss_query *query = call->query;
    ss_arena scratch = {.query = query};
    ss_matrix known = *m->observations;
    ss_matrix asked = {.rows = count, .columns = model->inputs, .cells = (double *)points};
    if (m->scale)
        scale_together(&scratch, &known, &asked);
    ss_point_tree *tree = count >= SEARCHES_WORTH_A_TREE ? ss_plant_tree(&scratch, &known, m->measure) : NULL;
    ss_shortlist nearest = ss_new_shortlist(&scratch, SS_MIN((size_t)m->k, known.rows));
    double *outcomes = ss_new_numbers(&scratch, nearest.limit);
    for (size_t i = 0; i < count; i++) {
        nearest.count = 0;
        if (tree)
            ss_tree_nearest(tree, ss_matrix_row(&asked, i).items, &nearest);
        else
            offer_all(query, &known, m->measure, ss_matrix_row(&asked, i).items, &nearest);
        predictions[i] = typical_outcome(query, m, &nearest, outcomes);
    }
    ss_arena_free(&scratch);
    return true;
}

/* An array is one column. */
static bool arg_observations(ss_call *call, const ss_value *args, const ss_matrix **observations)
{
    if (ss_as_matrix(&args[0]))
        return ss_arg_matrix(call, args, 0, SS_FINITE, observations);
    ss_numbers x;
    if (!ss_arg_numbers(call, args, 0, 1, SS_FINITE, &x))
        return false;
    ss_value unused;
    ss_matrix *column = ss_result_matrix(call, x.count, 1, &unused);
    SS_TICKING (call->query, i, x.count)
        column->cells[i] = x.items[i];
    *observations = column;
    return true;
}

static bool knn_regress(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_arena *arena = &call->query->arena;
    const ss_matrix *observations;
    if (!arg_observations(call, args, &observations))
        return false;
    neighbour_model *m =
        ss_result_model(call, sizeof *m, predict_by_neighbours, observations->columns, result);
    ss_numbers outcomes;
    if (!ss_arg_numbers(call, args, 1, 1, SS_ANY_NUMBERS, &outcomes) ||
        !ss_check_outcomes(call, observations->rows, outcomes) ||
        !ss_arg_count_between(call, args, 2, 1, INT32_MAX, &m->k) ||
        !ss_arg_measure(call, args, 3, NULL, observations->columns, &m->measure) ||
        !ss_option_bool(call, "robust", &m->robust) || !ss_option_bool(call, "scale", &m->scale))
        return false;
    m->observations = observations;
    m->outcomes = ss_copy_numbers(arena, outcomes);
    m->model.takes_rows = ss_as_matrix(&args[0]);
    m->model.shown =
        ss_tuple_of(arena, {"k", ss_int(m->k)}, {"observations", ss_int((int64_t)observations->rows)},
                    {"features", ss_int((int64_t)observations->columns)},
                    {"distance", ss_string(ss_str_of(m->measure->solr_name))}, {"robust", ss_bool(m->robust)},
                    {"scale", ss_bool(m->scale)});
    return true;
}

static const ss_function functions[] = {
    {.doc = {"knn", "knn(matrix, point, k[, measure])",
             "The k rows nearest to a point, with the attributes distances and indexes. `distance` may name "
             "the measure.",
             "knn(matrix(array(9, 9), array(0, 2), array(1, 0)), array(0, 0), 2)",
             "[[1.0, 0.0], [0.0, 2.0]]"},
     .min_args = 3,
     .max_args = 4,
     .options = "distance",
     .row = knn},
    {.doc = {"knnRegress", "knnRegress(observations, outcomes, k[, measure], robust=false, scale=false)",
             "A model that predicts the mean outcome of the k nearest observations; if robust, the median.",
             "predict(knnRegress(array(1, 2, 3, 10), array(5, 7, 20, 90), 2), 1.4)", "6.0"},
     .min_args = 3,
     .max_args = 4,
     .options = "robust scale",
     .row = knn_regress},
};

const ss_family ss_neighbours_family = SS_FAMILY("Distances and neighbours", functions);
