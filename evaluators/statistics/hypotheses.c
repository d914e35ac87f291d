/* Tests of hypotheses. Each gives a tuple of its statistic and the p-value, two-sided where it has sides. */
#include "evaluators/distribution/distribution.h"
#include "evaluators/numeric/sort.h"
#include "evaluators/statistics/kolmogorov.h"

#include <math.h>
#include <stdlib.h>

static bool verdict(ss_call *call, const char *name, double statistic, double p, ss_value *result)
{
    *result = ss_tuple_of(call->arena, {name, ss_double(statistic)}, {"p-value", ss_double(p)});
    return true;
}

typedef struct {
    double count;
    double mean;
    double variance;
} group;

static group summarize(ss_query *query, ss_numbers numbers)
{
    double mean = ss_numbers_mean(query, numbers);
    return (group){(double)numbers.count, mean, ss_numbers_variance(query, numbers, mean)};
}

static bool read_group(ss_call *call, const ss_value *args, size_t index, group *g)
{
    ss_numbers numbers;
    if (!ss_arg_numbers(call, args, index, 2, SS_SKIP_NULLS, &numbers))
        return false;
    *g = summarize(call->query, numbers);
    return true;
}

static bool t_verdict(ss_call *call, double t, double freedom, ss_value *result)
{
    return verdict(call, "t-statistic", t, ss_f_test(call->query, t * t, 1, freedom), result);
}

static bool one_sample_t(ss_call *call, group g, double mean, ss_value *result)
{
    return t_verdict(call, (g.mean - mean) / sqrt(g.variance / g.count), g.count - 1, result);
}

static bool t_test(ss_call *call, const ss_value *args, ss_value *result)
{
    group a;
    group b;
    ss_value mean;
    if (ss_to_number(&args[0], &mean))
        return read_group(call, args, 1, &b) && one_sample_t(call, b, ss_as_double(&mean), result);
    if (!read_group(call, args, 0, &a) || !read_group(call, args, 1, &b))
        return false;
    double error = a.variance / a.count + b.variance / b.count;
    double share = a.variance / a.count / error;
    double freedom = 1 / (share * share / (a.count - 1) + (1 - share) * (1 - share) / (b.count - 1));
    return t_verdict(call, (a.mean - b.mean) / sqrt(error), freedom, result);
}

static bool paired_t_test(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers x;
    ss_numbers y;
    if (!ss_arg_pairs(call, args, 0, 2, SS_ANY_NUMBERS, &x, &y))
        return false;
    double *differences = ss_new_numbers(call->arena, x.count);
    SS_TICKING (call->query, i, x.count)
        differences[i] = x.items[i] - y.items[i];
    return one_sample_t(call, summarize(call->query, (ss_numbers){differences, x.count}), 0, result);
}

static bool anova(ss_call *call, const ss_value *args, ss_value *result)
{
    double count = 0, mean = 0, between = 0, within = 0;
    for (size_t i = 0; i < call->arg_count; i++) {
        group g;
        if (!read_group(call, args, i, &g))
            return false;
        double step = g.mean - mean;
        between += step * step * count * g.count / (count + g.count);
        within += g.variance * (g.count - 1);
        count += g.count;
        mean += step * (g.count / count);
    }
    double above = (double)call->arg_count - 1;
    double below = count - (double)call->arg_count;
    double ratio = between / above / (within / below);
    return verdict(call, "f-ratio", ratio, ss_f_test(call->query, ratio, above, below), result);
}

static bool read_sorted(ss_call *call, const ss_value *args, size_t index, ss_numbers *numbers)
{
    if (!ss_arg_numbers(call, args, index, 1, SS_SKIP_NULLS, numbers))
        return false;
    double *items = ss_copy_numbers(call->arena, *numbers);
    ss_sort_numbers(call->query, items, numbers->count);
    numbers->items = items;
    return !isnan(items[numbers->count - 1]) ||
           ss_call_fail(call, "argument %zu must not hold NaN", index + 1);
}

/* How two sorted samples lie to each other. */
typedef struct {
    double wins; /* pairs in which x is the greater; a tie counts half */
    int64_t gap; /* the widest between their cumulative shares, times both counts */
} comparison;

static comparison compare_samples(ss_query *query, ss_numbers x, ss_numbers y)
{
    comparison c = {0};
    for (size_t i = 0, j = 0; i < x.count || j < y.count;) {
        double least = j == y.count || (i < x.count && x.items[i] < y.items[j]) ? x.items[i] : y.items[j];
        size_t i_before = i;
        size_t j_before = j;
        for (; i < x.count && x.items[i] == least; i++)
            ss_tick(query, 1);
        for (; j < y.count && y.items[j] == least; j++)
            ss_tick(query, 1);
        c.wins += (double)(i - i_before) * (double)(j_before + j) / 2;
        c.gap = SS_MAX(c.gap, (int64_t)llabs((int64_t)(i * y.count) - (int64_t)(j * x.count)));
    }
    return c;
}

