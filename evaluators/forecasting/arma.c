/*
 * The filter keeps no covariance matrix. Started from the stationary state, that matrix changes by rank one
 * in each step (Chandrasekhar's recursions), so a step takes time linear in the longest lag.
 */
#include "evaluators/forecasting/arma.h"

#include <math.h>

/* The gain changes by about the square of the drift. */
#define SETTLED_DRIFT 1e-8

static size_t longest_lag(ss_lags lags)
{
    return lags.count ? lags.items[lags.count - 1].lag : 0;
}

/* Term 0 is the leading 1. */
static ss_term term_of(ss_lags lags, size_t index)
{
    return index ? lags.items[index - 1] : (ss_term){0, 1};
}

ss_lags ss_multiply_lags(ss_arena *arena, ss_lags a, ss_lags b)
{
    size_t longest = longest_lag(a) + longest_lag(b);
    double *factors = ss_new_array(arena, double, longest + 1);
    for (size_t i = 0; i <= a.count; i++)
        for (size_t k = 0; k <= b.count; k++)
            factors[term_of(a, i).lag + term_of(b, k).lag] += term_of(a, i).factor * term_of(b, k).factor;
    ss_lags product = {0};
    SS_TICKING (arena->query, i, longest)
        if (factors[i + 1] != 0)
            ss_push(arena, &product, (ss_term){i + 1, factors[i + 1]});
    return product;
}

/* What the values before `index` contribute to the one there. */
static inline double carried(ss_lags lags, const double *values, size_t index)
{
    double sum = 0;
    for (size_t i = 0; i < lags.count && lags.items[i].lag <= index; i++)
        sum -= lags.items[i].factor * values[index - lags.items[i].lag];
    return sum;
}

void ss_divide_by_lags(ss_query *query, ss_lags lags, double *values, size_t first, size_t end)
{
    for (size_t i = first; lags.count && i < end; i++) {
        values[i] += carried(lags, values, i);
        ss_tick(query, 1 + lags.count / 8);
    }
}

/* ar[i] becomes (ar[i] + weight * ar[order - i]) * scale. */
static void mix_with_reverse(ss_query *query, double *ar, size_t order, double weight, double scale)
{
    for (size_t i = 1; weight != 0 && 2 * i <= order; i++) {
        double low = ar[i];
        double high = ar[order - i];
        ar[i] = (low + weight * high) * scale;
        ar[order - i] = (high + weight * low) * scale;
    }
    ss_tick(query, 1 + order / 16);
}

void ss_raise_order(ss_query *query, double *ar, size_t order, double partial)
{
    mix_with_reverse(query, ar, order, -partial, 1);
    ar[order] = partial;
}

/* The autocovariances up to lag `last` of the process without its ma part; NULL unless it is stationary. */
static double *ar_covariances(ss_arena *arena, ss_lags lags, size_t last)
{
    ss_query *query = arena->query;
    size_t order = longest_lag(lags);
    double *ar = ss_new_array(arena, double, order + 1);
    SS_EACH (term, lags)
        ar[term->lag] = -term->factor;
    /* Lowering the order step by step leaves the partial autocorrelations behind. */
    double unexplained = 1;
    for (size_t k = order; k > 0; k--) {
        double share = 1 - ar[k] * ar[k];
        if (!(share > 0))
            return NULL;
        mix_with_reverse(query, ar, k, ar[k], 1 / share);
        unexplained /= share;
    }
    double *covariances = ss_new_array(arena, double, last + 1);
    covariances[0] = unexplained;
    for (size_t k = 1; k <= order; k++) {
        double covariance = ar[k] * unexplained;
        for (size_t i = 1; i < k; i++)
            covariance += ar[i] * covariances[k - i];
        covariances[k] = covariance;
        unexplained *= 1 - ar[k] * ar[k];
        ss_raise_order(query, ar, k, ar[k]);
    }
    ss_divide_by_lags(query, lags, covariances, order + 1, last + 1);
    return covariances;
}

