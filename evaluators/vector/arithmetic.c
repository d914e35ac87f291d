/* Arithmetic on whole vectors and matrices. It is binary, unlike add() and mult(). */
#include "evaluators/numeric/matrix.h"

#include <math.h>

/* A `step` of 0 makes `right` one number for all. */
static void combine(ss_call *call, const ss_grid *left, const double *right, size_t step, ss_value *result)
{
    char operation = *(const char *)call->function->data;
    const double *cells = left->cells;
    double *out = ss_result_grid(call, left, result);
    size_t count = left->rows * left->columns;
    ss_query *query = call->query;
    SS_TICKING (query, i, count) {
        double a = cells[i];
        double b = right[i * step];
        out[i] = operation == '+' ? a + b : operation == '-' ? a - b : operation == '*' ? a * b : a / b;
    }
}

static bool with_scalar(ss_call *call, const ss_value *args, ss_value *result)
{
    double number = 0;
    ss_grid grid;
    if (!ss_arg_number(call, args, 0, &number) || !ss_arg_grid(call, args, 1, &grid))
        return false;
    combine(call, &grid, &number, 0, result);
    return true;
}

static bool scale(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_value number;
    ss_value both[] = {args[0], ss_to_number(&args[1], &number) ? ss_array(&number, 1) : args[1]};
    return with_scalar(call, both, result);
}

static const char *describe_shape(ss_call *call, const ss_grid *grid)
{
    return grid->matrix ? ss_sprintf(call->arena, "a %zu x %zu matrix", grid->rows, grid->columns).data
                        : ss_sprintf(call->arena, "an array of %zu", grid->columns).data;
}

static bool element_by_element(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_grid a;
    ss_grid b;
    if (!ss_arg_grid(call, args, 0, &a) || !ss_arg_grid(call, args, 1, &b))
        return false;
    if (a.rows != b.rows || a.columns != b.columns)
        return ss_call_fail(call, "arguments 1 and 2 must have the same size, found %s and %s",
                            describe_shape(call, &a), describe_shape(call, &b));
    combine(call, &a, b.cells, 1, result);
    return true;
}

static double sum_of_magnitudes(ss_query *query, ss_numbers x)
{
    double sum = 0;
    SS_TICKING (query, i, x.count)
        sum += fabs(x.items[i]);
    return sum;
}

static double largest_magnitude(ss_query *query, ss_numbers x)
{
    double largest = 0;
    SS_TICKING (query, i, x.count)
        if (fabs(x.items[i]) > largest || isnan(x.items[i]))
            largest = fabs(x.items[i]);
    return largest;
}

static double sum_of_squares(ss_query *query, ss_numbers x)
{
    return ss_numbers_dot(query, x, x);
}

static double euclidean_norm(ss_query *query, ss_numbers x)
{
    double squares = sum_of_squares(query, x);
    if (isnormal(squares))
        return sqrt(squares);
    /* The squares may have overflowed or vanished. */
    double norm = 0;
    SS_TICKING (query, i, x.count)
        norm = hypot(norm, x.items[i]);
    return norm;
}

static double cosine_similarity(ss_query *query, ss_numbers x, ss_numbers y)
{
    double cosine = ss_numbers_dot(query, x, y) / (euclidean_norm(query, x) * euclidean_norm(query, y));
    return round(cosine * 1e8) / 1e8;
}

static double sum_of_differences(ss_query *query, ss_numbers x, ss_numbers y)
{
    double sum = 0;
    SS_TICKING (query, i, x.count)
        sum += x.items[i] - y.items[i];
    return sum;
}

static double mean_difference(ss_query *query, ss_numbers x, ss_numbers y)
{
    return sum_of_differences(query, x, y) / (double)x.count;
}

typedef struct {
    double (*of_one)(ss_query *query, ss_numbers x);
    double (*of_two)(ss_query *query, ss_numbers x, ss_numbers y);
} measure;

static bool measure_vectors(ss_call *call, const ss_value *args, ss_value *result)
{
    const measure *how = call->function->data;
    ss_numbers x;
    ss_numbers y;
    if (how->of_one ? !ss_arg_numbers(call, args, 0, 0, SS_ANY_NUMBERS, &x)
                    : !ss_arg_pairs(call, args, 0, 0, SS_ANY_NUMBERS, &x, &y))
        return false;
    *result = ss_double(how->of_one ? how->of_one(call->query, x) : how->of_two(call->query, x, y));
    return true;
}