static bool mann_whitney(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers x;
    ss_numbers y;
    if (!read_sorted(call, args, 0, &x) || !read_sorted(call, args, 1, &y))
        return false;
    double pairs = (double)x.count * (double)y.count;
    double wins = compare_samples(call->query, x, y).wins;
    double u = fmax(wins, pairs - wins);
    double z = (u - pairs / 2) / sqrt(pairs * (double)(x.count + y.count + 1) / 12);
    return verdict(call, "u-statistic", u, 2 * ss_normal_tails(z).above, result);
}

static bool kolmogorov_smirnov(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_distribution *d = ss_as_distribution(&args[0]);
    ss_numbers x;
    ss_numbers y;
    if (d && d->kind->discrete)
        return ss_call_fail(call, "argument 1 must be a continuous distribution or an array, found %s",
                            d->name);
    if ((!d && !read_sorted(call, args, 0, &x)) || !read_sorted(call, args, 1, &y))
        return false;
    double n = (double)y.count;
    if (!d) {
        int64_t gap = compare_samples(call->query, x, y).gap;
        double p = ss_kolmogorov_two_samples(call->query, (int64_t)x.count, (int64_t)y.count, gap);
        return verdict(call, "d-statistic", (double)gap / ((double)x.count * n), p, result);
    }
    double distance = 0;
    for (size_t i = 0; i < y.count; i++) {
        double below = ss_distribution_tails(d, y.items[i]).below;
        distance = fmax(distance, fmax(below - (double)i / n, (double)(i + 1) / n - below));
    }
    return verdict(call, "d-statistic", distance, ss_kolmogorov_one_sample(call->query, y.count, distance),
                   result);
}

typedef struct {
    const char *name;
    double (*term)(double observed, double expected);
} table_statistic;

static double pearson_term(double observed, double expected)
{
    return (observed - expected) * (observed - expected) / expected;
}

static double likelihood_term(double observed, double expected)
{
    return observed > 0 ? 2 * observed * log(observed / expected) : 0;
}

/* Whether two rows of counts come from one distribution. */
static bool homogeneity(ss_call *call, const ss_value *args, ss_value *result)
{
    const table_statistic *statistic = call->function->data;
    ss_numbers x;
    ss_numbers y;
    if (!ss_arg_pairs(call, args, 0, 2, SS_FINITE, &x, &y))
        return false;
    double x_sum = ss_numbers_sum(call->query, x);
    double y_sum = ss_numbers_sum(call->query, y);
    double x_share = x_sum / (x_sum + y_sum);
    double y_share = y_sum / (x_sum + y_sum);
    double sum = 0;
    SS_TICKING (call->query, i, x.count) {
        double both = x.items[i] + y.items[i];
        if (x.items[i] < 0 || y.items[i] < 0 || both == 0)
            return ss_call_fail(call,
                                "the counts at index %zu must not be negative or both 0, found %g and %g", i,
                                x.items[i], y.items[i]);
        sum += statistic->term(x.items[i], both * x_share) + statistic->term(y.items[i], both * y_share);
    }
    if (x_sum == 0 || y_sum == 0)
        return ss_call_fail(call, "argument %d holds only zeros", x_sum == 0 ? 1 : 2);
    return verdict(call, statistic->name, sum,
                   ss_gamma_tails(call->query, (double)(x.count - 1) / 2, sum / 2).above, result);
}

/* The keys are spelt as Solr spells them. */
static ss_value outlier(ss_call *call, const ss_value *tuple, const char *key, double x, double below)
{
    ss_entries entries = {0};
    if (tuple)
        entries = (ss_entries){(ss_entry *)tuple->entries, tuple->len, 0};
    ss_entries_add(call->arena, &entries, key, ss_double(x));
    ss_entries_add(call->arena, &entries, "cumulativeProbablity_d", ss_double(below));
    return ss_tuple(entries.items, entries.count);
}

