#include "evaluators/forecasting/forecast.h"

#include "evaluators/layouts.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { MAX_STEPS = 10000 };

typedef struct {
    ss_object object;
    const ss_series *history;
    ss_value steps; /* a tuple for each */
} forecast;

static ss_value summary_of(const ss_object *object, ss_arena *arena)
{
    (void)arena;
    return ((const ss_forecaster *)object)->summary;
}

static ss_value steps_of(const ss_object *object, ss_arena *arena)
{
    (void)arena;
    return ((const forecast *)object)->steps;
}

static const ss_object_class model_class = {.name = "a model from arima, autoArima or holtWinters",
                                            .plain = summary_of};
static const ss_object_class forecast_class = {.name = "a forecast", .plain = steps_of};

void *ss_result_forecaster(ss_call *call, size_t size, ss_projection *project, ss_series series,
                           ss_value *result)
{
    ss_forecaster *model = ss_arena_alloc(&call->query->arena, 1, size);
    *model = (ss_forecaster){.object = {&model_class}, .project = project, .series = series};
    *result = ss_object_value(&model->object);
    return model;
}

double ss_normal_log_likelihood(double variance, size_t count)
{
    return -(double)count / 2 * (log(2 * M_PI * variance) + 1);
}

static bool make_forecast(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_arena *arena = &call->query->arena;
    const ss_forecaster *model = (const ss_forecaster *)ss_arg_object(call, args, 0, &model_class);
    int64_t steps;
    double level = 95;
    if (!model || !ss_arg_int(call, args, 1, 1, MAX_STEPS, &steps) ||
        !ss_option_number(call, "level", &level))
        return false;
    if (!(level > 0 && level < 100))
        return ss_call_fail(call, "level must be a percentage above 0 and below 100, found %g", level);
    double reach = gsl_cdf_ugaussian_Qinv((1 - (level < 1 ? level : level / 100)) / 2);

    ss_arena scratch = {.query = call->query};
    double *means = ss_new_numbers(&scratch, (size_t)steps);
    double *variances = ss_new_numbers(&scratch, (size_t)steps);
    model->project(&scratch, model, (size_t)steps, means, variances);
    ss_value *tuples = ss_new_array(arena, ss_value, (size_t)steps);
    SS_TICKING (call->query, i, (size_t)steps) {
        double margin = reach * sqrt(variances[i]);
        tuples[i] =
            ss_tuple_of(arena, {"x", ss_series_label(arena, &model->series, model->series.values.count + i)},
                        {"forecast", ss_double(means[i])}, {"lower", ss_double(means[i] - margin)},
                        {"upper", ss_double(means[i] + margin)});
    }
    ss_arena_free(&scratch);
    forecast *made = ss_new(arena, forecast);
    *made = (forecast){{&forecast_class}, &model->series, ss_array(tuples, (size_t)steps)};
    *result = ss_object_value(&made->object);
    return true;
}

bool ss_lay_out_forecast(ss_query *query, const ss_value *value, ss_position at, ss_value *tuples)
{
    const forecast *made = (const forecast *)ss_as_object(value, &forecast_class);
    if (!made)
        return ss_fail_at(query, at, "zplot: forecast must be a result of forecast(), found %s",
                          ss_value_describe(query, value));
    ss_numbers history = made->history->values;
    ss_value *items = ss_new_array(&query->arena, ss_value, history.count + made->steps.len);
    for (size_t i = 0; i < history.count; i++) {
        items[i] = ss_tuple_of(&query->arena, {"x", ss_series_label(&query->arena, made->history, i)},
                               {"y", ss_double(history.items[i])});
        ss_tick(query, 3);
    }
    memcpy(items + history.count, made->steps.items, made->steps.len * sizeof *items);
    *tuples = ss_array(items, history.count + made->steps.len);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"forecast", "forecast(model, steps, level=95)",
             "A tuple for each step ahead: x, forecast, and the lower and upper ends of its prediction "
             "interval.",
             "col(forecast(arima(array(3, 5, 4, 7), 0, 1, 0), 2), forecast)", "[7.0, 7.0]"},
     .min_args = 2,
     .max_args = 2,
     .options = "level",
     .row = make_forecast},
};

const ss_family ss_forecast_family = SS_FAMILY("Forecasting", functions);
