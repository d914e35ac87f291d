/* holtWinters: exponential smoothing of a level, a trend and a season, with errors of constant variance. */
#include "evaluators/forecasting/forecast.h"
#include "evaluators/forecasting/minimize.h"

#include <gsl/gsl_fit.h>
#include <math.h>

enum { ALPHA, BETA, GAMMA, WEIGHTS };
enum { FIRST_PERIODS = 5, FIRST_VALUES = 10, LEAST_VALUES = 4 };
/* Beyond these, the guess at the first state is kept: improving it would be slow, or would not matter. */
enum { SHORT_PERIOD = 60, LONG_SERIES = 5000 };

static const char *const weight_names[WEIGHTS] = {"alpha", "beta", "gamma"};

typedef struct {
    double level, trend;
    double *season; /* by a value's index, modulo the period */
} state;

typedef struct {
    ss_forecaster forecaster;
    ss_query *query;
    size_t period;
    bool multiplicative, has_trend, keeps_guess;
    double given[WEIGHTS]; /* NaN for those to be estimated */
    double weights[WEIGHTS];
    state guess, first, last;
    double unit;
    double variance;
} smoother;

/* Takes `last` through the series, and returns the mean square of the errors one step ahead. */
static double smooth(smoother *s)
{
    ss_numbers values = s->forecaster.series.values;
    double level = s->first.level, trend = s->first.trend, squares = 0;
    double *season = memcpy(s->last.season, s->first.season, s->period * sizeof *season);
    size_t place = 0;
    SS_TICKING (s->query, t, values.count) {
        double base = level + trend;
        double error = values.items[t] - (s->multiplicative ? base * season[place] : base + season[place]);
        double lift = s->weights[ALPHA] * (s->multiplicative ? error / season[place] : error);
        level = base + lift;
        trend += s->weights[BETA] * lift;
        season[place] += s->weights[GAMMA] * (s->multiplicative ? error / base : error);
        squares += error * error;
        place = place + 1 < s->period ? place + 1 : 0;
    }
    s->last.level = level;
    s->last.trend = trend;
    return squares / (double)values.count;
}

/* Any parameters give weights from 0 to 1, with gamma at most 1 - alpha. */
static void set_weights(smoother *s, const double *parameters)
{
    for (size_t i = 0; i < WEIGHTS; i++) {
        double most = i == GAMMA ? 1 - s->weights[ALPHA] : 1;
        s->weights[i] = isnan(s->given[i]) ? most * pow(sin(parameters[i]), 2) : s->given[i];
    }
}

/* The parameters after the weights move the first state away from the guess, in units of the errors. */
static void set_first_state(smoother *s, const double *moves)
{
    s->first.level = s->guess.level + s->unit * moves[0];
    s->first.trend = s->has_trend ? s->guess.trend + s->unit * moves[1] / FIRST_VALUES : 0;
    double unit = s->period < 2       ? 0
                  : s->multiplicative ? s->unit / (fabs(s->guess.level) + s->unit)
                                      : s->unit;
    for (size_t place = 0; place < s->period; place++)
        s->first.season[place] = s->guess.season[place] + unit * moves[2 + place];
}

static double log_error(void *context, const double *parameters)
{
    smoother *s = context;
    set_weights(s, parameters);
    if (!s->keeps_guess)
        set_first_state(s, parameters + WEIGHTS);
    return log(smooth(s) + 0x1p-1022) / 2;
}

static bool estimate(ss_arena *arena, smoother *s)
{
    static const double starts[][WEIGHTS] = {{0.3, 0.2, 0.3}, {0.7, 0.3, 0.6}, {1.2, 0.6, 0.6}};
    size_t count = WEIGHTS + 2 + s->period;
    s->keeps_guess = s->period > SHORT_PERIOD || s->forecaster.series.values.count > LONG_SERIES;
    double *best = ss_new_array(arena, double, count);
    double least = INFINITY;
    for (size_t start = 0; start < SS_COUNT(starts); start++) {
        double *parameters = memcpy(ss_new_array(arena, double, count), starts[start], sizeof starts[start]);
        if (start == 0)
            s->unit = 4 * exp(log_error(s, parameters));
        double value = ss_minimize(s->query, log_error, s, parameters, s->keeps_guess ? WEIGHTS : count);
        if (value < least) {
            least = value;
            best = parameters;
        }
    }
    log_error(s, best);
    s->variance = smooth(s);
    return isfinite(least);
}

