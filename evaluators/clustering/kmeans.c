/* kmeans, multiKmeans and fuzzyKmeans. All start from centres drawn as k-means++ does. */
#include "evaluators/clustering/clusters.h"
#include "evaluators/numeric/random.h"

#include <gsl/gsl_pow_int.h>
#include <math.h>

enum { DEFAULT_ITERATIONS = 1000, MAX_TRIALS = 10000, LANES = 8 };

/* fuzzyKmeans stops once no membership changes by more. */
#define SETTLED 1e-3

typedef struct {
    ss_query *query;
    ss_arena scratch;
    const ss_matrix *points;
    size_t k;
    int64_t max_iterations; /* negative for no limit */
    double *centres;        /* k rows */
    double *sums, *weights; /* of each centre's points */
    uint32_t *cluster_of;
    double *own;   /* for each row, at least the distance to its centre */
    double *other; /* and at most the distance to any other */
} clustering;

static inline double squared_distance(ss_query *query, const double *a, const double *b, size_t dimensions)
{
    double sum = 0;
    size_t k = 0;
    if (dimensions >= LANES) {
        double sums[LANES] = {0};
        for (; k + LANES <= dimensions; k += LANES)
#pragma GCC unroll 8
            for (size_t lane = 0; lane < LANES; lane++)
                sums[lane] += (a[k + lane] - b[k + lane]) * (a[k + lane] - b[k + lane]);
        for (size_t lane = 0; lane < LANES; lane++)
            sum += sums[lane];
    }
    for (; k < dimensions; k++)
        sum += (a[k] - b[k]) * (a[k] - b[k]);
    ss_tick(query, 1 + dimensions / 32);
    return sum;
}

static double *centre_of(const clustering *c, size_t cluster)
{
    return c->centres + cluster * c->points->columns;
}

static inline double squared_to_centre(const clustering *c, size_t row, size_t cluster)
{
    return squared_distance(c->query, ss_matrix_row(c->points, row).items, centre_of(c, cluster),
                            c->points->columns);
}

/* While a row is compared with the centres one by one, `own` and `other` hold squares. */
static inline void meet_centre(clustering *c, size_t row, size_t cluster)
{
    double square = squared_to_centre(c, row, cluster);
    double own = cluster ? c->own[row] : INFINITY;
    double other = cluster ? c->other[row] : INFINITY;
    double loser = SS_MAX(square, own);
    c->cluster_of[row] = !cluster || square < own ? (uint32_t)cluster : c->cluster_of[row];
    c->own[row] = SS_MIN(square, own);
    c->other[row] = SS_MIN(loser, other);
}

static void take_roots(clustering *c, size_t row)
{
    c->own[row] = sqrt(c->own[row]);
    c->other[row] = sqrt(c->other[row]);
}

/* Each centre is a row, drawn by its squared distance from those before. Also gives each row its cluster. */
static void seed_centres(clustering *c)
{
    size_t rows = c->points->rows;
    double total = 0;
    for (size_t cluster = 0; cluster < c->k; cluster++) {
        size_t drawn = total > 0 ? 0 : ss_draw_below(c->query, rows);
        if (total > 0)
            for (double left = ss_draw_uniform(c->query) * total;
                 drawn + 1 < rows && left >= c->own[drawn];) {
                left -= c->own[drawn++];
                ss_tick(c->query, 1);
            }
        memcpy(centre_of(c, cluster), ss_matrix_row(c->points, drawn).items,
               c->points->columns * sizeof(double));
        total = 0;
        for (size_t row = 0; row < rows; row++) {
            meet_centre(c, row, cluster);
            total += c->own[row];
        }
    }
}

static inline void weigh_in(clustering *c, size_t row, size_t cluster, double weight)
{
    ss_numbers point = ss_matrix_row(c->points, row);
    double *sum = c->sums + cluster * point.count;
    for (size_t k = 0; k < point.count; k++)
        sum[k] += weight * point.items[k];
    c->weights[cluster] += weight;
    ss_tick(c->query, 1 + point.count / 16);
}

static void clear_sums(clustering *c)
{
    SS_TICKING (c->query, i, c->k * c->points->columns)
        c->sums[i] = 0;
    memset(c->weights, 0, c->k * sizeof *c->weights);
}

static void sum_clusters(clustering *c)
{
    clear_sums(c);
    for (size_t row = 0; row < c->points->rows; row++)
        weigh_in(c, row, c->cluster_of[row], 1);
}

/* Moves a centre to the mean of its points, if it has any, and returns how far that was. */
static double move_centre(clustering *c, size_t cluster)
{
    if (!(c->weights[cluster] > 0))
        return 0;
    double *centre = centre_of(c, cluster);
    double square = 0;
    SS_TICKING (c->query, k, c->points->columns) {
        double mean = c->sums[cluster * c->points->columns + k] / c->weights[cluster];
        square += (mean - centre[k]) * (mean - centre[k]);
        centre[k] = mean;
    }
    return sqrt(square);
}

