#include "evaluators/forecasting/arima.h"

#include "evaluators/forecasting/arma.h"
#include "evaluators/forecasting/forecast.h"
#include "evaluators/forecasting/minimize.h"

#include <math.h>

enum { MAX_DIFFERENCES = 3 };

/* The differenced series, moved by `shift` and divided by `scale`. */
typedef struct {
    const ss_arima_form *form;
    ss_numbers values;
    double shift, scale; /* the scale is 0 if nothing is left to explain */
    ss_arena trial;      /* for one set of parameters */
} problem;

typedef struct {
    ss_forecaster forecaster;
    ss_lags differencing;
    ss_arma_filter filter; /* after the last value */
    const double *expected;
    double mean, variance, scale;
} arima_model;

static size_t coefficients_before(const ss_arima_form *form, size_t group)
{
    size_t count = 0;
    while (group > 0)
        count += form->orders[--group];
    return count;
}

/* The variance counts too. */
static size_t estimates_of(const ss_arima_form *form)
{
    return coefficients_before(form, SS_ARIMA_GROUPS) + form->has_mean + 1;
}

size_t ss_arima_least_values(const ss_arima_form *form)
{
    bool is_seasonal = form->orders[SS_SEASONAL_AR] || form->orders[SS_SEASONAL_MA];
    return form->differences + form->seasonal_differences * form->period +
           SS_MAX(estimates_of(form) + 2, is_seasonal ? form->period + 1 : 0);
}

static bool is_ar(size_t group)
{
    return group == SS_AR || group == SS_SEASONAL_AR;
}

/*
 * Any parameters give a stationary and invertible model, since they stand for partial autocorrelations. The
 * sine lets a moving average reach a unit root, where its likelihood often peaks.
 */
static ss_lags group_lags(ss_arena *arena, const ss_arima_form *form, const double *parameters, size_t group)
{
    double factors[SS_MAX_ORDER + 1];
    size_t order = form->orders[group];
    parameters += coefficients_before(form, group);
    for (size_t i = 0; i < order; i++)
        ss_raise_order(arena->query, factors, i + 1, is_ar(group) ? tanh(parameters[i]) : sin(parameters[i]));
    ss_lags lags = {0};
    for (size_t i = 1; i <= order; i++)
        ss_push(arena, &lags, (ss_term){i * (group < SS_SEASONAL_AR ? 1 : form->period), -factors[i]});
    return lags;
}

static bool run_filter(ss_arena *arena, const problem *p, const double *parameters, ss_arma_filter *filter,
                       ss_arma_pass *pass)
{
    ss_lags lags[SS_ARIMA_GROUPS];
    for (size_t group = 0; group < SS_ARIMA_GROUPS; group++)
        lags[group] = group_lags(arena, p->form, parameters, group);
    if (!ss_start_arma(arena, ss_multiply_lags(arena, lags[SS_AR], lags[SS_SEASONAL_AR]),
                       ss_multiply_lags(arena, lags[SS_MA], lags[SS_SEASONAL_MA]), filter))
        return false;
    *pass = ss_filter_arma(arena, filter, p->values, p->form->has_mean);
    return true;
}

/* The negated log-likelihood for each value, at the best mean and variance. */
static double improbability(void *context, const double *parameters)
{
    problem *p = context;
    ss_arma_filter filter;
    ss_arma_pass pass;
    ss_arena_reset(&p->trial);
    if (!run_filter(&p->trial, p, parameters, &filter, &pass))
        return INFINITY;
    return (pass.log_variances / 2 - ss_normal_log_likelihood(pass.variance, p->values.count)) /
           (double)p->values.count;
}

static problem pose(ss_arena *arena, ss_numbers series, const ss_arima_form *form)
{
    ss_query *query = arena->query;
    double size = sqrt(ss_numbers_dot(query, series, series) / (double)series.count);
    for (size_t i = 0; i < form->differences + form->seasonal_differences; i++)
        series = ss_differenced(arena, series, i < form->differences ? 1 : form->period);
    double *values = ss_copy_numbers(arena, series);
    problem p = {.form = form,
                 .values = {values, series.count},
                 .trial = {.query = query},
                 .shift = form->has_mean ? ss_numbers_mean(query, series) : 0};
    SS_TICKING (query, i, series.count)
        values[i] -= p.shift;
    p.scale = sqrt(ss_numbers_dot(query, p.values, p.values) / (double)series.count);
    if (p.scale <= 1e-15 * size)
        p.scale = 0;
    SS_TICKING (query, i, series.count)
        values[i] = p.scale > 0 ? values[i] / p.scale : 0;
    return p;
}

