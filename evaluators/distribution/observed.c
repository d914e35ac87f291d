/* Distributions that are made from observations, and the tables that show them: hist() and freqTable(). */
#include "evaluators/distribution/distribution.h"
#include "evaluators/numeric/sort.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>

enum { HISTOGRAM_BINS = 10, EMPIRICAL_BINS = 99 };

/* Within a bin the distribution is a normal with the bin's mean and deviation, cut to the bin's edges. */
typedef struct {
    double count, sum, least, most, mean, variance;
    double deviation;
    double cut;  /* that normal's probability below the bin */
    double kept; /* and within it; 0 if the bin's numbers are all the same */
} bin;

typedef struct {
    ss_distribution base;
    double least, most, width;
    bin *bins;
    ss_numbers totals; /* the observations up to the end of each bin */
} empirical;

/* A bin includes its upper edge. */
static size_t bin_of(const empirical *e, double x)
{
    double place = (x - e->least) / e->width;
    if (!(place > 1))
        return 0;
    if (place >= (double)e->totals.count)
        return e->totals.count - 1;
    int64_t whole = (int64_t)place;
    return (size_t)whole - ((double)whole == place);
}

static double normal_below(const bin *b, double x)
{
    return ss_normal_tails((x - b->mean) / b->deviation).below;
}

static ss_tails empirical_tails(const ss_distribution *d, double x)
{
    const empirical *e = (const empirical *)d;
    if (x < e->least || x >= e->most)
        return (ss_tails){x >= e->most, x < e->most};
    size_t at = bin_of(e, x);
    const bin *b = &e->bins[at];
    double share = b->kept > 0 ? (normal_below(b, x) - b->cut) / b->kept : x >= b->mean;
    double below = (e->totals.items[at] - b->count + b->count * share) / d->total;
    return (ss_tails){below, 1 - below};
}

static double empirical_density(const ss_distribution *d, double x)
{
    const empirical *e = (const empirical *)d;
    const bin *b = &e->bins[bin_of(e, x)];
    if (x < e->least || x > e->most)
        return 0;
    return b->count / d->total *
           (b->kept > 0 ? gsl_ran_gaussian_pdf(x - b->mean, b->deviation) / b->kept : x == b->mean);
}

static double empirical_draw(const ss_distribution *d, const gsl_rng *generator)
{
    const empirical *e = (const empirical *)d;
    const bin *b = &e->bins[ss_first_above(e->totals, (double)ss_draw_below(d->query, (uint64_t)d->total))];
    if (!(b->kept > 0))
        return b->mean;
    double z = gsl_cdf_ugaussian_Pinv(b->cut + b->kept * gsl_rng_uniform_pos(generator));
    return fmin(fmax(b->mean + b->deviation * z, e->least), e->most);
}

static void fill_bins(ss_query *query, empirical *e, ss_numbers numbers)
{
    SS_TICKING (query, i, e->totals.count)
        e->bins[i] = (bin){.least = INFINITY, .most = -INFINITY};
    SS_TICKING (query, i, numbers.count) {
        double x = numbers.items[i];
        bin *b = &e->bins[bin_of(e, x)];
        b->least = x < b->least ? x : b->least;
        b->most = x > b->most ? x : b->most;
        b->count++;
        b->sum += x;
    }
    SS_TICKING (query, i, e->totals.count) {
        bin *b = &e->bins[i];
        if (b->count == 0)
            b->least = b->most = b->variance = NAN;
        b->mean = b->least == b->most ? b->least : b->sum / b->count;
    }
    SS_TICKING (query, i, numbers.count) {
        bin *b = &e->bins[bin_of(e, numbers.items[i])];
        b->variance += (numbers.items[i] - b->mean) * (numbers.items[i] - b->mean);
    }
}

