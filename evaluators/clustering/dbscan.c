/* dbscan: clusters that grow from crowded points. Each row is taken out of the tree once, when it joins one.
 */
#include "evaluators/clustering/clusters.h"
#include "evaluators/clustering/tree.h"

typedef struct {
    const ss_matrix *points;
    ss_point_tree *tree;
    double radius;
    int64_t neighbours;
    uint32_t *cluster_of;
    uint32_t *queue;
} scan;

/* A point is in the tree too, and is not its own neighbour. */
static bool is_crowded(const scan *s, size_t row)
{
    return ss_tree_has_within(s->tree, ss_matrix_row(s->points, row).items, s->radius,
                              (size_t)s->neighbours + 1);
}

static size_t take_neighbours(const scan *s, size_t row, uint32_t *rows)
{
    return ss_tree_take_within(s->tree, ss_matrix_row(s->points, row).items, s->radius, rows);
}

static void grow_cluster(const scan *s, size_t seed, uint32_t cluster)
{
    size_t count = take_neighbours(s, seed, s->queue);
    for (size_t i = 0; i < count; i++) {
        uint32_t row = s->queue[i];
        s->cluster_of[row] = cluster;
        if (row != seed && is_crowded(s, row))
            count += take_neighbours(s, row, s->queue + count);
    }
}

static bool dbscan(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_query *query = call->query;
    scan s;
    const ss_measure *measure;
    if (!ss_arg_matrix(call, args, 0, SS_FINITE, &s.points) || !ss_arg_number(call, args, 1, &s.radius) ||
        !ss_arg_count_between(call, args, 2, 0, INT32_MAX, &s.neighbours) ||
        !ss_arg_measure(call, args, 3, NULL, s.points->columns, &measure))
        return false;
    if (!(s.radius >= 0))
        return ss_call_expected(call, 1, "a distance of 0 or more", &args[1]);

    ss_arena scratch = {.query = query};
    s.tree = ss_plant_tree(&scratch, s.points, measure);
    s.cluster_of = ss_new_array(&scratch, uint32_t, s.points->rows);
    s.queue = ss_new_array(&scratch, uint32_t, s.points->rows);
    SS_TICKING (query, row, s.points->rows)
        s.cluster_of[row] = SS_NOISE;
    uint32_t count = 0;
    SS_TICKING (query, row, s.points->rows)
        if (s.cluster_of[row] == SS_NOISE && is_crowded(&s, row))
            grow_cluster(&s, row, count++);

    ss_result_clusters(call, s.points, s.cluster_of, count, result)->summary =
        ss_tuple_of(&query->arena, {"e", ss_double(s.radius)}, {"minPoints", ss_int(s.neighbours)},
                    {"distance", ss_string(ss_str_of(measure->solr_name))});
    ss_arena_free(&scratch);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"dbscan", "dbscan(matrix, radius, neighbours[, measure])",
             "Clusters that grow from each row with so many other rows within the radius. Lone rows are left "
             "out.",
             "getCluster(dbscan(matrix(array(0), array(1), array(50), array(8), array(9)), 1.5, 1), 1)",
             "[[8.0], [9.0]]"},
     .min_args = 3,
     .max_args = 4,
     .row = dbscan},
};

const ss_family ss_dbscan_family = SS_FAMILY("Clustering", functions);