/* Each number x of a row becomes (x - origin) / unit * factor + base. */
typedef struct {
    double origin;
    double unit;
    double factor;
    double base;
} scaling;

typedef struct {
    void (*fit)(ss_query *query, ss_numbers row, scaling *to);
    const char *zero_unit; /* the error for a unit of 0; NULL to divide by it */
    bool loses_labels;
} scaler;

static void fit_length(ss_query *query, ss_numbers row, scaling *to)
{
    to->unit = euclidean_norm(query, row);
}

static void fit_sum(ss_query *query, ss_numbers row, scaling *to)
{
    to->unit = ss_numbers_sum(query, row);
}

static void fit_range(ss_query *query, ss_numbers row, scaling *to)
{
    ss_numbers_range(query, row, &to->origin, &to->unit);
    to->unit -= to->origin;
}

static void fit_deviation(ss_query *query, ss_numbers row, scaling *to)
{
    to->origin = ss_numbers_mean(query, row);
    to->unit = sqrt(ss_numbers_variance(query, row, to->origin));
}

static bool scale_rows(ss_call *call, const ss_value *args, scaling to, ss_value *result)
{
    const scaler *how = call->function->data;
    ss_query *query = call->query;
    ss_grid grid;
    if (!ss_arg_grid(call, args, 0, &grid))
        return false;
    double *out = grid.matrix && !how->loses_labels ? ss_result_matrix_like(call, grid.matrix, result)->cells
                                                    : ss_result_grid(call, &grid, result);
    for (size_t row = 0; row < grid.rows && grid.columns; row++, out += grid.columns) {
        const double *in = grid.cells + row * grid.columns;
        how->fit(query, (ss_numbers){in, grid.columns}, &to);
        if (to.unit == 0 && how->zero_unit)
            return grid.matrix ? ss_call_fail(call, "row %zu of argument 1 %s", row, how->zero_unit)
                               : ss_call_fail(call, "argument 1 %s", how->zero_unit);
        SS_TICKING (query, i, grid.columns)
            out[i] = (in[i] - to.origin) / to.unit * to.factor + to.base;
    }
    return true;
}

static bool normalize(ss_call *call, const ss_value *args, ss_value *result)
{
    scaling to = {.factor = 1};
    return ss_arg_number(call, args, 1, &to.factor) && scale_rows(call, args, to, result);
}

static bool min_max_scale(ss_call *call, const ss_value *args, ss_value *result)
{
    double low = 0;
    double high = 1;
    if (call->arg_count == 2)
        return ss_call_fail(call, "takes both ends of the new range or neither; write %s",
                            call->function->doc.signature);
    return ss_arg_number(call, args, 1, &low) && ss_arg_number(call, args, 2, &high) &&
           scale_rows(call, args, (scaling){.factor = high - low, .base = low}, result);
}

static const scaler z_scores = {.fit = fit_deviation};

#define OPERATION(symbol, function) .min_args = 2, .max_args = 2, .data = (symbol), .row = (function)
#define OF_ONE(function)                                                                                     \
    .min_args = 1, .max_args = 1, .data = &(const measure){.of_one = (function)}, .row = measure_vectors
#define OF_TWO(function)                                                                                     \
    .min_args = 2, .max_args = 2, .data = &(const measure){.of_two = (function)}, .row = measure_vectors