/* For each place in the period, how the values stand to their trend on average. */
static double *guess_season(ss_arena *arena, const smoother *s, ss_numbers trend)
{
    double *season = ss_new_array(arena, double, s->period);
    double *counts = ss_new_array(arena, double, s->period);
    for (size_t i = 0, at = s->period / 2; i < trend.count; i++, at++) {
        double value = s->forecaster.series.values.items[at];
        season[at % s->period] += s->multiplicative ? value / trend.items[i] : value - trend.items[i];
        counts[at % s->period]++;
    }
    for (size_t place = 0; place < s->period; place++)
        season[place] /= counts[place];
    double mean = ss_numbers_mean(s->query, (ss_numbers){season, s->period});
    for (size_t place = 0; place < s->period; place++)
        season[place] = s->multiplicative ? season[place] / mean : season[place] - mean;
    return season;
}

/* The state before the first value: the season of the first periods, and a line through their trend. */
static state guess_first_state(ss_arena *arena, const smoother *s)
{
    ss_numbers start = s->forecaster.series.values;
    start.count = SS_MIN(start.count, SS_MAX(FIRST_PERIODS * s->period, FIRST_VALUES + s->period));
    ss_numbers trend = ss_centred_means(arena, start, s->period);
    state first = {.season = guess_season(arena, s, trend)};
    trend.count = SS_MIN(trend.count, SS_MAX((size_t)FIRST_VALUES, s->period));
    first.level = ss_numbers_mean(s->query, trend);
    if (s->has_trend) {
        size_t skipped = s->period / 2;
        double *times = ss_new_numbers(arena, trend.count);
        for (size_t i = 0; i < trend.count; i++)
            times[i] = (double)(skipped + i + 1);
        double unused[4];
        gsl_fit_linear(times, 1, trend.items, 1, trend.count, &first.level, &first.trend, &unused[0],
                       &unused[1], &unused[2], &unused[3]);
    }
    return first;
}

static double base_at(const smoother *s, size_t step)
{
    return s->last.level + (double)(step + 1) * s->last.trend;
}

/*
 * An error lifts the level and the trend for all later steps, and the season once in each period. For a
 * multiplicative season this holds to the first order.
 */
static void project(ss_arena *scratch, const ss_forecaster *model, size_t steps, double *means,
                    double *variances)
{
    const smoother *s = (const smoother *)model;
    double *scales = ss_new_numbers(scratch, steps);
    double lifts[3] = {0}; /* sums over earlier steps of age^n / scale^2 */
    double alpha = s->weights[ALPHA], slope = alpha * s->weights[BETA];
    for (size_t step = 0; step < steps; step++) {
        double season = s->last.season[(model->series.values.count + step) % s->period];
        double scale = scales[step] = s->multiplicative ? season : 1;
        means[step] = s->multiplicative ? base_at(s, step) * season : base_at(s, step) + season;
        double echoes = scale * scale *
                        (alpha * alpha * lifts[0] + 2 * alpha * slope * lifts[1] + slope * slope * lifts[2]);
        for (size_t age = s->period; s->period > 1 && age <= step; age += s->period) {
            double seasonal =
                s->weights[GAMMA] * (s->multiplicative ? base_at(s, step) / base_at(s, step - age) : 1);
            echoes += seasonal * (seasonal + 2 * (alpha + slope * (double)age));
        }
        variances[step] = s->variance * (1 + echoes);
        lifts[0] += 1 / (scale * scale);
        lifts[2] += 2 * lifts[1] + lifts[0];
        lifts[1] += lifts[0];
        ss_tick(s->query, 1 + step / s->period / 4);
    }
}