bool ss_start_arma(ss_arena *arena, ss_lags ar, ss_lags ma, ss_arma_filter *filter)
{
    size_t reach = longest_lag(ma);
    size_t size = SS_MAX(SS_MAX(longest_lag(ar), reach), (size_t)1);
    const double *plain = ar_covariances(arena, ar, size + reach);
    if (!plain)
        return false;
    double *overlaps = ss_new_array(arena, double, reach + 1);
    SS_TICKING (arena->query, i, ma.count + 1)
        for (size_t k = i; k <= ma.count; k++)
            overlaps[term_of(ma, k).lag - term_of(ma, i).lag] +=
                term_of(ma, i).factor * term_of(ma, k).factor;
    double *covariances = ss_new_array(arena, double, size + 1);
    for (size_t shift = 0; shift <= reach; shift++)
        if (overlaps[shift] != 0)
            SS_TICKING (arena->query, lag, size + 1)
                covariances[lag] +=
                    overlaps[shift] *
                    (plain[lag + shift] + (shift ? plain[SS_MAX(lag, shift) - SS_MIN(lag, shift)] : 0));
    *filter = (ss_arma_filter){.query = arena->query,
                               .ar = ar,
                               .size = size,
                               .variance = covariances[0],
                               .gain = covariances + 1,
                               .drift = ss_copy_numbers(arena, (ss_numbers){covariances + 1, size})};
    return true;
}

/* Moves expected values one step ahead, and adds `surprise` times the gain. */
static inline void step_ahead(const ss_arma_filter *filter, double *expected, double surprise)
{
    size_t last = filter->size - 1;
    double farthest = carried(filter->ar, expected, filter->size);
    for (size_t i = 0; i < last; i++)
        expected[i] = expected[i + 1] + surprise * filter->gain[i];
    expected[last] = farthest + surprise * filter->gain[last];
}

void ss_advance_arma(ss_arma_filter *filter)
{
    if (filter->settled)
        return;
    double *drift = filter->drift;
    double share = drift[0] / filter->variance;
    double farthest = carried(filter->ar, drift, filter->size);
    double *gain = filter->gain;
    size_t last = filter->size - 1;
    filter->variance -= share * drift[0];
    for (size_t i = 0; i < last; i++) {
        double ahead = drift[i + 1], here = gain[i];
        drift[i] = ahead - share * here;
        gain[i] = here - share * ahead;
    }
    drift[last] = farthest - share * gain[last];
    gain[last] -= share * farthest;
    size_t calm = 0;
    while (calm <= last && fabs(drift[calm]) < SETTLED_DRIFT)
        calm++;
    filter->settled = calm > last;
}

/* The filter is linear, so running it over a constant 1 as well gives the errors for any mean. */
ss_arma_pass ss_filter_arma(ss_arena *arena, ss_arma_filter *filter, ss_numbers values, bool has_mean)
{
    ss_arma_pass pass = {.expected = ss_new_array(arena, double, filter->size)};
    double *expected_ones = ss_new_array(arena, double, filter->size);
    double squares = 0, products = 0, ones_squares = 0;
    double variance = NAN, precision = 0, log_variance = 0;
    for (size_t t = 0; t < values.count; t++) {
        if (filter->variance != variance) {
            variance = filter->variance;
            precision = 1 / variance;
            log_variance = log(variance);
        }
        double error = values.items[t] - pass.expected[0];
        squares += error * error * precision;
        pass.log_variances += log_variance;
        step_ahead(filter, pass.expected, error * precision);
        if (has_mean) {
            double ones_error = 1 - expected_ones[0];
            products += error * ones_error * precision;
            ones_squares += ones_error * ones_error * precision;
            step_ahead(filter, expected_ones, ones_error * precision);
        }
        ss_advance_arma(filter);
        ss_tick(filter->query, 1 + filter->size / 8);
    }
    pass.mean = has_mean ? products / ones_squares : 0;
    pass.variance = (squares - pass.mean * products) / (double)values.count;
    for (size_t i = 0; i < filter->size; i++)
        pass.expected[i] -= pass.mean * expected_ones[i];
    return pass;
}