/* Whether the row has changed its cluster. */
static bool reassign(clustering *c, size_t row)
{
    uint32_t before = c->cluster_of[row];
    c->own[row] = sqrt(squared_to_centre(c, row, before));
    if (c->own[row] <= c->other[row])
        return false;
    for (size_t cluster = 0; cluster < c->k; cluster++)
        meet_centre(c, row, cluster);
    take_roots(c, row);
    if (c->cluster_of[row] == before)
        return false;
    weigh_in(c, row, before, -1);
    weigh_in(c, row, c->cluster_of[row], 1);
    return true;
}

/* One of Lloyd's rounds. Hamerly's bounds spare the rows that the centres have not moved enough to affect. */
static bool improve(clustering *c, double *moves)
{
    double longest = 0;
    for (size_t cluster = 0; cluster < c->k; cluster++) {
        moves[cluster] = move_centre(c, cluster);
        longest = SS_MAX(longest, moves[cluster]);
    }
    bool changed = false;
    SS_TICKING (c->query, row, c->points->rows) {
        c->own[row] += moves[c->cluster_of[row]];
        c->other[row] -= longest;
        if (c->own[row] > c->other[row])
            changed |= reassign(c, row);
    }
    return changed;
}

/* Returns the sum of the squared distances of the rows from their centres. */
static double run_trial(clustering *c, double *moves)
{
    seed_centres(c);
    SS_TICKING (c->query, row, c->points->rows)
        take_roots(c, row);
    sum_clusters(c);
    for (int64_t round = 0; round != c->max_iterations && improve(c, moves);)
        round++;
    /* Rows that came and went have left their rounding in the sums. */
    sum_clusters(c);
    for (size_t cluster = 0; cluster < c->k; cluster++)
        move_centre(c, cluster);
    double scatter = 0;
    for (size_t row = 0; row < c->points->rows; row++)
        scatter += squared_to_centre(c, row, c->cluster_of[row]);
    return scatter;
}

static bool begin(ss_call *call, const ss_value *args, clustering *c)
{
    *c = (clustering){
        .query = call->query, .scratch = {.query = call->query}, .max_iterations = DEFAULT_ITERATIONS};
    int64_t k;
    if (!ss_arg_matrix(call, args, 0, SS_FINITE, &c->points) ||
        !ss_arg_count_between(call, args, 1, 1, (int64_t)c->points->rows, &k) ||
        !ss_option_int(call, "maxIterations", -1, INT32_MAX, &c->max_iterations))
        return false;
    c->k = (size_t)k;
    c->centres = ss_new_numbers(&c->scratch, c->k * c->points->columns);
    c->sums = ss_new_numbers(&c->scratch, c->k * c->points->columns);
    c->weights = ss_new_numbers(&c->scratch, c->k);
    c->own = ss_new_numbers(&c->scratch, c->points->rows);
    c->other = ss_new_numbers(&c->scratch, c->points->rows);
    c->cluster_of = ss_new_array(&c->scratch, uint32_t, c->points->rows);
    return true;
}

/* `setting` goes into the summary, unless it has no name. */
static ss_clusters *finish(ss_call *call, clustering *c, ss_named_value setting, ss_value *result)
{
    ss_clusters *clusters = ss_result_clusters(call, c->points, c->cluster_of, c->k, result);
    ss_matrix *centroids = ss_result_matrix(call, c->k, c->points->columns, &clusters->centroids);
    centroids->column_labels = c->points->column_labels;
    SS_TICKING (c->query, i, c->k * c->points->columns)
        centroids->cells[i] = c->centres[i];
    ss_named_value fields[] = {{"k", ss_int((int64_t)c->k)},
                               {"distance", ss_string(SS_STR("euclidean"))},
                               {"maxIterations", ss_int(c->max_iterations)},
                               setting};
    clusters->summary = ss_tuple_of_fields(&c->query->arena, fields, SS_COUNT(fields) - !setting.name);
    ss_arena_free(&c->scratch);
    return clusters;
}

static void swap_outcomes(clustering *a, clustering *b)
{
    clustering kept = *a;
    a->centres = b->centres;
    a->cluster_of = b->cluster_of;
    b->centres = kept.centres;
    b->cluster_of = kept.cluster_of;
}

static bool kmeans(ss_call *call, const ss_value *args, ss_value *result)
{
    clustering c;
    int64_t trials = 1;
    if (!begin(call, args, &c) || !ss_arg_count_between(call, args, 2, 1, MAX_TRIALS, &trials))
        return false;
    double *moves = ss_new_numbers(&c.scratch, c.k);
    clustering best = {.centres = ss_new_numbers(&c.scratch, c.k * c.points->columns),
                       .cluster_of = ss_new_array(&c.scratch, uint32_t, c.points->rows)};
    double least = INFINITY;
    for (int64_t trial = 0; trial < trials; trial++) {
        double scatter = run_trial(&c, moves);
        if (scatter < least) {
            least = scatter;
            swap_outcomes(&c, &best);
        }
    }
    if (isinf(least))
        return ss_call_fail(call, "the numbers in argument 1 are too large");
    swap_outcomes(&c, &best);
    finish(call, &c, (ss_named_value){call->arg_count == 3 ? "trials" : NULL, ss_int(trials)}, result);
    return true;
}