static bool read_weights(ss_call *call, smoother *s)
{
    bool used[WEIGHTS] = {true, s->has_trend, s->period > 1};
    for (size_t i = 0; i < WEIGHTS; i++) {
        s->given[i] = NAN;
        if (!ss_option_number(call, weight_names[i], &s->given[i]))
            return false;
        if (s->given[i] < 0 || s->given[i] > 1)
            return ss_call_fail(call, "%s must be from 0 to 1, found %g", weight_names[i], s->given[i]);
        if (!used[i] && !isnan(s->given[i]))
            return ss_call_fail(call, "%s needs a model with a %s", weight_names[i],
                                i == BETA ? "trend" : "period");
        s->given[i] = used[i] ? s->given[i] : 0;
    }
    return true;
}

static bool check_multiplicative(ss_call *call, const smoother *s)
{
    double least, most;
    ss_numbers_range(s->query, s->forecaster.series.values, &least, &most);
    if (s->period < 2)
        return ss_call_fail(call, "a multiplicative season needs a period of 2 or more as argument 2");
    return least > 0 ||
           ss_call_fail(call, "a multiplicative season needs positive numbers in argument 1, found %g",
                        least);
}

static ss_value summarize(ss_arena *arena, const smoother *s)
{
    size_t count = s->forecaster.series.values.count;
    const char *seasonal = s->period < 2 ? "none" : s->multiplicative ? "multiplicative" : "additive";
    return ss_tuple_of(
        arena, {"model", ss_string(SS_STR("Holt-Winters"))}, {"seasonal", ss_string(ss_str_of(seasonal))},
        {"period", ss_int((int64_t)s->period)}, {"alpha", ss_double(s->weights[ALPHA])},
        {"beta", ss_double(s->weights[BETA])}, {"gamma", ss_double(s->weights[GAMMA])},
        {"initialLevel", ss_double(s->first.level)}, {"initialTrend", ss_double(s->first.trend)},
        {"initialSeason", ss_vector(s->first.season, s->period)}, {"level", ss_double(s->last.level)},
        {"trend", ss_double(s->last.trend)}, {"sigma2", ss_double(s->variance)},
        {"logLikelihood", ss_double(ss_normal_log_likelihood(s->variance, count))},
        {"N", ss_int((int64_t)count)});
}

static bool holt_winters(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_arena *arena = &call->query->arena;
    ss_series series;
    int64_t period = 1;
    int seasonal = 0;
    bool has_trend = true;
    if (!ss_arg_int(call, args, 1, 1, SS_MAX_PERIOD, &period) ||
        !ss_arg_series(call, args, SS_MAX((size_t)LEAST_VALUES, 2 * (size_t)period), &series) ||
        !ss_option_choice(call, "seasonal", "additive multiplicative", &seasonal) ||
        !ss_option_bool(call, "trend", &has_trend))
        return false;
    smoother *s = ss_result_forecaster(call, sizeof *s, project, series, result);
    s->query = call->query;
    s->period = (size_t)period;
    s->multiplicative = seasonal == 1;
    s->has_trend = has_trend;
    if (!read_weights(call, s) || (s->multiplicative && !check_multiplicative(call, s)))
        return false;
    s->guess = guess_first_state(arena, s);
    s->first = s->guess;
    s->first.season = ss_copy_numbers(arena, (ss_numbers){s->guess.season, s->period});
    s->last.season = ss_new_numbers(arena, s->period);
    if (!estimate(call->arena, s))
        return ss_call_fail(call, "the fit to argument 1 does not converge");
    s->forecaster.summary = summarize(arena, s);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"holtWinters",
             "holtWinters(series[, period], seasonal=additive, trend=true, alpha=, beta=, gamma=, field=)",
             "An exponential smoothing model for forecast(), with an additive or multiplicative season.",
             "precision(col(forecast(holtWinters(array(1, 6, 3, 8, 5, 10), 2), 2), forecast), 6)",
             "[7.0, 12.0]"},
     .min_args = 1,
     .max_args = 2,
     .options = "seasonal trend alpha beta gamma field",
     .row = holt_winters},
};

const ss_family ss_smoothing_family = SS_FAMILY("Forecasting", functions);