/* The other peaks lie near the ridge where the ar and the ma part cancel each other. */
static double best_parameters(ss_query *query, problem *p, bool thorough, ss_arima_fit *fit)
{
    static const double starts[][2] = {{0, 0}, {1.5, 0.9}, {-1.5, -0.9}};
    const size_t *orders = p->form->orders;
    bool has_ridge = (orders[SS_AR] && orders[SS_MA]) || (orders[SS_SEASONAL_AR] && orders[SS_SEASONAL_MA]);
    double least = INFINITY;
    for (size_t start = 0; start < (thorough && has_ridge ? SS_COUNT(starts) : 1); start++) {
        double parameters[SS_COUNT(fit->parameters)] = {0};
        for (size_t group = 0; group < SS_ARIMA_GROUPS; group++)
            if (orders[group] && orders[group ^ 1])
                parameters[coefficients_before(p->form, group)] = starts[start][!is_ar(group)];
        double value =
            ss_minimize(query, improbability, p, parameters, coefficients_before(p->form, SS_ARIMA_GROUPS));
        if (value < least) {
            least = value;
            memcpy(fit->parameters, parameters, sizeof parameters);
        }
    }
    return least;
}

ss_arima_fit ss_fit_arima(ss_query *query, ss_numbers values, const ss_arima_form *form, bool thorough)
{
    ss_arena scratch = {.query = query};
    problem p = pose(&scratch, values, form);
    double count = (double)p.values.count;
    double estimates = (double)estimates_of(form);
    ss_arima_fit fit = {.form = *form, .log_likelihood = INFINITY};
    if (p.scale > 0)
        fit.log_likelihood = -count * (best_parameters(query, &p, thorough, &fit) + log(p.scale));
    fit.aicc = -2 * fit.log_likelihood + 2 * estimates * count / (count - estimates - 1);
    ss_arena_free(&p.trial);
    ss_arena_free(&scratch);
    return fit;
}

/* Writes `count` values: those given, then what the ar part makes of them. */
static void continue_by_ar(const ss_arma_filter *filter, const double *given, double weight, double *out,
                           size_t count)
{
    SS_TICKING (filter->query, i, count)
        out[i] = i < filter->size ? weight * given[i] : 0;
    ss_divide_by_lags(filter->query, filter->ar, out, filter->size, count);
}

static void project_means(ss_arena *scratch, const arima_model *model, size_t steps, double *means)
{
    ss_numbers history = model->forecaster.series.values;
    size_t known =
        model->differencing.count ? model->differencing.items[model->differencing.count - 1].lag : 0;
    double *path = ss_new_numbers(scratch, known + steps);
    memcpy(path, history.items + history.count - known, known * sizeof *path);
    continue_by_ar(&model->filter, model->expected, model->scale, path + known, steps);
    for (size_t i = 0; i < steps; i++)
        path[known + i] += model->mean;
    ss_divide_by_lags(scratch->query, model->differencing, path, known, known + steps);
    memcpy(means, path + known, steps * sizeof *means);
}

/* Each value to come brings a surprise of its own, which echoes through those after it. */
static void project_variances(ss_arena *scratch, const arima_model *model, size_t steps, double *variances)
{
    ss_arma_filter filter = model->filter;
    filter.gain = ss_copy_numbers(scratch, (ss_numbers){filter.gain, filter.size});
    filter.drift = ss_copy_numbers(scratch, (ss_numbers){filter.drift, filter.size});
    double *echo = ss_new_numbers(scratch, steps);
    memset(variances, 0, steps * sizeof *variances);
    for (size_t first = 0; first < steps; first++) {
        size_t count = steps - first;
        echo[0] = 1;
        continue_by_ar(&filter, filter.gain, 1 / filter.variance, echo + 1, count - 1);
        ss_divide_by_lags(filter.query, model->differencing, echo, 0, count);
        /* Once the filter has settled all later echoes are the same, and a running sum covers them. */
        double square = 0;
        SS_TICKING (filter.query, i, count) {
            square = (filter.settled ? square : 0) + echo[i] * echo[i];
            variances[first + i] += square * filter.variance * model->variance;
        }
        if (filter.settled)
            break;
        ss_advance_arma(&filter);
    }
}

static void project(ss_arena *scratch, const ss_forecaster *model, size_t steps, double *means,
                    double *variances)
{
    project_means(scratch, (const arima_model *)model, steps, means);
    project_variances(scratch, (const arima_model *)model, steps, variances);
}

static ss_value coefficients(ss_arena *arena, const ss_arima_fit *fit, size_t group)
{
    ss_lags lags = group_lags(arena, &fit->form, fit->parameters, group);
    double *factors = ss_new_numbers(arena, lags.count);
    for (size_t i = 0; i < lags.count; i++)
        factors[i] = is_ar(group) ? -lags.items[i].factor : lags.items[i].factor;
    return ss_vector(factors, lags.count);
}

static ss_value name_of(ss_arena *arena, const ss_arima_form *form)
{
    ss_buffer name = {.query = arena->query};
    ss_put_format(&name, "ARIMA(%zu,%zu,%zu)", form->orders[SS_AR], form->differences, form->orders[SS_MA]);
    if (form->orders[SS_SEASONAL_AR] || form->seasonal_differences || form->orders[SS_SEASONAL_MA])
        ss_put_format(&name, "(%zu,%zu,%zu)[%zu]", form->orders[SS_SEASONAL_AR], form->seasonal_differences,
                      form->orders[SS_SEASONAL_MA], form->period);
    return ss_string(ss_buffer_finish(&name, arena));
}

