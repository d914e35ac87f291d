#include "evaluators/fitting/curve.h"

static const char *number_text(ss_call *call, double number)
{
    ss_value value = ss_double(number);
    return ss_str_copy(call->arena, ss_value_text(call->arena, &value)).data;
}

bool ss_check_within(ss_call *call, double x, ss_numbers knots)
{
    double first = knots.items[0];
    double last = knots.items[knots.count - 1];
    if (x >= first && x <= last)
        return true;
    return ss_call_fail(call, "%s is outside the range of the function in argument 1, %s to %s",
                        number_text(call, x), number_text(call, first), number_text(call, last));
}

static bool check_domain(ss_call *call, const ss_curve *curve, ss_numbers x)
{
    if (curve->kind->bounded)
        SS_TICKING (call->query, i, x.count)
            if (!ss_check_within(call, x.items[i], curve->x))
                return false;
    return true;
}

static bool predict_curve(ss_call *call, const ss_model *model, const double *points, size_t count, double *y)
{
    const ss_curve *curve = (const ss_curve *)model;
    ss_numbers x = {points, count};
    if (!check_domain(call, curve, x))
        return false;
    curve->kind->evaluate(call->query, curve, x, y);
    return true;
}

void ss_result_curve(ss_call *call, const ss_curve_kind *kind, const void *shape, ss_numbers x,
                     const double *values, ss_value *result)
{
    ss_curve *curve = ss_result_model(call, sizeof *curve, predict_curve, 1, result);
    curve->kind = kind;
    curve->shape = shape;
    curve->x = x;
    if (!values) {
        double *y = ss_new_numbers(&call->query->arena, x.count);
        kind->evaluate(call->query, curve, x, y);
        values = y;
    }
    curve->model.shown = ss_vector(values, x.count);
}

const ss_curve *ss_as_curve(const ss_value *value)
{
    const ss_model *model = ss_as_model(value);
    return model && model->predict == predict_curve ? (const ss_curve *)model : NULL;
}

ss_numbers ss_positions(ss_query *query, size_t count)
{
    double *items = ss_new_numbers(&query->arena, count);
    SS_TICKING (query, i, count)
        items[i] = (double)i;
    return (ss_numbers){items, count};
}

bool ss_arg_points(ss_call *call, const ss_value *args, size_t count, size_t least, unsigned rules,
                   ss_numbers *x, ss_numbers *y)
{
    if (count == 1) {
        if (!ss_arg_numbers(call, args, 0, least, SS_FINITE, y))
            return false;
        *x = ss_positions(call->query, y->count);
        return true;
    }
    if (!ss_arg_pairs(call, args, 0, least, SS_FINITE | rules, x, y))
        return false;
    x->items = ss_copy_numbers(&call->query->arena, *x);
    return true;
}

static bool arg_curve(ss_call *call, const ss_value *args, const ss_curve **curve)
{
    *curve = ss_as_curve(&args[0]);
    return *curve || ss_call_expected(call, 0, "a fitted function of one variable", &args[0]);
}

static bool derivative(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_curve *curve;
    if (!arg_curve(call, args, &curve))
        return false;
    ss_result_curve(call, curve->kind, curve->kind->differentiate(call->query, curve), curve->x, NULL,
                    result);
    return true;
}

static void running_integral(ss_call *call, const ss_curve *curve, ss_value *result)
{
    size_t count = curve->x.count;
    double *areas = ss_alloc(call->query, count, sizeof *areas);
    curve->kind->integrate(call->query, curve, curve->x, areas);
    /* Not a vector, since Solr's begins with the integer 0. */
    ss_value *items = ss_new_array(call->arena, ss_value, count);
    SS_TICKING (call->query, i, count)
        items[i] = i ? ss_double(areas[i]) : ss_int(0);
    ss_free(call->query, areas);
    *result = ss_array(items, count);
}

static bool integral(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_curve *curve;
    if (!arg_curve(call, args, &curve))
        return false;
    if (call->arg_count == 1) {
        running_integral(call, curve, result);
        return true;
    }
    if (call->arg_count == 2)
        return ss_call_fail(call, "argument 3, the upper bound, is missing");
    double bounds[2], areas[2];
    if (!ss_arg_number(call, args, 1, &bounds[0]) || !ss_arg_number(call, args, 2, &bounds[1]) ||
        !check_domain(call, curve, (ss_numbers){bounds, 2}))
        return false;
    if (!(bounds[0] <= bounds[1]))
        return ss_call_expected(call, 2, "no less than argument 2", &args[2]);
    curve->kind->integrate(call->query, curve, (ss_numbers){bounds, 2}, areas);
    *result = ss_double(areas[1]);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"derivative", "derivative(function)",
             "The exact derivative of a fitted function, itself a function.",
             "derivative(lerp(array(1, 3, 9)))", "[2.0, 6.0, 6.0]"},
     .min_args = 1,
     .max_args = 1,
     .row = derivative},
    {.doc = {"integral", "integral(function), integral(function, from, to)",
             "The area under a fitted function: between two bounds, or from its first x to each.",
             "integral(lerp(array(1, 3, 9)), 0, 2)", "8.0"},
     .min_args = 1,
     .max_args = 3,
     .row = integral},
};

const ss_family ss_calculus_family = SS_FAMILY("Calculus", functions);