static bool outliers(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_distribution *d;
    ss_numbers numbers;
    double low = 0;
    double high = 0;
    ss_value tuples = SS_NULL_VALUE;
    if (!ss_arg_distribution(call, args, 0, &d) ||
        !ss_arg_numbers(call, args, 1, 0, SS_ANY_NUMBERS, &numbers) || !ss_arg_number(call, args, 2, &low) ||
        !ss_arg_number(call, args, 3, &high) ||
        (call->arg_count == 5 && !ss_arg_tuples(call, args, 4, &tuples)))
        return false;
    if (call->arg_count == 5 && tuples.len < numbers.count)
        return ss_call_fail(call, "argument 5 must hold a tuple for each of the %zu numbers, found %u",
                            numbers.count, tuples.len);
    ss_values found = {0};
    for (size_t i = 0; i < numbers.count; i++) {
        double below = ss_distribution_tails(d, numbers.items[i]).below;
        const char *key = below <= low                 ? "lowOutlierValue_d"
                          : high >= 0 && below >= high ? "highOutlierValue_d"
                                                       : NULL;
        if (key)
            ss_push(call->arena, &found,
                    outlier(call, tuples.len ? &tuples.items[i] : NULL, key, numbers.items[i], below));
    }
    *result = ss_array(found.items, found.count);
    return true;
}

#define P_VALUE(test) "precision(getValue(" test ", \"p-value\"), 4)"

static const ss_function functions[] = {
    {.doc = {"ttest", "ttest(x, y) or ttest(mean, y)",
             "Welch's t test of two samples, or the t test of one against a mean: t-statistic and p-value.",
             P_VALUE("ttest(array(1, 2, 4), array(3, 5, 9))"), "0.1914"},
     .min_args = 2,
     .max_args = 2,
     .row = t_test},
    {.doc = {"pairedTtest", "pairedTtest(x, y)",
             "The t test of the differences of pairs: t-statistic and p-value.",
             P_VALUE("pairedTtest(array(1, 2, 4), array(3, 5, 9))"), "0.0634"},
     .min_args = 2,
     .max_args = 2,
     .row = paired_t_test},
    {.doc = {"anova", "anova(x, y, ...)", "One-way analysis of variance: f-ratio and p-value.",
             P_VALUE("anova(array(1, 2, 4), array(3, 5, 9))"), "0.1662"},
     .min_args = 2,
     .max_args = SS_ANY_COUNT,
     .row = anova},
    {.doc = {"mannWhitney", "mannWhitney(x, y)",
             "The Mann-Whitney test, by the normal approximation: the larger u-statistic and p-value.",
             P_VALUE("mannWhitney(array(1, 2, 4), array(3, 5, 9))"), "0.1266"},
     .min_args = 2,
     .max_args = 2,
     .row = mann_whitney},
    {.doc = {"ks", "ks(distribution, y) or ks(x, y)",
             "The Kolmogorov-Smirnov test of a sample against a distribution or another sample: d-statistic "
             "and p-value.",
             P_VALUE("ks(normalDistribution(0, 1), array(0.1, 0.5, 2))"), "0.247"},
     .min_args = 2,
     .max_args = 2,
     .row = kolmogorov_smirnov},
    {.doc = {"kolmogorovSmirnov", "kolmogorovSmirnov(distribution, y) or kolmogorovSmirnov(x, y)",
             "The same as ks.", P_VALUE("kolmogorovSmirnov(array(1, 2, 3), array(4, 5, 6))"), "0.1"},
     .min_args = 2,
     .max_args = 2,
     .row = kolmogorov_smirnov},
    {.doc = {"chiSquareDataSet", "chiSquareDataSet(counts, counts)",
             "The chi-square test of whether two rows of counts agree: chisquare-statistic and p-value.",
             P_VALUE("chiSquareDataSet(array(1, 2, 4), array(3, 5, 9))"), "0.9748"},
     .min_args = 2,
     .max_args = 2,
     .data = &(const table_statistic){"chisquare-statistic", pearson_term},
     .row = homogeneity},
    {.doc = {"gtestDataSet", "gtestDataSet(counts, counts)",
             "The G test of whether two rows of counts agree: G-statistic and p-value.",
             P_VALUE("gtestDataSet(array(0, 2, 4), array(3, 5, 9))"), "0.3719"},
     .min_args = 2,
     .max_args = 2,
     .data = &(const table_statistic){"G-statistic", likelihood_term},
     .row = homogeneity},
    {.doc = {"outliers", "outliers(distribution, vector, low, high, [tuples])",
             "A tuple for each number whose cumulative probability is at most low or at least high; -1 turns "
             "a side off. It has the fields of the tuple at the number's index, if tuples are given.",
             "col(outliers(normalDistribution(0, 1), array(0, 5), 0.01, 0.99), highOutlierValue_d)", "[5.0]"},
     .min_args = 4,
     .max_args = 5,
     .row = outliers},
};

const ss_family ss_hypothesis_family = SS_FAMILY("Tests of hypotheses", functions);