static const empirical *observe(ss_call *call, const ss_value *args, size_t bins, size_t least,
                                ss_value *result)
{
    static const ss_distribution_kind kind = {false, empirical_tails, empirical_density, empirical_draw};
    ss_query *query = call->query;
    ss_numbers numbers;
    if (!ss_arg_numbers(call, args, 0, least, SS_SKIP_NULLS | SS_FINITE, &numbers) ||
        !ss_arg_count(call, args, 1, SS_EXACT_LIMIT, &bins))
        return NULL;
    if (!bins)
        return ss_call_expected(call, 1, "at least 1", &args[1]);
    empirical *e = ss_result_distribution(call, &kind, sizeof *e, result);
    e->bins = ss_new_array(&query->arena, bin, bins);
    double *totals = ss_new_numbers(&query->arena, bins);
    double *means = ss_new_numbers(&query->arena, bins);
    e->totals = (ss_numbers){totals, bins};
    e->base.points.items = means;
    ss_numbers_range(query, numbers, &e->least, &e->most);
    e->width = (e->most - e->least) / (double)bins;
    fill_bins(query, e, numbers);
    SS_TICKING (query, i, bins) {
        bin *b = &e->bins[i];
        totals[i] = e->base.total += b->count;
        b->variance /= fmax(b->count - 1, 1);
        b->deviation = sqrt(b->variance);
        if (b->count > 0)
            means[e->base.points.count++] = b->mean;
        if (b->deviation > 0) {
            b->cut = normal_below(b, e->least + e->width * (double)i);
            b->kept = normal_below(b, e->least + e->width * (double)(i + 1)) - b->cut;
        }
    }
    return e;
}

static bool empirical_distribution(ss_call *call, const ss_value *args, ss_value *result)
{
    return observe(call, args, EMPIRICAL_BINS, 1, result);
}

static bool histogram(ss_call *call, const ss_value *args, ss_value *result)
{
    const empirical *e = observe(call, args, HISTOGRAM_BINS, 0, result);
    if (!e)
        return false;
    ss_value *tuples = ss_new_array(call->arena, ss_value, e->totals.count);
    SS_TICKING (call->query, i, e->totals.count) {
        const bin *b = &e->bins[i];
        double spanned =
            ss_distribution_tails(&e->base, b->most).below - ss_distribution_tails(&e->base, b->least).below;
        tuples[i] = ss_tuple_of(call->arena, {"min", ss_double(b->least)}, {"max", ss_double(b->most)},
                                {"mean", ss_double(b->mean)}, {"stdev", ss_double(b->deviation)},
                                {"var", ss_double(b->variance)}, {"sum", ss_double(b->sum)},
                                {"N", ss_int((int64_t)b->count)}, {"prob", ss_double(spanned)},
                                {"cumProb", ss_double(ss_distribution_tails(&e->base, b->mean).below)});
    }
    *result = ss_array(tuples, e->totals.count);
    return true;
}

/* Its `points` are the values, ascending. */
typedef struct {
    ss_distribution base;
    const double *weights;
    ss_numbers totals;
} enumerated;

static ss_tails enumerated_tails(const ss_distribution *d, double k)
{
    size_t count = ss_first_above(d->points, k);
    double weight = count ? ((const enumerated *)d)->totals.items[count - 1] : 0;
    return (ss_tails){weight / d->total, (d->total - weight) / d->total};
}

static double enumerated_density(const ss_distribution *d, double k)
{
    size_t count = ss_first_above(d->points, k);
    return count && d->points.items[count - 1] == k ? ((const enumerated *)d)->weights[count - 1] / d->total
                                                    : 0;
}

static double enumerated_draw(const ss_distribution *d, const gsl_rng *generator)
{
    size_t at = ss_first_above(((const enumerated *)d)->totals, gsl_rng_uniform(generator) * d->total);
    return d->points.items[SS_MIN(at, d->points.count - 1)];
}

/* As in Solr, fractions are cut off. NULL on failure. */
static double *whole_parts(ss_call *call, ss_numbers numbers)
{
    double *whole = ss_new_numbers(call->arena, numbers.count);
    SS_TICKING (call->query, i, numbers.count) {
        if (!(fabs(numbers.items[i]) < SS_EXACT_LIMIT))
            return ss_call_fail(call,
                                "argument 1 must hold numbers between -2^53 and 2^53, found %g at index %zu",
                                numbers.items[i], i);
        whole[i] = (double)(int64_t)numbers.items[i];
    }
    return whole;
}