/* The usual exponents are whole, up to rounding, and then need no pow(). */
static inline double raised(double base, double exponent)
{
    double whole = (double)(unsigned)(SS_MIN(exponent, 64) + 0.5);
    return fabs(exponent - whole) < 1e-12 ? gsl_pow_uint(base, (unsigned)whole) : pow(base, exponent);
}

/* Updates a row's memberships, and weighs it into every centre. Returns the largest change. */
static double share_out(clustering *c, size_t row, double fuzziness, double *memberships, double *scratch)
{
    double *closeness = scratch;
    double *shares = scratch + c->k;
    size_t nearest = 0;
    for (size_t cluster = 0; cluster < c->k; cluster++) {
        closeness[cluster] = squared_to_centre(c, row, cluster);
        nearest = closeness[cluster] < closeness[nearest] ? cluster : nearest;
    }
    c->cluster_of[row] = (uint32_t)nearest;
    double least = closeness[nearest];
    double total = 0;
    for (size_t cluster = 0; cluster < c->k; cluster++) {
        closeness[cluster] = closeness[cluster] == least ? 1 : least / closeness[cluster];
        total += shares[cluster] = raised(closeness[cluster], 1 / (fuzziness - 1));
    }
    /* The weight, membership ^ fuzziness, needs only this one further power. */
    double damping = 1 / raised(total, fuzziness - 1);
    double change = 0;
    for (size_t cluster = 0; cluster < c->k; cluster++) {
        double membership = shares[cluster] / total;
        change = SS_MAX(change, fabs(membership - memberships[cluster]));
        memberships[cluster] = membership;
        weigh_in(c, row, cluster, membership * closeness[cluster] * damping);
    }
    return change;
}

static bool fuzzy_kmeans(ss_call *call, const ss_value *args, ss_value *result)
{
    clustering c;
    double fuzziness = 1.2;
    if (!begin(call, args, &c) || !ss_option_number(call, "fuzziness", &fuzziness))
        return false;
    if (!(fuzziness > 1))
        return ss_call_fail(call, "fuzziness must be above 1, found %g", fuzziness);
    ss_value memberships;
    ss_matrix *matrix = ss_result_matrix(call, c.points->rows, c.k, &memberships);
    matrix->row_labels = c.points->row_labels;
    matrix->column_labels = ss_numbered_labels(c.query, "cluster", c.k, true);
    SS_TICKING (c.query, i, matrix->rows * c.k)
        matrix->cells[i] = 0;
    double *scratch = ss_new_numbers(&c.scratch, 2 * c.k);

    /* A centre that starts on a row can stay stuck to it, so each starts at the mean of its rows. */
    seed_centres(&c);
    sum_clusters(&c);
    double change;
    int64_t round = 0;
    do {
        for (size_t cluster = 0; cluster < c.k; cluster++)
            move_centre(&c, cluster);
        clear_sums(&c);
        change = 0;
        for (size_t row = 0; row < matrix->rows; row++) {
            double row_change = share_out(&c, row, fuzziness, matrix->cells + row * c.k, scratch);
            change = SS_MAX(change, row_change);
        }
    } while (change > SETTLED && round++ != c.max_iterations);
    finish(call, &c, (ss_named_value){"fuzziness", ss_double(fuzziness)}, result)->memberships = memberships;
    return true;
}

static const ss_function functions[] = {
    {.doc = {"kmeans", "kmeans(matrix, k, maxIterations=1000)",
             "Divides the rows into k clusters, each around its mean.",
             "asc(colAt(getCentroids(kmeans(matrix(array(1), array(3), array(9000)), 2)), 0))",
             "[2.0, 9000.0]"},
     .min_args = 2,
     .max_args = 2,
     .options = "maxIterations",
     .flags = SS_VOLATILE,
     .row = kmeans},
    {.doc = {"multiKmeans", "multiKmeans(matrix, k, trials, maxIterations=1000)",
             "The tightest of several runs of kmeans.",
             "asc(colAt(getCentroids(multiKmeans(matrix(array(1), array(3), array(90)), 2, 5)), 0))",
             "[2.0, 90.0]"},
     .min_args = 3,
     .max_args = 3,
     .options = "maxIterations",
     .flags = SS_VOLATILE,
     .row = kmeans},
    {.doc = {"fuzzyKmeans", "fuzzyKmeans(matrix, k, fuzziness=1.2, maxIterations=1000)",
             "Like kmeans, but each row belongs to every cluster in some degree.",
             "precision(asc(colAt(getCentroids(fuzzyKmeans(matrix(array(1), array(3), array(9000)), 2)), "
             "0)), 3)",
             "[2.0, 9000.0]"},
     .min_args = 2,
     .max_args = 2,
     .options = "fuzziness maxIterations",
     .flags = SS_VOLATILE,
     .row = fuzzy_kmeans},
};

const ss_family ss_kmeans_family = SS_FAMILY("Clustering", functions);
