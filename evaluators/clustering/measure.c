/*
 * The measures, and distance(). Each is written once for any number of points side by side, and adds up the
 * coordinates in order, as Solr does, so that rounding breaks ties in the same way.
 */
#include "evaluators/clustering/measure.h"

#include <math.h>

#define EARTH_RADIUS_METERS 6371008.7714
#define RADIANS (M_PI / 180)

#ifdef __x86_64__
#define WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

/* Two running totals for each point. */
typedef struct {
    double total, other;
} tally;

static inline tally add_euclidean(tally t, double a, double b)
{
    return (tally){t.total + (a - b) * (a - b), 0};
}

static inline tally add_manhattan(tally t, double a, double b)
{
    return (tally){t.total + fabs(a - b), 0};
}

/* The sum only notices a NaN, which the comparison passes over. */
static inline tally add_chebyshev(tally t, double a, double b)
{
    return (tally){SS_MAX(fabs(a - b), t.total), t.other + fabs(a - b)};
}

/* The least double makes 0 / 0 count as 0, and changes no other sum. */
static inline tally add_canberra(tally t, double a, double b)
{
    return (tally){t.total + fabs(a - b) / (fabs(a) + fabs(b) + 0x1p-1022), 0};
}

static inline tally add_earth_movers(tally t, double a, double b)
{
    double carried = a + t.other - b;
    return (tally){t.total + fabs(carried), carried};
}

static inline tally add_cosine(tally t, double a, double b)
{
    return (tally){t.total + a * b, t.other + b * b};
}

/* The similarity has 8 places, as that of cosineSimilarity() has. */
static double cosine_distance(tally t, double own_square)
{
    return (1e8 - round(1e8 * t.total / (sqrt(own_square) * sqrt(t.other)))) / 1e8;
}

/*
 * Unrolled by 8, the lanes stay in vector registers; by 16, GCC leaves them scalar.
 * `finish` may use the tally `t`, and `own_square`, the squared length of `point`.
 */
#define DEFINE_DISTANCES(name, lanes, add, finish)                                                           \
    static void name(const double *point, const double *others, size_t dimensions, double *distances)        \
    {                                                                                                        \
        double totals[lanes] = {0}, seconds[lanes] = {0}, own_square = 0;                                    \
        for (size_t k = 0; k < dimensions; k++, others += (lanes)) {                                         \
            own_square += point[k] * point[k];                                                               \
            _Pragma("GCC unroll 8") for (size_t lane = 0; lane < (lanes); lane++)                            \
            {                                                                                                \
                tally t = add((tally){totals[lane], seconds[lane]}, point[k], others[lane]);                 \
                totals[lane] = t.total;                                                                      \
                seconds[lane] = t.other;                                                                     \
            }                                                                                                \
        }                                                                                                    \
        (void)own_square;                                                                                    \
        for (size_t lane = 0; lane < (lanes); lane++) {                                                      \
            tally t = {totals[lane], seconds[lane]};                                                         \
            distances[lane] = (finish);                                                                      \
        }                                                                                                    \
    }