static const ss_function functions[] = {
    {.doc = {"scalarAdd", "scalarAdd(number, vector|matrix)", "Adds the number to every item.",
             "scalarAdd(2, array(1, 5))", "[3.0, 7.0]"},
     OPERATION("+", with_scalar)},
    {.doc = {"scalarSubtract", "scalarSubtract(number, vector|matrix)",
             "Subtracts the number from every item.", "scalarSubtract(2, array(1, 5))", "[-1.0, 3.0]"},
     OPERATION("-", with_scalar)},
    {.doc = {"scalarMultiply", "scalarMultiply(number, vector|matrix)",
             "Multiplies every item by the number.", "scalarMultiply(2, array(1, 5))", "[2.0, 10.0]"},
     OPERATION("*", with_scalar)},
    {.doc = {"scalarDivide", "scalarDivide(number, vector|matrix)", "Divides every item by the number.",
             "scalarDivide(2, array(1, 5))", "[0.5, 2.5]"},
     OPERATION("/", with_scalar)},
    {.doc = {"scale", "scale(number, vector)", "Multiplies every item by the number.",
             "scale(-1, array(1, 5))", "[-1.0, -5.0]"},
     OPERATION("*", scale)},
    {.doc = {"ebeAdd", "ebeAdd(a, b)", "Adds two vectors or two matrices, element by element.",
             "ebeAdd(array(6, 1), array(2, 4))", "[8.0, 5.0]"},
     OPERATION("+", element_by_element)},
    {.doc = {"ebeSubtract", "ebeSubtract(a, b)", "Subtracts b from a, element by element.",
             "ebeSubtract(array(6, 1), array(2, 4))", "[4.0, -3.0]"},
     OPERATION("-", element_by_element)},
    {.doc = {"ebeMultiply", "ebeMultiply(a, b)", "Multiplies a by b, element by element.",
             "ebeMultiply(array(6, 1), array(2, 4))", "[12.0, 4.0]"},
     OPERATION("*", element_by_element)},
    {.doc = {"ebeDivide", "ebeDivide(a, b)", "Divides a by b, element by element.",
             "ebeDivide(array(6, 1), array(2, 4))", "[3.0, 0.25]"},
     OPERATION("/", element_by_element)},
    {.doc = {"l1norm", "l1norm(vector)", "The sum of the magnitudes.", "l1norm(array(3, -4))", "7.0"},
     OF_ONE(sum_of_magnitudes)},
    {.doc = {"l2norm", "l2norm(vector)", "The Euclidean length.", "l2norm(array(3, -4))", "5.0"},
     OF_ONE(euclidean_norm)},
    {.doc = {"linfnorm", "linfnorm(vector)", "The largest magnitude.", "linfnorm(array(3, -4))", "4.0"},
     OF_ONE(largest_magnitude)},
    {.doc = {"sumSq", "sumSq(vector)", "The sum of the squares.", "sumSq(array(3, -4))", "25.0"},
     OF_ONE(sum_of_squares)},
    {.doc = {"dotProduct", "dotProduct(x, y)", "The sum of the products of the items.",
             "dotProduct(array(1, 2), array(3, 4))", "11.0"},
     OF_TWO(ss_numbers_dot)},
    {.doc = {"cosineSimilarity", "cosineSimilarity(x, y)",
             "The cosine of the angle between two vectors, to 8 places.",
             "cosineSimilarity(array(1, 0), array(3, 4))", "0.6"},
     OF_TWO(cosine_similarity)},
    {.doc = {"sumDifference", "sumDifference(x, y)", "The sum of x minus y.",
             "sumDifference(array(5, 9), array(1, 2))", "11.0"},
     OF_TWO(sum_of_differences)},
    {.doc = {"meanDifference", "meanDifference(x, y)", "The mean of x minus y.",
             "meanDifference(array(5, 9), array(1, 2))", "5.5"},
     OF_TWO(mean_difference)},
    {.doc = {"unitize", "unitize(vector|matrix)", "Scales a vector, or each row, to length 1.",
             "unitize(array(3, 4))", "[0.6, 0.8]"},
     .min_args = 1,
     .max_args = 1,
     .data = &(const scaler){.fit = fit_length, .zero_unit = "holds only zeros"},
     .row = normalize},
    {.doc = {"normalizeSum", "normalizeSum(vector|matrix, [sum])",
             "Scales a vector, or each row, to a sum: 1 unless given.", "normalizeSum(array(1, 3), 100)",
             "[25.0, 75.0]"},
     .min_args = 1,
     .max_args = 2,
     .data = &(const scaler){.fit = fit_sum, .zero_unit = "sums to zero"},
     .row = normalize},
    {.doc = {"minMaxScale", "minMaxScale(vector|matrix, [low, high])",
             "Stretches a vector, or each row, over a range: 0 to 1 unless given.",
             "minMaxScale(array(2, 4, 10))", "[0.0, 0.25, 1.0]"},
     .min_args = 1,
     .max_args = 3,
     .data = &(const scaler){.fit = fit_range, .loses_labels = true},
     .row = min_max_scale},
    {.doc = {"standardize", "standardize(vector|matrix)",
             "Scales a vector, or each row, to mean 0 and standard deviation 1.",
             "standardize(array(2, 4, 6))", "[-1.0, 0.0, 1.0]"},
     .min_args = 1,
     .max_args = 1,
     .data = &z_scores,
     .row = normalize},
    {.doc = {"zscores", "zscores(vector)", "How many standard deviations each number is above the mean.",
             "zscores(array(2, 4, 6))", "[-1.0, 0.0, 1.0]"},
     .min_args = 1,
     .max_args = 1,
     .data = &z_scores,
     .row = normalize},
};

const ss_family ss_vector_family = SS_FAMILY("Vector arithmetic", functions);