static ss_value summarize(ss_arena *arena, const arima_model *model, const ss_arima_fit *fit, size_t count)
{
    const ss_arima_form *form = &fit->form;
    double estimates = (double)estimates_of(form);
    return ss_tuple_of(
        arena, {"model", name_of(arena, form)}, {"p", ss_int((int64_t)form->orders[SS_AR])},
        {"d", ss_int((int64_t)form->differences)}, {"q", ss_int((int64_t)form->orders[SS_MA])},
        {"P", ss_int((int64_t)form->orders[SS_SEASONAL_AR])},
        {"D", ss_int((int64_t)form->seasonal_differences)},
        {"Q", ss_int((int64_t)form->orders[SS_SEASONAL_MA])}, {"period", ss_int((int64_t)form->period)},
        {"constant", ss_bool(form->has_mean)}, {"ar", coefficients(arena, fit, SS_AR)},
        {"ma", coefficients(arena, fit, SS_MA)}, {"seasonalAr", coefficients(arena, fit, SS_SEASONAL_AR)},
        {"seasonalMa", coefficients(arena, fit, SS_SEASONAL_MA)}, {"mean", ss_double(model->mean)},
        {"sigma2", ss_double(model->variance)}, {"logLikelihood", ss_double(fit->log_likelihood)},
        {"aic", ss_double(2 * estimates - 2 * fit->log_likelihood)}, {"aicc", ss_double(fit->aicc)},
        {"bic", ss_double(log((double)count) * estimates - 2 * fit->log_likelihood)},
        {"N", ss_int((int64_t)count)});
}

bool ss_result_arima(ss_call *call, ss_series series, const ss_arima_fit *fit, ss_value *result)
{
    ss_arena *arena = &call->query->arena;
    ss_arena scratch = {.query = call->query};
    const ss_arima_form *form = &fit->form;
    arima_model *model = ss_result_forecaster(call, sizeof *model, project, series, result);
    problem p = pose(&scratch, series.values, form);
    ss_arma_pass pass;
    if (!(fit->aicc < INFINITY) || !run_filter(arena, &p, fit->parameters, &model->filter, &pass))
        return ss_call_fail(call, "the fit to argument 1 does not converge; try lower orders");
    model->expected = pass.expected;
    model->scale = p.scale;
    model->mean = p.shift + p.scale * pass.mean;
    model->variance = p.scale * p.scale * pass.variance;
    for (size_t i = 0; i < form->differences + form->seasonal_differences; i++) {
        ss_term difference = {i < form->differences ? 1 : form->period, -1};
        model->differencing = ss_multiply_lags(arena, model->differencing, (ss_lags){&difference, 1, 1});
    }
    model->forecaster.summary = summarize(arena, model, fit, p.values.count);
    ss_arena_free(&scratch);
    return true;
}

static bool arg_form(ss_call *call, const ss_value *args, ss_arima_form *form)
{
    if (call->arg_count != 4 && call->arg_count != 8)
        return ss_call_fail(call, "a seasonal model needs all of arguments 5 to 8: P, D, Q and the period");
    *form = (ss_arima_form){.period = 1};
    const struct {
        size_t *place;
        int64_t least, most;
    } wanted[] = {
        {&form->orders[SS_AR], 0, SS_MAX_ORDER},
        {&form->differences, 0, MAX_DIFFERENCES},
        {&form->orders[SS_MA], 0, SS_MAX_ORDER},
        {&form->orders[SS_SEASONAL_AR], 0, SS_MAX_SEASONAL_ORDER},
        {&form->seasonal_differences, 0, MAX_DIFFERENCES},
        {&form->orders[SS_SEASONAL_MA], 0, SS_MAX_SEASONAL_ORDER},
        {&form->period, 2, SS_MAX_PERIOD},
    };
    for (size_t i = 0; i < SS_COUNT(wanted); i++) {
        int64_t number = (int64_t)*wanted[i].place;
        if (!ss_arg_int(call, args, i + 1, wanted[i].least, wanted[i].most, &number))
            return false;
        *wanted[i].place = (size_t)number;
    }
    form->has_mean = form->differences + form->seasonal_differences == 0;
    return ss_option_bool(call, "constant", &form->has_mean);
}

static bool arima(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_arima_form form;
    ss_series series;
    if (!arg_form(call, args, &form) || !ss_arg_series(call, args, ss_arima_least_values(&form), &series))
        return false;
    ss_arima_fit fit = ss_fit_arima(call->query, series.values, &form, true);
    return ss_result_arima(call, series, &fit, result);
}

static const ss_function functions[] = {
    {.doc = {"arima", "arima(series, p, d, q[, P, D, Q, period], constant=, field=)",
             "An ARIMA model for forecast(), fitted by exact maximum likelihood.",
             "precision(getValue(arima(array(3, 5, 4, 7, 11), 0, 1, 0, constant=true), mean), 6)", "2.0"},
     .min_args = 4,
     .max_args = 8,
     .options = "constant field",
     .row = arima},
};

const ss_family ss_arima_family = SS_FAMILY("Forecasting", functions);
