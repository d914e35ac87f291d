/*
 * autoArima, after Hyndman and Khandakar. Tests choose how often to difference, since likelihoods cannot be
 * compared across that; the other orders then move a step at a time while the AICc improves.
 */
#include "evaluators/forecasting/arima.h"

#include <math.h>

enum { MAX_DIFFERENCES = 2, MAX_MODELS = 100, LEAST_VALUES = 6 };
/* The search looks at the end of a long series, which is enough to tell the orders. */
enum { RECENT_VALUES = 2000, RECENT_PERIODS = 8 };

/* Of Kwiatkowski, Phillips, Schmidt and Shin's test, at the 5% level. */
#define KPSS_CRITICAL 0.463
/* If more of the variance around the trend repeats from one period to the next, the season is differenced
 * away. */
#define STRONG_SEASON 0.64

typedef struct {
    ss_query *query;
    ss_numbers values;
    size_t most[SS_ARIMA_GROUPS];
    ss_arima_form *tried;
    size_t tried_count;
    ss_arima_fit best;
} search;

static bool is_stationary(ss_arena *scratch, ss_numbers values)
{
    ss_query *query = scratch->query;
    double count = (double)values.count;
    double mean = ss_numbers_mean(query, values);
    double *errors = ss_new_numbers(scratch, values.count);
    double running = 0, wandering = 0;
    SS_TICKING (query, i, values.count) {
        running += errors[i] = values.items[i] - mean;
        wandering += (running / count) * (running / count);
    }
    size_t lags = (size_t)(4 * pow(count / 100, 0.25));
    double long_run_variance = 0;
    for (size_t lag = 0; lag <= lags; lag++) {
        double weight = lag ? 2 * (1 - (double)lag / (double)(lags + 1)) : 1;
        ss_numbers early = {errors, values.count - lag};
        long_run_variance +=
            weight * ss_numbers_dot(query, early, (ss_numbers){errors + lag, early.count}) / count;
    }
    return wandering <= KPSS_CRITICAL * long_run_variance || long_run_variance <= 1e-24 * mean * mean;
}

static bool has_strong_season(ss_arena *scratch, ss_numbers values, size_t period)
{
    if (period < 2 || values.count < 2 * period + LEAST_VALUES)
        return false;
    ss_numbers trend = ss_centred_means(scratch, values, period);
    const double *centres = values.items + period / 2;
    double around_trend = 0, from_last_period = 0;
    SS_TICKING (scratch->query, i, trend.count - period) {
        double then = centres[i] - trend.items[i];
        double now = centres[i + period] - trend.items[i + period];
        around_trend += then * then + now * now;
        from_last_period += (now - then) * (now - then);
    }
    return from_last_period < (1 - STRONG_SEASON) * around_trend;
}

static ss_arima_form choose_differences(ss_arena *scratch, ss_numbers values, size_t period)
{
    ss_arima_form form = {.period = period,
                          .seasonal_differences = has_strong_season(scratch, values, period)};
    if (form.seasonal_differences)
        values = ss_differenced(scratch, values, period);
    for (; form.differences < MAX_DIFFERENCES && !is_stationary(scratch, values); form.differences++)
        values = ss_differenced(scratch, values, 1);
    return form;
}

/* After two differences a constant would mean a quadratic trend. */
static bool may_have_mean(const ss_arima_form *form)
{
    return form->differences + form->seasonal_differences < 2;
}

static bool is_worth_trying(const search *s, const ss_arima_form *form)
{
    for (size_t group = 0; group < SS_ARIMA_GROUPS; group++)
        if (form->orders[group] > s->most[group])
            return false;
    for (size_t i = 0; i < s->tried_count; i++)
        if (s->tried[i].has_mean == form->has_mean &&
            memcmp(s->tried[i].orders, form->orders, sizeof form->orders) == 0)
            return false;
    return s->tried_count < MAX_MODELS && s->values.count >= ss_arima_least_values(form);
}

static bool improves(search *s, ss_arima_form form)
{
    if (!is_worth_trying(s, &form))
        return false;
    s->tried[s->tried_count++] = form;
    ss_arima_fit fit = ss_fit_arima(s->query, s->values, &form, false);
    if (!(fit.aicc < s->best.aicc))
        return false;
    s->best = fit;
    return true;
}

/* An order that falls below 0 wraps around, and is then too large. */
static bool step_to_neighbour(search *s)
{
    static const int moves[][2] = {{-1, 0}, {0, -1}, {1, 0}, {0, 1}, {-1, -1}, {-1, 1}, {1, -1}, {1, 1}};
    static const size_t pairs[] = {SS_SEASONAL_AR, SS_AR};
    for (size_t pair = 0; pair < SS_COUNT(pairs); pair++)
        for (size_t move = 0; move < SS_COUNT(moves); move++) {
            ss_arima_form form = s->best.form;
            form.orders[pairs[pair]] += (size_t)moves[move][0];
            form.orders[pairs[pair] + 1] += (size_t)moves[move][1];
            if (improves(s, form))
                return true;
        }
    ss_arima_form form = s->best.form;
    form.has_mean = !form.has_mean && may_have_mean(&form);
    return improves(s, form);
}

static void search_from(search *s, ss_arima_form form)
{
    static const size_t starts[][SS_ARIMA_GROUPS] = {{0, 0, 0, 0}, {1, 0, 1, 0}, {0, 1, 0, 1}, {2, 2, 1, 1}};
    improves(s, form);
    form.has_mean = may_have_mean(&form);
    for (size_t start = 0; start < SS_COUNT(starts); start++) {
        for (size_t group = 0; group < SS_ARIMA_GROUPS; group++)
            form.orders[group] = SS_MIN(starts[start][group], s->most[group]);
        improves(s, form);
    }
    while (step_to_neighbour(s))
        continue;
}

static bool auto_arima(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_series series;
    int64_t period = 1;
    if (!ss_arg_int(call, args, 1, 1, SS_MAX_PERIOD, &period) ||
        !ss_arg_series(call, args, SS_MAX((size_t)LEAST_VALUES, 2 * (size_t)period), &series))
        return false;
    ss_arena scratch = {.query = call->query};
    ss_arima_form form = choose_differences(&scratch, series.values, (size_t)period);
    size_t most = period > 1 ? SS_MIN((size_t)period - 1, (size_t)5) : 5;
    size_t most_seasonal = period > 1 ? 2 : 0;
    size_t recent =
        SS_MIN(series.values.count, SS_MAX((size_t)RECENT_VALUES, RECENT_PERIODS * (size_t)period));
    search s = {.query = call->query,
                .values = {series.values.items + series.values.count - recent, recent},
                .most = {most, most, most_seasonal, most_seasonal},
                .tried = ss_new_array(&scratch, ss_arima_form, MAX_MODELS),
                .best = {.form = form, .aicc = INFINITY}};
    search_from(&s, form);
    ss_arena_free(&scratch);
    ss_arima_fit fit = ss_fit_arima(call->query, series.values, &s.best.form, true);
    return ss_result_arima(call, series, &fit, result);
}

static const ss_function functions[] = {
    {.doc = {"autoArima", "autoArima(series[, period], field=)",
             "The ARIMA model that a stepwise search by AICc finds best; seasonal if a period is given.",
             "getValue(autoArima(sequence(30, 10, 2)), model)", "\"ARIMA(0,1,0)\""},
     .min_args = 1,
     .max_args = 2,
     .options = "field",
     .row = auto_arima},
};

const ss_family ss_stepwise_family = SS_FAMILY("Forecasting", functions);
