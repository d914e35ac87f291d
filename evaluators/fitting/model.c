#include "evaluators/fitting/model.h"

static ss_value shown(const ss_object *object, ss_arena *arena)
{
    (void)arena;
    return ((const ss_model *)object)->shown;
}

static const ss_object_class model_class = {.name = "a fitted model", .plain = shown};

void *ss_result_model(ss_call *call, size_t size, ss_predictor *predict, size_t inputs, ss_value *result)
{
    ss_model *model = ss_arena_alloc(&call->query->arena, 1, size);
    *model = (ss_model){.object = {&model_class}, .predict = predict, .inputs = inputs};
    *result = ss_object_value(&model->object);
    return model;
}

const ss_model *ss_as_model(const ss_value *value)
{
    return (const ss_model *)ss_as_object(value, &model_class);
}

bool ss_check_outcomes(ss_call *call, size_t observations, ss_numbers outcomes)
{
    return outcomes.count == observations ||
           ss_call_fail(call, "argument 2 must have an outcome for each of the %zu observations, found %zu",
                        observations, outcomes.count);
}

static bool predict_one(ss_call *call, const ss_model *model, ss_numbers point, ss_value *result)
{
    if (point.count != model->inputs)
        return ss_call_fail(call, "the model in argument 1 takes %zu number%s for each point, found %zu",
                            model->inputs, model->inputs == 1 ? "" : "s", point.count);
    *result = ss_double(0);
    return model->predict(call, model, point.items, 1, &result->number);
}

static bool predict(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_model *model = ss_as_model(&args[0]);
    if (!model)
        return ss_call_expected(call, 0, "a regression or a fitted function", &args[0]);
    if (call->arg_count == 2 && args[1].type == SS_NULL)
        return true;

    if (call->arg_count == 3 || (!ss_is_list(&args[1]) && args[1].type != SS_OBJECT)) {
        double point[2];
        return ss_arg_number(call, args, 1, &point[0]) && ss_arg_number(call, args, 2, &point[1]) &&
               predict_one(call, model, (ss_numbers){point, call->arg_count - 1}, result);
    }

    const ss_matrix *rows = ss_as_matrix(&args[1]);
    if (rows && rows->columns != model->inputs)
        return ss_call_fail(call, "argument 2 must have %zu column%s, found %zu", model->inputs,
                            model->inputs == 1 ? "" : "s", rows->columns);
    if (rows)
        return model->predict(call, model, rows->cells, rows->rows,
                              ss_result_vector(call, rows->rows, result));

    ss_numbers numbers;
    if (!ss_arg_numbers(call, args, 1, 0, SS_ANY_NUMBERS, &numbers))
        return false;
    if (model->takes_rows || model->inputs > 1)
        return predict_one(call, model, numbers, result);
    return model->predict(call, model, numbers.items, numbers.count,
                          ss_result_vector(call, numbers.count, result));
}

static const ss_function functions[] = {
    {.doc = {"predict", "predict(model, number | array | matrix), predict(surface, x, y)",
             "The value of a regression or a fitted function at a point, or at each of many.",
             "predict(regress(array(1, 2, 3), array(3, 5, 7)), array(4, 10))", "[9.0, 21.0]"},
     .min_args = 2,
     .max_args = 3,
     .row = predict},
};

const ss_family ss_prediction_family = SS_FAMILY("Prediction", functions);
