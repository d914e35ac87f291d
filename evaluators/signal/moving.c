/* Statistics of a window that moves along a series, and differences. */
#include "evaluators/signal/moving.h"

#include "evaluators/numeric/matrix.h"
#include "evaluators/numeric/sort.h"

#include <gsl/gsl_movstat.h>
#include <math.h>

/* Up to here, going over each window is quicker than keeping its numbers in order. */
enum { NARROW_WINDOW = 256 };

typedef struct {
    ss_query *query;
    const double *items;
    size_t width;
    size_t count; /* of windows */
    double *out;
} windows;

static bool arg_windows(ss_call *call, const ss_value *args, ss_value *result, windows *w)
{
    ss_numbers series;
    int64_t width;
    if (!ss_arg_numbers(call, args, 0, 0, SS_ANY_NUMBERS, &series) ||
        !ss_arg_count_between(call, args, 1, 1, INT32_MAX, &width))
        return false;
    size_t count = series.count >= (size_t)width ? series.count - (size_t)width + 1 : 0;
    *w = (windows){call->query, series.items, (size_t)width, count, ss_result_vector(call, count, result)};
    return true;
}

/*
 * A window is the end of one block of `width` numbers and the start of the next. Nothing is ever subtracted,
 * so a huge number or a NaN leaves no trace once it has passed.
 */
void ss_moving_means(ss_query *query, ss_numbers series, size_t width, double *means)
{
    for (size_t first = 0; first + width <= series.count; first += width) {
        size_t count = SS_MIN(width, series.count - width + 1 - first);
        const double *block = series.items + first;
        double *out = means + first;
        double sum = 0;
        SS_TICKING (query, back, width) {
            size_t i = width - 1 - back;
            sum += block[i];
            if (i < count)
                out[i] = sum;
        }
        sum = 0;
        SS_TICKING (query, i, count) {
            sum += i ? block[width + i - 1] : 0;
            out[i] = (out[i] + sum) / (double)width;
        }
    }
}

static void moving_means(windows w)
{
    ss_moving_means(w.query, (ss_numbers){w.items, w.count + w.width - 1}, w.width, w.out);
}

static bool moving_average(ss_call *call, const ss_value *args, ss_value *result)
{
    windows w;
    if (!arg_windows(call, args, result, &w))
        return false;
    moving_means(w);
    return true;
}

static bool moving_median(ss_call *call, const ss_value *args, ss_value *result)
{
    const gsl_movstat_accum *median = gsl_movstat_accum_median;
    windows w;
    if (!arg_windows(call, args, result, &w))
        return false;
    if (!w.count)
        return true;
    void *heaps = ss_alloc(w.query, 1, median->size(w.width));
    median->init(w.width, heaps);
    size_t clean_from = 0; /* the first window past the last NaN, which has no place in the heaps */
    for (size_t i = 0; i < w.count + w.width - 1; i++) {
        if (isnan(w.items[i]))
            clean_from = i + 1;
        median->insert(isnan(w.items[i]) ? 0 : w.items[i], heaps);
        ss_tick(w.query, 2);
        if (i + 1 < w.width)
            continue;
        size_t first = i + 1 - w.width;
        w.out[first] = NAN;
        if (first >= clean_from)
            median->get(NULL, &w.out[first], heaps);
    }
    ss_free(w.query, heaps);
    return true;
}

/* These replace each window's mean in w.out with its mean deviation. */
static void narrow_deviations(windows w)
{
    for (size_t i = 0; i < w.count; i++) {
        const double *window = w.items + i;
        double sums[4] = {0};
        size_t k = 0;
        for (; k + 4 <= w.width; k += 4)
            for (size_t lane = 0; lane < 4; lane++)
                sums[lane] += fabs(window[k + lane] - w.out[i]);
        double sum = sums[0] + sums[1] + sums[2] + sums[3];
        for (; k < w.width; k++)
            sum += fabs(window[k] - w.out[i]);
        w.out[i] = sum / (double)w.width;
        ss_tick(w.query, 1 + w.width / 16);
    }
}

/* A node of a binary tree over numbers in ascending order. The leaves of n numbers are nodes n to 2n - 1. */
typedef struct {
    double count, sum;
} subtotal;

static subtotal combined(subtotal a, subtotal b)
{
    return (subtotal){a.count + b.count, a.sum + b.sum};
}

static void set_leaf(subtotal *tree, size_t node, subtotal total)
{
    for (; node > 1; node /= 2) {
        tree[node] = total;
        total = combined(total, tree[node ^ 1]);
    }
}

static subtotal total_of_first(const subtotal *tree, size_t leaves, size_t count)
{
    subtotal total = {0};
    for (size_t from = leaves, to = leaves + count; from < to; from /= 2, to /= 2) {
        if (from & 1)
            total = combined(total, tree[from++]);
        if (to & 1)
            total = combined(total, tree[--to]);
    }
    return total;
}

