#include "evaluators/clustering/clusters.h"

#include "evaluators/layouts.h"

static ss_value summary_of(const ss_object *object, ss_arena *arena)
{
    (void)arena;
    return ((const ss_clusters *)object)->summary;
}

static const ss_object_class clusters_class = {.name = "a clustering", .plain = summary_of};

ss_clusters *ss_result_clusters(ss_call *call, const ss_matrix *points, const uint32_t *cluster_of,
                                size_t count, ss_value *result)
{
    ss_query *query = call->query;
    size_t *starts = ss_new_array(&query->arena, size_t, count + 2);
    SS_TICKING (query, row, points->rows)
        if (cluster_of[row] != SS_NOISE)
            starts[cluster_of[row] + 2]++;
    SS_TICKING (query, i, count)
        starts[i + 2] += starts[i + 1];
    /* Filling a cluster moves its start, kept one place up, to its end: the start of the next. */
    uint32_t *members = ss_new_array(&query->arena, uint32_t, starts[count + 1]);
    SS_TICKING (query, row, points->rows)
        if (cluster_of[row] != SS_NOISE)
            members[starts[cluster_of[row] + 1]++] = (uint32_t)row;

    ss_clusters *clusters = ss_new(&query->arena, ss_clusters);
    *clusters = (ss_clusters){{&clusters_class}, points, count, members, .starts = starts};
    *result = ss_object_value(&clusters->object);
    return clusters;
}

ss_matrix *ss_result_rows(ss_call *call, const ss_matrix *source, const uint32_t *rows, size_t count,
                          ss_value *result)
{
    ss_matrix *matrix = ss_result_matrix(call, count, source->columns, result);
    matrix->column_labels = source->column_labels;
    for (size_t i = 0; i < count; i++) {
        ss_numbers row = ss_matrix_row(source, rows[i]);
        memcpy(matrix->cells + i * row.count, row.items, row.count * sizeof *row.items);
        ss_tick(call->query, 1 + row.count / 4);
    }
    if (source->row_labels.type != SS_NULL) {
        ss_value *labels = ss_new_array(&call->query->arena, ss_value, count);
        SS_TICKING (call->query, i, count)
            labels[i] = ss_item(&source->row_labels, rows[i]);
        matrix->row_labels = ss_array(labels, count);
    }
    return matrix;
}

static const ss_clusters *as_clusters(const ss_value *value)
{
    return (const ss_clusters *)ss_as_object(value, &clusters_class);
}

bool ss_lay_out_clusters(ss_query *query, const ss_value *model, ss_position at, ss_value *tuples)
{
    const ss_clusters *clusters = as_clusters(model);
    if (!clusters)
        return ss_fail_at(query, at, "zplot: clusters must be a clustering, found %s",
                          ss_value_describe(query, model));
    if (clusters->points->columns < 2)
        return ss_fail_at(query, at, "zplot: clusters needs points with two coordinates, found one");
    size_t count = clusters->starts[clusters->count];
    ss_value *items = ss_new_array(&query->arena, ss_value, count);
    for (size_t cluster = 0; cluster < clusters->count; cluster++) {
        ss_value label = ss_string(ss_sprintf(&query->arena, "cluster%zu", cluster + 1));
        for (size_t i = clusters->starts[cluster]; i < clusters->starts[cluster + 1]; i++) {
            const double *point = ss_matrix_row(clusters->points, clusters->members[i]).items;
            items[i] = ss_tuple_of(&query->arena, {"x", ss_double(point[0])}, {"y", ss_double(point[1])},
                                   {"cluster", label});
            ss_tick(query, 3);
        }
    }
    *tuples = ss_array(items, count);
    return true;
}

static ss_value indexes_as_labels(ss_query *query, const uint32_t *rows, size_t count)
{
    ss_value *labels = ss_new_array(&query->arena, ss_value, count);
    SS_TICKING (query, i, count) {
        ss_value index = ss_int(rows[i]);
        labels[i] = ss_string(ss_value_text(&query->arena, &index));
    }
    return ss_array(labels, count);
}

static bool get_cluster(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_clusters *clusters = as_clusters(&args[0]);
    int64_t index;
    if (!clusters)
        return ss_call_expected(call, 0, "a clustering", &args[0]);
    if (!clusters->count)
        return ss_call_fail(call, "argument 1 has no clusters");
    if (!ss_arg_count_between(call, args, 1, 0, (int64_t)clusters->count - 1, &index))
        return false;
    const size_t *start = &clusters->starts[index];
    const uint32_t *rows = clusters->members + start[0];
    ss_matrix *matrix = ss_result_rows(call, clusters->points, rows, start[1] - start[0], result);
    if (matrix->row_labels.type == SS_NULL)
        matrix->row_labels = indexes_as_labels(call->query, rows, matrix->rows);
    return true;
}

static bool get_centroids(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_clusters *clusters = as_clusters(&args[0]);
    if (!clusters || clusters->centroids.type == SS_NULL)
        return ss_call_expected(call, 0, "a result of kmeans, multiKmeans or fuzzyKmeans", &args[0]);
    *result = clusters->centroids;
    return true;
}

static bool get_memberships(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_clusters *clusters = as_clusters(&args[0]);
    if (!clusters || clusters->memberships.type == SS_NULL)
        return ss_call_expected(call, 0, "a result of fuzzyKmeans", &args[0]);
    *result = clusters->memberships;
    return true;
}

static const ss_function functions[] = {
    {.doc = {"getCluster", "getCluster(clustering, index)",
             "The rows of one cluster, as a matrix; the first is 0. A row without a label gets its index as "
             "one.",
             "getCluster(dbscan(matrix(array(0, 0), array(9, 9), array(0, 1)), 2, 1), 0)",
             "[[0.0, 0.0], [0.0, 1.0]]"},
     .min_args = 2,
     .max_args = 2,
     .row = get_cluster},
    {.doc = {"getCentroids", "getCentroids(clustering)", "A matrix with the centre of each cluster as a row.",
             "getCentroids(kmeans(matrix(array(0, 0), array(4, 2)), 1))", "[[2.0, 1.0]]"},
     .min_args = 1,
     .max_args = 1,
     .row = get_centroids},
    {.doc =
         {"getMembershipMatrix", "getMembershipMatrix(clustering)",
          "How much each row belongs to each cluster of fuzzyKmeans.",
          "precision(sumRows(getMembershipMatrix(fuzzyKmeans(matrix(array(0), array(1), array(9)), 2))), 6)",
          "[1.0, 1.0, 1.0]"},
     .min_args = 1,
     .max_args = 1,
     .row = get_memberships},
};

const ss_family ss_clusters_family = SS_FAMILY("Clustering", functions);