#define DEFINE_MEASURE(name, finish)                                                                         \
    DEFINE_DISTANCES(name##_to_point, 1, add_##name, finish)                                                 \
    WIDEST_VECTORS DEFINE_DISTANCES(name##_to_panel, SS_PANEL_POINTS, add_##name, finish)

DEFINE_MEASURE(euclidean, sqrt(t.total))
DEFINE_MEASURE(manhattan, t.total)
DEFINE_MEASURE(chebyshev, isnan(t.other) ? NAN : t.total)
DEFINE_MEASURE(canberra, t.total)
DEFINE_MEASURE(earth_movers, t.total)
DEFINE_MEASURE(cosine, cosine_distance(t, own_square))

static double haversine(const double *from, double latitude, double longitude)
{
    double north = sin((latitude - from[0]) * RADIANS / 2);
    double east = sin((longitude - from[1]) * RADIANS / 2);
    double half_chord =
        sqrt(fabs(north * north + cos(from[0] * RADIANS) * cos(latitude * RADIANS) * east * east));
    return 2 * EARTH_RADIUS_METERS * asin(half_chord > 1 ? 1 : half_chord);
}

static void haversine_to_point(const double *point, const double *other, size_t dimensions, double *distance)
{
    (void)dimensions;
    *distance = haversine(point, other[0], other[1]);
}

static void haversine_to_panel(const double *point, const double *panel, size_t dimensions, double *distances)
{
    (void)dimensions;
    for (size_t lane = 0; lane < SS_PANEL_POINTS; lane++)
        distances[lane] = haversine(point, panel[lane], panel[SS_PANEL_POINTS + lane]);
}

static ss_value measure_name(const ss_object *object, ss_arena *arena)
{
    (void)arena;
    return ss_string(ss_str_of(((const ss_measure *)object)->name));
}

static const ss_object_class measure_class = {.name = "a distance measure", .plain = measure_name};

enum { EUCLIDEAN, MANHATTAN, CANBERRA, CHEBYSHEV, EARTH_MOVERS, COSINE, HAVERSINE };
#define MEASURE_NAMES "euclidean manhattan canberra chebyshev earthMovers cosine haversineMeters"

#define MEASURE(shown, in_solr, code, ...)                                                                   \
    {                                                                                                        \
        {&measure_class}, shown, in_solr, code##_to_point, code##_to_panel, __VA_ARGS__                      \
    }

static const ss_measure measures[] = {
    [EUCLIDEAN] = MEASURE("euclidean", "EuclideanDistance", euclidean, .is_metric = true),
    [MANHATTAN] = MEASURE("manhattan", "ManhattanDistance", manhattan, .is_metric = true),
    [CANBERRA] = MEASURE("canberra", "CanberraDistance", canberra, .is_metric = true),
    [CHEBYSHEV] = MEASURE("chebyshev", "ChebyshevDistance", chebyshev, .is_metric = true),
    [EARTH_MOVERS] = MEASURE("earthMovers", "EarthMoversDistance", earth_movers, .is_metric = true),
    [COSINE] = MEASURE("cosine", "CosineDistance", cosine, .is_metric = false),
    [HAVERSINE] =
        MEASURE("haversineMeters", "HaversineDistance", haversine, .dimensions = 2, .is_metric = true),
};

bool ss_arg_measure(ss_call *call, const ss_value *args, size_t index, const char *option, size_t dimensions,
                    const ss_measure **measure)
{
    int choice = -1;
    if (option && !ss_option_choice(call, option, MEASURE_NAMES, &choice))
        return false;
    *measure = &measures[choice < 0 ? EUCLIDEAN : choice];
    if (index < call->arg_count) {
        if (!ss_as_object(&args[index], &measure_class))
            return ss_call_expected(call, index, "a distance measure such as euclidean()", &args[index]);
        if (choice >= 0)
            return ss_call_fail(call, "give the measure as argument %zu or as %s, not as both", index + 1,
                                option);
        *measure = (const ss_measure *)args[index].object;
    }
    if ((*measure)->dimensions && (*measure)->dimensions != dimensions)
        return ss_call_fail(call, "%s needs points of %zu numbers in argument 1, found %zu", (*measure)->name,
                            (*measure)->dimensions, dimensions);
    return true;
}

static bool give_measure(ss_call *call, const ss_value *args, ss_value *result)
{
    (void)args;
    *result = ss_object_value(call->function->data);
    return true;
}

static void between_columns(ss_query *query, const ss_measure *measure, const ss_matrix *matrix, double *out)
{
    size_t count = matrix->columns;
    size_t dimensions = matrix->rows;
    double *points = ss_alloc(query, dimensions, (count + SS_PANEL_POINTS) * sizeof *points);
    double *panel = points + dimensions * count;
    ss_matrix_transpose_to(query, matrix, points);
    for (size_t first = 0; first < count; first += SS_PANEL_POINTS) {
        size_t lanes = SS_MIN(count - first, (size_t)SS_PANEL_POINTS);
        SS_TICKING (query, k, dimensions)
            for (size_t lane = 0; lane < SS_PANEL_POINTS; lane++)
                panel[k * SS_PANEL_POINTS + lane] =
                    lane < lanes ? matrix->cells[k * count + first + lane] : 0;
        for (size_t i = first; i < count; i++) {
            double distances[SS_PANEL_POINTS];
            ss_panel_distances(query, measure, points + i * dimensions, panel, dimensions, distances);
            for (size_t lane = 0; lane < lanes; lane++)
                out[i * count + first + lane] = out[(first + lane) * count + i] = distances[lane];
        }
    }
    ss_free(query, points);
}

static bool distance(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_measure *measure;
    if (call->arg_count == 1 || (call->arg_count == 2 && ss_as_matrix(&args[0]))) {
        const ss_matrix *matrix;
        if (!ss_arg_matrix(call, args, 0, SS_ANY_NUMBERS, &matrix) ||
            !ss_arg_measure(call, args, 1, "type", matrix->rows, &measure))
            return false;
        between_columns(call->query, measure, matrix, ss_result_between_columns(call, matrix, result)->cells);
        return true;
    }
    ss_numbers a, b;
    if (!ss_arg_pairs(call, args, 0, 0, SS_ANY_NUMBERS, &a, &b) ||
        !ss_arg_measure(call, args, 2, "type", a.count, &measure))
        return false;
    *result = ss_double(ss_distance(call->query, measure, a.items, b.items, a.count));
    return true;
}

#define MEASURE_ROW(name, which, summary, result)                                                            \
    {                                                                                                        \
        .doc = {name, name "()", summary, "precision(distance(array(1, 2), array(4, 6), " name "()), 3)",    \
                result},                                                                                     \
        .data = &measures[which], .row = give_measure                                                        \
    }

static const ss_function functions[] = {
    {.doc =
         {"distance", "distance(array, array[, measure]), distance(matrix[, measure])",
          "The distance between two points, or between all columns of a matrix. `type` may name the measure.",
          "distance(array(1, 2), array(4, 6))", "5.0"},
     .min_args = 1,
     .max_args = 3,
     .options = "type",
     .row = distance},
    MEASURE_ROW("euclidean", EUCLIDEAN, "The measure of a straight line; the default.", "5.0"),
    MEASURE_ROW("manhattan", MANHATTAN, "The measure that adds up the differences.", "7.0"),
    MEASURE_ROW("canberra", CANBERRA,
                "The measure that adds up the differences, each over its two magnitudes.", "1.1"),
    MEASURE_ROW("chebyshev", CHEBYSHEV, "The measure that takes the largest difference.", "4.0"),
    MEASURE_ROW("earthMovers", EARTH_MOVERS, "The measure that adds up the differences of the running sums.",
                "10.0"),
    MEASURE_ROW("cosine", COSINE, "The measure that is 1 less the cosine of the angle.", "0.008"),
    MEASURE_ROW("haversineMeters", HAVERSINE,
                "The measure over the earth between pairs of latitude and longitude.", "555595.821"),
};

const ss_family ss_distance_family = SS_FAMILY("Distances and neighbours", functions);