static size_t count_below(const double *items, const uint32_t *order, size_t count, double limit)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (items[order[middle]] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The deviations above the mean add up to the same as those below, which a tree of subtotals gives. */
static void wide_deviations(windows w)
{
    size_t leaves = w.count + w.width - 1;
    uint32_t *order = ss_order_of_numbers(w.query, (ss_numbers){w.items, leaves});
    uint32_t *ranks = ss_alloc(w.query, leaves, sizeof *ranks);
    subtotal *tree = ss_alloc(w.query, 2 * leaves, sizeof *tree);
    SS_TICKING (w.query, rank, leaves) {
        ranks[order[rank]] = (uint32_t)rank;
        tree[rank] = tree[leaves + rank] = (subtotal){0};
    }
    for (size_t i = 0; i < leaves; i++) {
        set_leaf(tree, leaves + ranks[i], (subtotal){1, w.items[i]});
        ss_tick(w.query, 8);
        if (i + 1 < w.width)
            continue;
        size_t first = i + 1 - w.width;
        double mean = w.out[first];
        subtotal below = total_of_first(tree, leaves, count_below(w.items, order, leaves, mean));
        w.out[first] = isfinite(mean) ? 2 * fabs(below.count * mean - below.sum) / (double)w.width : NAN;
        set_leaf(tree, leaves + ranks[first], (subtotal){0});
    }
    ss_free(w.query, tree);
    ss_free(w.query, ranks);
    ss_free(w.query, order);
}

static bool moving_deviation(ss_call *call, const ss_value *args, ss_value *result)
{
    windows w;
    if (!arg_windows(call, args, result, &w))
        return false;
    moving_means(w);
    if (w.width <= NARROW_WINDOW || w.count <= NARROW_WINDOW) {
        narrow_deviations(w);
        return true;
    }
    /* A few windows' worth at a time keeps the tree small. */
    for (size_t first = 0; first < w.count; first += 2 * w.width)
        wide_deviations((windows){w.query, w.items + first, w.width, SS_MIN(2 * w.width, w.count - first),
                                  w.out + first});
    return true;
}

static bool exponential_average(ss_call *call, const ss_value *args, ss_value *result)
{
    windows w;
    if (!arg_windows(call, args, result, &w))
        return false;
    if (!w.count)
        return ss_call_expected(call, 1, "a window no longer than argument 1", &args[1]);
    double alpha = 2 / ((double)w.width + 1);
    if (!ss_arg_number(call, args, 2, &alpha))
        return false;
    if (!(alpha >= 0 && alpha <= 1))
        return ss_call_expected(call, 2, "a number from 0 to 1", &args[2]);
    double average = w.out[0] = ss_numbers_mean(w.query, (ss_numbers){w.items, w.width});
    SS_TICKING (w.query, i, w.count - 1)
        w.out[i + 1] = average += alpha * (w.items[w.width + i] - average);
    return true;
}

void ss_subtract_lagged(ss_query *query, ss_numbers series, size_t lag, double *out)
{
    SS_TICKING (query, i, series.count - lag)
        out[i] = series.items[i + lag] - series.items[i];
}

static ss_value labels_after(ss_value labels, size_t count)
{
    if (labels.type == SS_NULL)
        return labels;
    labels.len -= (uint32_t)count;
    if (labels.type == SS_ARRAY)
        labels.items += count;
    else
        labels.numbers += count;
    return labels;
}

static bool diff(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = ss_as_matrix(&args[0]);
    ss_numbers series = {.count = matrix ? matrix->columns : 0};
    int64_t lag = 1;
    if ((!matrix && !ss_arg_numbers(call, args, 0, call->arg_count == 1 ? 2 : 0, SS_ANY_NUMBERS, &series)) ||
        !ss_arg_count_between(call, args, 1, 0, (int64_t)series.count, &lag))
        return false;
    if ((size_t)lag > series.count)
        return ss_call_fail(call, "argument 1 is an empty matrix");
    size_t count = series.count - (size_t)lag;
    if (!matrix) {
        ss_subtract_lagged(call->query, series, (size_t)lag, ss_result_vector(call, count, result));
        return true;
    }
    ss_matrix *differences = ss_result_matrix(call, matrix->rows, count, result);
    differences->row_labels = matrix->row_labels;
    differences->column_labels = labels_after(matrix->column_labels, (size_t)lag);
    SS_TICKING (call->query, row, matrix->rows)
        ss_subtract_lagged(call->query, ss_matrix_row(matrix, row), (size_t)lag,
                           differences->cells + row * count);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"movingAvg", "movingAvg(array, window)", "The mean of each run of `window` numbers.",
             "movingAvg(array(4, 8, 6, 30), 2)", "[6.0, 7.0, 18.0]"},
     .min_args = 2,
     .max_args = 2,
     .row = moving_average},
    {.doc = {"movingMedian", "movingMedian(array, window)", "The median of each run of `window` numbers.",
             "movingMedian(array(4, 8, 6, 30), 3)", "[6.0, 8.0]"},
     .min_args = 2,
     .max_args = 2,
     .row = moving_median},
    {.doc = {"movingMAD", "movingMAD(array, window)",
             "The mean absolute deviation of each run of `window` numbers from its mean.",
             "movingMAD(array(4, 8, 6, 30), 2)", "[2.0, 1.0, 12.0]"},
     .min_args = 2,
     .max_args = 2,
     .row = moving_deviation},
    {.doc = {"expMovingAvg", "expMovingAvg(array, window[, alpha])",
             "An exponential average that starts at the first window's mean; alpha is 2 / (window + 1) by "
             "default.",
             "expMovingAvg(array(4, 8, 6, 30), 3)", "[6.0, 18.0]"},
     .min_args = 2,
     .max_args = 3,
     .row = exponential_average},
    {.doc = {"diff", "diff(array | matrix[, lag])",
             "Each number less the one `lag` places before it, 1 by default; in a matrix, along each row.",
             "diff(array(4, 8, 6, 30))", "[4.0, -2.0, 24.0]"},
     .min_args = 1,
     .max_args = 2,
     .row = diff},
};

const ss_family ss_moving_family = SS_FAMILY("Signals", functions);