/* Of sorted values. With no weights, each counts once. */
static enumerated *enumerate(ss_call *call, ss_numbers values, const double *weights, ss_value *result)
{
    static const ss_distribution_kind kind = {true, enumerated_tails, enumerated_density, enumerated_draw};
    ss_query *query = call->query;
    size_t distinct = 0;
    SS_TICKING (query, i, values.count)
        distinct += !i || values.items[i] != values.items[i - 1];
    double *points = ss_new_numbers(&query->arena, distinct);
    double *sums = ss_new_array(&query->arena, double, distinct);
    double *totals = ss_new_numbers(&query->arena, distinct);
    size_t count = 0;
    double total = 0;
    SS_TICKING (query, i, values.count) {
        double weight = weights ? weights[i] : 1;
        if (weight == 0)
            continue;
        if (!count || points[count - 1] != values.items[i])
            points[count++] = values.items[i];
        sums[count - 1] += weight;
        totals[count - 1] = total += weight;
    }
    enumerated *e = ss_result_distribution(call, &kind, sizeof *e, result);
    e->base.points = (ss_numbers){points, count};
    e->base.total = total;
    e->weights = sums;
    e->totals = (ss_numbers){totals, count};
    return e;
}

static const enumerated *count_values(ss_call *call, const ss_value *args, size_t least, ss_value *result)
{
    ss_numbers numbers;
    double *values =
        ss_arg_numbers(call, args, 0, least, SS_SKIP_NULLS, &numbers) ? whole_parts(call, numbers) : NULL;
    if (!values)
        return NULL;
    ss_sort_numbers(call->query, values, numbers.count);
    return enumerate(call, (ss_numbers){values, numbers.count}, NULL, result);
}

static bool enumerated_distribution(ss_call *call, const ss_value *args, ss_value *result)
{
    if (call->arg_count == 1)
        return count_values(call, args, 1, result);
    ss_numbers numbers;
    ss_numbers given;
    double *values =
        ss_arg_pairs(call, args, 0, 1, SS_FINITE, &numbers, &given) ? whole_parts(call, numbers) : NULL;
    if (!values)
        return false;
    double *weights = ss_new_numbers(call->arena, given.count);
    uint32_t *order = ss_order_of_numbers(call->query, numbers);
    SS_TICKING (call->query, i, given.count) {
        weights[i] = given.items[order[i]];
        if (weights[i] < 0)
            return ss_call_fail(call, "argument 2 must hold no negative weight, found %g at index %u",
                                weights[i], order[i]);
    }
    ss_free(call->query, order);
    ss_sort_numbers(call->query, values, numbers.count);
    return isnormal(enumerate(call, (ss_numbers){values, numbers.count}, weights, result)->base.total) ||
           ss_call_fail(call, "the weights in argument 2 must have a finite sum above 0");
}

static bool frequency_table(ss_call *call, const ss_value *args, ss_value *result)
{
    const enumerated *e = count_values(call, args, 0, result);
    if (!e)
        return false;
    ss_value *tuples = ss_new_array(call->arena, ss_value, e->totals.count);
    SS_TICKING (call->query, i, e->totals.count)
        tuples[i] = ss_tuple_of(call->arena, {"value", ss_int((int64_t)e->base.points.items[i])},
                                {"count", ss_int((int64_t)e->weights[i])},
                                {"pct", ss_double(e->weights[i] / e->base.total)},
                                {"cumFreq", ss_int((int64_t)e->totals.items[i])},
                                {"cumPct", ss_double(e->totals.items[i] / e->base.total)});
    *result = ss_array(tuples, e->totals.count);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"hist", "hist(vector, [bins])",
             "A tuple of statistics for each of some equally wide bins: 10 unless given.",
             "col(hist(array(1, 2, 3, 9), 2), N)", "[3, 1]"},
     .min_args = 1,
     .max_args = 2,
     .row = histogram},
    {.doc = {"freqTable", "freqTable(vector)",
             "A tuple for each whole number that occurs: its value, count and share. Fractions are cut off.",
             "col(freqTable(array(4, 9, 4)), count)", "[2, 1]"},
     .min_args = 1,
     .max_args = 1,
     .row = frequency_table},
    {.doc = {"empiricalDistribution", "empiricalDistribution(vector, [bins])",
             "A continuous distribution that follows a histogram of the numbers: 99 bins unless given.",
             "cumulativeProbability(empiricalDistribution(array(1, 2, 3, 20), 4), 10)", "0.75"},
     .min_args = 1,
     .max_args = 2,
     .row = empirical_distribution},
    {.doc = {"enumeratedDistribution", "enumeratedDistribution(values, [weights])",
             "Whole numbers, each as likely as it is frequent or as its weight says.",
             "probability(enumeratedDistribution(array(2, 7, 7, 7)), 7)", "0.75"},
     .min_args = 1,
     .max_args = 2,
     .row = enumerated_distribution},
};

const ss_family ss_observed_family = SS_FAMILY("Histograms and observed distributions", functions);
