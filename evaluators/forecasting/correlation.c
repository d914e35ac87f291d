/* acf and pacf: how a series goes together with its own past. */
#include "evaluators/forecasting/arma.h"
#include "evaluators/forecasting/series.h"
#include "evaluators/signal/convolution.h"

#include <math.h>

/* Up to here, a pass for each lag is quicker than finding all lags at once. */
enum { FEW_LAGS = 64 };

static bool find_covariances(ss_call *call, ss_numbers errors, size_t lags, double *covariances)
{
    if (lags <= FEW_LAGS) {
        for (size_t lag = 0; lag <= lags; lag++)
            covariances[lag] = ss_numbers_dot(call->query, (ss_numbers){errors.items, errors.count - lag},
                                              (ss_numbers){errors.items + lag, errors.count - lag});
        return true;
    }
    double *all = ss_alloc(call->query, 2 * errors.count, sizeof *all);
    if (!ss_correlate(call, errors, errors, all))
        return false;
    SS_TICKING (call->query, lag, lags + 1)
        covariances[lag] = all[errors.count - 1 + lag];
    ss_free(call->query, all);
    return true;
}

static bool acf(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_series series;
    if (!ss_arg_series(call, args, 2, &series))
        return false;
    int64_t longest = (int64_t)series.values.count - 1;
    int64_t lags = SS_MIN((int64_t)(10 * log10((double)series.values.count)), longest);
    if (!ss_arg_count_between(call, args, 1, 0, longest, &lags))
        return false;
    double mean = ss_numbers_mean(call->query, series.values);
    double *errors = ss_new_numbers(call->arena, series.values.count);
    SS_TICKING (call->query, i, series.values.count)
        errors[i] = series.values.items[i] - mean;
    double *correlations = ss_result_vector(call, (size_t)lags + 1, result);
    if (!find_covariances(call, (ss_numbers){errors, series.values.count}, (size_t)lags, correlations))
        return false;
    double variance = correlations[0];
    if (!(variance > 0))
        return ss_call_fail(call, "argument 1 is constant, and so has no correlations");
    SS_TICKING (call->query, lag, (size_t)lags + 1)
        correlations[lag] /= variance;
    return true;
}

static bool pacf(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_value plain;
    if (!acf(call, args, &plain))
        return false;
    double *partials = ss_result_vector(call, plain.len, result);
    double *ar = ss_new_numbers(call->arena, plain.len);
    double unexplained = partials[0] = 1;
    for (size_t lag = 1; lag < plain.len; lag++) {
        double rest = plain.numbers[lag];
        SS_TICKING (call->query, i, lag - 1)
            rest -= ar[i + 1] * plain.numbers[lag - 1 - i];
        partials[lag] = rest / unexplained;
        unexplained *= 1 - partials[lag] * partials[lag];
        ss_raise_order(call->query, ar, lag, partials[lag]);
    }
    return true;
}

static const ss_function functions[] = {
    {.doc = {"acf", "acf(series[, lags], field=)", "The autocorrelations of a series, from lag 0 on.",
             "acf(array(1, 2, 3, 4), 2)", "[1.0, 0.25, -0.3]"},
     .min_args = 1,
     .max_args = 2,
     .options = "field",
     .row = acf},
    {.doc = {"pacf", "pacf(series[, lags], field=)",
             "The partial autocorrelations, from lag 0 on: what each lag adds to the shorter ones.",
             "precision(pacf(array(1, 2, 3, 4), 2), 3)", "[1.0, 0.25, -0.387]"},
     .min_args = 1,
     .max_args = 2,
     .options = "field",
     .row = pacf},
};

const ss_family ss_autocorrelation_family = SS_FAMILY("Forecasting", functions);
