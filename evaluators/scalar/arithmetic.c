/* add, sub, mult, div and mod, which are decimal and always give a double. */
#include "evaluators/decimal.h"
#include "evaluators/numeric/numbers.h"
#include "evaluators/scalar/rows.h"

/* Takes a number, or all the numbers in an array. A null among them sets *has_null. */
static bool take_operand(ss_call *call, size_t index, const ss_value *operand, bool *has_null)
{
    ss_value value = ss_plain(call, operand), number;
    if (ss_to_number(&value, &number)) {
        ss_total_take(call->state, &number);
        return true;
    }
    if (!ss_is_list(&value)) {
        *has_null = true;
        return value.type == SS_NULL || ss_call_expected(call, index, "a number", operand);
    }
    ss_check_stack(call->query);
    SS_TICKING (call->query, i, value.len) {
        ss_value item = ss_item(&value, i);
        if (ss_is_number(&item))
            ss_total_take(call->state, &item);
        else if (!take_operand(call, index, &item, has_null))
            return false;
    }
    return true;
}

static bool fold_any(ss_call *call, ss_operation operation, const ss_value *args, ss_value *result)
{
    bool has_null = false;
    if (!call->state)
        call->state = ss_total_create(call->query);
    ss_total_begin(call->state, operation);
    for (size_t i = 0; i < call->arg_count; i++)
        if (!take_operand(call, i, &args[i], &has_null))
            return false;
    *result = has_null ? SS_NULL_VALUE : ss_total_result(call->state);
    return true;
}

static inline bool fold_short(const ss_call *call, ss_operation operation, uint32_t row, ss_value *result)
{
    const ss_value *value = ss_at(call->operands[0], row);
    if (!ss_is_finite_number(value))
        return false;
    ss_decimal total = ss_as_decimal(value);
    for (size_t i = 1; i < call->arg_count; i++) {
        value = ss_at(call->operands[i], row);
        if (!ss_is_finite_number(value) || !ss_decimal_apply(&total, operation, ss_as_decimal(value)))
            return false;
    }
    *result = ss_double(ss_decimal_to_double(total));
    return true;
}

static bool fold(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    ss_operation operation = *(const ss_operation *)call->function->data;
    if (!ss_evaluate_args(call, batch, rows))
        return false;
    SS_EACH_ROW (row, rows) {
        ss_tick(call->query, call->arg_count / 2);
        if (!fold_short(call, operation, row, &results[row]) &&
            !fold_any(call, operation, ss_args_at(call, row), &results[row]))
            return false;
    }
    return true;
}

typedef struct {
    double (*decimal)(ss_decimal dividend, ss_decimal divisor);
    double (*binary)(double dividend, double divisor); /* for NaN and the infinities */
} division;

static double quotient(double dividend, double divisor)
{
    return dividend / divisor;
}

static bool divide_row(ss_call *call, uint32_t row, ss_value *result)
{
    const division *kind = call->function->data;
    ss_value dividend = *ss_at(call->operands[0], row), divisor = *ss_at(call->operands[1], row);
    if (!ss_is_number(&dividend) || !ss_is_number(&divisor)) {
        *result = SS_NULL_VALUE;
        if (dividend.type == SS_NULL || divisor.type == SS_NULL)
            return true;
        const ss_value *args = ss_args_at(call, row);
        if (!ss_arg_numeric(call, args, 0, &dividend) || !ss_arg_numeric(call, args, 1, &divisor))
            return false;
    }
    if (ss_as_double(&divisor) == 0)
        return ss_call_fail(call, "cannot divide %s by zero", ss_value_describe(call->query, &dividend));
    if (ss_is_finite_number(&dividend) && ss_is_finite_number(&divisor))
        *result = ss_double(kind->decimal(ss_as_decimal(&dividend), ss_as_decimal(&divisor)));
    else
        *result = ss_double(kind->binary(ss_as_double(&dividend), ss_as_double(&divisor)));
    return true;
}

static bool divide(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    if (!ss_evaluate_args(call, batch, rows))
        return false;
    SS_EACH_ROW (row, rows)
        if (!divide_row(call, row, &results[row]))
            return false;
    return true;
}

static const ss_function functions[] = {
    {.doc = {"add", "add(number, ...)", "The sum of numbers, and of the items of arrays.", "add(0.1, 0.2)",
             "0.3"},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .meaning = SS_MEANS_ADD,
     .data = &(const ss_operation){SS_ADD},
     .batch = fold},
    {.doc = {"sub", "sub(number, number, ...)", "The first number less all the others.", "sub(10, 1, 2.5)",
             "6.5"},
     .min_args = 2,
     .max_args = SS_ANY_COUNT,
     .meaning = SS_MEANS_SUBTRACT,
     .data = &(const ss_operation){SS_SUBTRACT},
     .batch = fold},
    {.doc = {"mult", "mult(number, ...)", "The product of numbers, and of the items of arrays.",
             "mult(4.35, 100)", "435.0"},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .meaning = SS_MEANS_MULTIPLY,
     .data = &(const ss_operation){SS_MULTIPLY},
     .batch = fold},
    {.doc = {"div", "div(dividend, divisor)", "The quotient, to 16 digits. Dividing by zero is an error.",
             "div(2, 3)", "0.6666666666666667"},
     .min_args = 2,
     .max_args = 2,
     .meaning = SS_MEANS_DIVIDE,
     .data = &(const division){ss_decimal_divide, quotient},
     .batch = divide},
    {.doc = {"mod", "mod(dividend, divisor)", "The remainder, with the sign of the dividend.", "mod(-7, 3)",
             "-1.0"},
     .min_args = 2,
     .max_args = 2,
     .data = &(const division){ss_decimal_remainder, fmod},
     .batch = divide},
};

const ss_family ss_arithmetic_family = SS_FAMILY("Arithmetic", functions);
