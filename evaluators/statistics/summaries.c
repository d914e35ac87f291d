/* What one vector is like. These pass over nulls, so that a column may have gaps. */
#include "evaluators/numeric/sort.h"

#include <math.h>

static bool read_numbers(ss_call *call, const ss_value *args, ss_numbers *numbers)
{
    return ss_arg_numbers(call, args, 0, 0, SS_SKIP_NULLS, numbers);
}

static bool mean(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers numbers;
    if (!read_numbers(call, args, &numbers))
        return false;
    *result = ss_double(ss_numbers_mean(call->query, numbers));
    return true;
}

static bool variance(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers numbers;
    if (!read_numbers(call, args, &numbers))
        return false;
    *result = ss_double(ss_numbers_variance(call->query, numbers, ss_numbers_mean(call->query, numbers)));
    return true;
}

static bool deviation(ss_call *call, const ss_value *args, ss_value *result)
{
    if (!variance(call, args, result))
        return false;
    result->number = sqrt(result->number);
    return true;
}

/* Takes a logarithm only when the product is about to leave the range of a double. */
static double geometric_mean(ss_query *query, ss_numbers numbers)
{
    double logarithms = 0;
    double product = 1;
    SS_TICKING (query, i, numbers.count) {
        double next = product * numbers.items[i];
        if (next > 1e-300 && next < 1e300) {
            product = next;
        } else {
            logarithms += log(product) + log(numbers.items[i]);
            product = 1;
        }
        if (isnan(logarithms))
            return NAN;
    }
    return exp((logarithms + log(product)) / (double)numbers.count);
}

static bool describe(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_query *query = call->query;
    ss_numbers numbers;
    if (!read_numbers(call, args, &numbers))
        return false;
    double n = (double)numbers.count;
    double centre = ss_numbers_mean(query, numbers);
    double var = ss_numbers_variance(query, numbers, centre);
    double per_deviation = 1 / sqrt(var);
    double least;
    double most;
    ss_numbers_range(query, numbers, &least, &most);
    double sum = 0, squares = 0, cubes = 0, fourths = 0;
    SS_TICKING (query, i, numbers.count) {
        double x = numbers.items[i];
        double z = (x - centre) * per_deviation;
        sum += x;
        squares += x * x;
        cubes += z * z * z;
        fourths += z * z * z * z;
    }
    double skewness = n < 3 ? NAN : n / ((n - 1) * (n - 2)) * cubes;
    double kurtosis =
        n < 4 ? NAN : (n * (n + 1) / (n - 1) * fourths - 3 * (n - 1) * (n - 1)) / ((n - 2) * (n - 3));
    *result = ss_tuple_of(
        call->arena, {"N", ss_int((int64_t)numbers.count)}, {"min", ss_double(least)},
        {"max", ss_double(most)}, {"sum", ss_double(sum)}, {"sumsq", ss_double(squares)},
        {"mean", ss_double(centre)}, {"geometricMean", ss_double(geometric_mean(query, numbers))},
        {"stdev", ss_double(sqrt(var))}, {"var", ss_double(var)}, {"popVar", ss_double(var * (n - 1) / n)},
        {"skewness", ss_double(skewness)}, {"kurtosis", ss_double(kurtosis)});
    return true;
}

/* A copy without NaN, for the caller to ss_free(). */
static double *comparable(ss_query *query, ss_numbers numbers, size_t *count)
{
    double *items = ss_alloc(query, numbers.count + 1, sizeof *items);
    size_t kept = 0;
    SS_TICKING (query, i, numbers.count) {
        items[kept] = numbers.items[i];
        kept += !isnan(numbers.items[i]);
    }
    *count = kept;
    return items;
}

static bool mode(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers numbers;
    if (!read_numbers(call, args, &numbers))
        return false;
    size_t count;
    double *items = comparable(call->query, numbers, &count);
    ss_sort_numbers(call->query, items, count);
    size_t modes = 0, longest = 0, run = 0;
    SS_TICKING (call->query, i, count) {
        run++;
        if (i + 1 < count && items[i + 1] == items[i])
            continue;
        if (run > longest) {
            longest = run;
            modes = 0;
        }
        if (run == longest)
            items[modes++] = items[i];
        run = 0;
    }
    *result = ss_vector(ss_copy_numbers(call->arena, (ss_numbers){items, modes}), modes);
    ss_free(call->query, items);
    return true;
}

/* From 0. This is type 6 of Hyndman and Fan. */
static double place_of(double percent, size_t count)
{
    return fmax(fmin(percent / 100 * (double)(count + 1), (double)count) - 1, 0);
}

static double interpolate(const double *sorted, double place)
{
    const double *low = &sorted[(size_t)place];
    double part = place - floor(place);
    return part == 0 || low[0] == low[1] ? low[0] : low[0] + part * (low[1] - low[0]);
}

static bool percentile(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_query *query = call->query;
    ss_numbers numbers;
    double one = 0;
    ss_numbers percents = {&one, 1};
    bool many = ss_is_list(&args[1]);
    if (!read_numbers(call, args, &numbers) ||
        !(many ? ss_arg_numbers(call, args, 1, 0, SS_ANY_NUMBERS, &percents)
               : ss_arg_number(call, args, 1, &one)))
        return false;
    SS_TICKING (query, i, percents.count)
        if (!(percents.items[i] >= 0 && percents.items[i] <= 100))
            return ss_call_fail(call, "argument 2 must be from 0 to 100, found %g", percents.items[i]);
    double *answers = ss_result_vector(call, percents.count, result);
    double lowest;
    double highest;
    ss_numbers_range(query, percents, &lowest, &highest);
    size_t count;
    double *items = comparable(query, numbers, &count);
    ss_sort_numbers_between(query, items, count, (size_t)place_of(lowest, count),
                            (size_t)place_of(highest, count) + 1);
    SS_TICKING (query, i, percents.count)
        answers[i] = count ? interpolate(items, place_of(percents.items[i], count)) : NAN;
    ss_free(query, items);
    if (!many)
        *result = ss_item(result, 0);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"mean", "mean(vector)", "The arithmetic mean.", "mean(array(1, 2, 6))", "3.0"},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT,
     .row = mean},
    {.doc = {"var", "var(vector)", "The variance of a sample, which divides by n - 1.", "var(array(1, 3, 5))",
             "4.0"},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT,
     .row = variance},
    {.doc = {"stddev", "stddev(vector)", "The standard deviation of a sample.", "stddev(array(1, 3, 5))",
             "2.0"},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT,
     .row = deviation},
    {.doc = {"mode", "mode(vector)", "All the most frequent numbers, ascending.",
             "mode(array(9, 2, 9, 2, 5))", "[2.0, 9.0]"},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT,
     .row = mode},
    {.doc = {"percentile", "percentile(vector, percent)",
             "The number below which a percentage of the items lie. A vector of percentages gives a vector.",
             "percentile(array(15, 20, 35, 40), 50)", "27.5"},
     .min_args = 2,
     .max_args = 2,
     .flags = SS_STRICT,
     .row = percentile},
    {.doc = {"describe", "describe(vector)",
             "A tuple of N, min, max, sum, sumsq, mean, geometricMean, stdev, var, popVar, skewness and "
             "kurtosis.",
             "getValue(describe(array(1, 3, 5)), sumsq)", "35.0"},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT,
     .row = describe},
};

const ss_family ss_summary_family = SS_FAMILY("Summaries", functions);
