/* Arithmetic. Integers stay exact, or fail; anything with a double is binary floating point. */
#include "evaluators/decimal.h"
#include "evaluators/sql/sql.h"

/* Beyond this, rounding leaves every double alone, or makes it 0. */
enum { MAX_PLACES = 400 };

static bool overflow(ss_call *call)
{
    return ss_call_fail(call, "integer overflow, the result needs more than 64 bits");
}

/* Of finite operands. */
static bool finite_result(ss_call *call, double number, ss_value *result)
{
    *result = ss_double(number);
    return isfinite(number) ||
           ss_call_fail(call, "the result is %s", isnan(number) ? "undefined" : "out of range");
}

static inline bool on_integers(char how, int64_t a, int64_t b, int64_t *result)
{
    if (how == '+')
        return !__builtin_add_overflow(a, b, result);
    if (how == '-')
        return !__builtin_sub_overflow(a, b, result);
    if (how == '*' || (how == '/' && b == -1))
        return !__builtin_mul_overflow(a, b, result);
    *result = b == -1 ? 0 : how == '/' ? a / b : a % b;
    return true;
}

static inline double on_doubles(char how, double a, double b)
{
    return how == '+' ? a + b : how == '-' ? a - b : how == '*' ? a * b : how == '/' ? a / b : fmod(a, b);
}

static bool arithmetic(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    char how = *(const char *)call->function->data;
    bool divides = how == '/' || how == '%';
    if (!ss_evaluate_args(call, batch, rows))
        return false;
    SS_EACH_ROW (row, rows) {
        const ss_value *a = ss_at(call->operands[0], row), *b = ss_at(call->operands[1], row);
        results[row] = SS_NULL_VALUE;
        if (a->type == SS_NULL || b->type == SS_NULL)
            continue;
        if (!ss_is_number(a) || !ss_is_number(b))
            return ss_call_expected(call, ss_is_number(a), "a number", ss_is_number(a) ? b : a);
        double x = ss_as_double(a), y = ss_as_double(b);
        if (divides && y == 0)
            continue;
        if (a->type == SS_INT && b->type == SS_INT) {
            results[row].type = SS_INT;
            if (!on_integers(how, a->integer, b->integer, &results[row].integer))
                return overflow(call);
        } else {
            results[row] = ss_double(on_doubles(how, x, y));
            if (!isfinite(results[row].number) && isfinite(x) && isfinite(y))
                return finite_result(call, results[row].number, &results[row]);
        }
    }
    return true;
}

static bool negate(ss_call *call, const ss_value *args, ss_value *result)
{
    if (!ss_arg_numeric(call, args, 0, result))
        return false;
    if (result->type == SS_INT)
        return on_integers('-', 0, result->integer, &result->integer) || overflow(call);
    result->number = 0 - result->number;
    return true;
}

static bool absolute(ss_call *call, const ss_value *args, ss_value *result)
{
    return ss_arg_numeric(call, args, 0, result) &&
           (!(ss_as_double(result) < 0) || negate(call, args, result));
}

static bool sign(ss_call *call, const ss_value *args, ss_value *result)
{
    double number;
    if (!ss_arg_number(call, args, 0, &number))
        return false;
    int side = (number > 0) - (number < 0);
    *result = args[0].type == SS_INT ? ss_int(side) : ss_double(side);
    return true;
}

typedef struct {
    double (*of)(double);
} unary;

static bool to_whole(ss_call *call, const ss_value *args, ss_value *result)
{
    if (!ss_arg_numeric(call, args, 0, result))
        return false;
    /* Adding 0 turns the -0.0 of CEIL(-0.5) into 0.0. */
    if (result->type == SS_DOUBLE)
        result->number = ((const unary *)call->function->data)->of(result->number) + 0.0;
    return true;
}

static bool round_to_places(ss_call *call, const ss_value *args, ss_value *result)
{
    int64_t places = 0;
    if (!ss_arg_numeric(call, args, 0, result) || !ss_arg_int(call, args, 1, INT64_MIN, INT64_MAX, &places))
        return false;
    if (!ss_is_finite_number(result))
        return true;
    ss_decimal rounded =
        ss_decimal_round(ss_as_decimal(result), (int)SS_MIN(SS_MAX(places, -MAX_PLACES), MAX_PLACES));
    if (result->type == SS_DOUBLE)
        return finite_result(call, ss_decimal_to_double(rounded), result);
    if (rounded.digits && !ss_decimal_align(&rounded, 0))
        return overflow(call);
    *result = ss_int(rounded.digits);
    return true;
}

static bool elementary(ss_call *call, const ss_value *args, ss_value *result)
{
    double number;
    return ss_arg_number(call, args, 0, &number) &&
           finite_result(call, ((const unary *)call->function->data)->of(number), result);
}

static bool power(ss_call *call, const ss_value *args, ss_value *result)
{
    double base, exponent;
    return ss_arg_number(call, args, 0, &base) && ss_arg_number(call, args, 1, &exponent) &&
           finite_result(call, pow(base, exponent), result);
}

#define OPERATOR(symbol)                                                                                     \
    .min_args = 2, .max_args = 2, .types = "number number", .data = (symbol), .batch = arithmetic
#define KEEPING_TYPE .min_args = 1, .max_args = 1, .types = "first number", .flags = SS_STRICT
#define ELEMENTARY(function)                                                                                 \
    .min_args = 1, .max_args = 1, .types = "DOUBLE number", .flags = SS_STRICT,                              \
    .data = &(const unary){function}, .row = elementary

static const ss_function functions[] = {
    {.doc = {"+", "a + b", "The sum.", "SELECT 1 + 2", "3"}, .meaning = SS_MEANS_ADD, OPERATOR("+")},
    {.doc = {"-", "a - b", "The difference.", "SELECT 1 - 2.5", "-1.5"},
     .meaning = SS_MEANS_SUBTRACT,
     OPERATOR("-")},
    {.doc = {"*", "a * b", "The product.", "SELECT 3 * 4", "12"},
     .meaning = SS_MEANS_MULTIPLY,
     OPERATOR("*")},
    {.doc = {"/", "a / b", "The quotient, truncated if both are integers; null if b is 0.", "SELECT 7 / 2",
             "3"},
     OPERATOR("/")},
    {.doc = {"%", "a % b", "The remainder, with the sign of a; null if b is 0.", "SELECT -7 % 2", "-1"},
     OPERATOR("%")},
    {.doc = {"MOD", "MOD(a, b)", "The same as a % b.", "SELECT MOD(7.5, 2)", "1.5"}, OPERATOR("%")},
    {.doc = {"NEGATE", "-number", "The number with the other sign.", "SELECT -(1 + 2)", "-3"},
     KEEPING_TYPE,
     .row = negate},
    {.doc = {"ABS", "ABS(number)", "The magnitude.", "SELECT ABS(-3)", "3"}, KEEPING_TYPE, .row = absolute},
    {.doc = {"SIGN", "SIGN(number)", "-1, 0 or 1.", "SELECT SIGN(-3)", "-1"}, KEEPING_TYPE, .row = sign},
    {.doc = {"FLOOR", "FLOOR(number)", "The nearest whole number that is not greater.", "SELECT FLOOR(-2.5)",
             "-3.0"},
     KEEPING_TYPE,
     .data = &(const unary){floor},
     .row = to_whole},
    {.doc = {"CEIL", "CEIL(number)", "The nearest whole number that is not less.", "SELECT CEIL(2.1)", "3.0"},
     KEEPING_TYPE,
     .data = &(const unary){ceil},
     .row = to_whole},
    {.doc = {"CEILING", "CEILING(number)", "The same as CEIL.", "SELECT CEILING(-0.5)", "0.0"},
     KEEPING_TYPE,
     .data = &(const unary){ceil},
     .row = to_whole},
    {.doc = {"ROUND", "ROUND(number[, places])",
             "Rounds the number as it is printed, with halves away from zero.", "SELECT ROUND(2.675, 2)",
             "2.68"},
     .min_args = 1,
     .max_args = 2,
     .types = "first number",
     .flags = SS_STRICT,
     .row = round_to_places},
    {.doc = {"POWER", "POWER(base, exponent)", "The base raised to the exponent.", "SELECT POWER(2, 10)",
             "1024.0"},
     .min_args = 2,
     .max_args = 2,
     .types = "DOUBLE number",
     .flags = SS_STRICT,
     .row = power},
    {.doc = {"SQRT", "SQRT(number)", "The square root; an error below 0.", "SELECT SQRT(9)", "3.0"},
     ELEMENTARY(sqrt)},
    {.doc = {"EXP", "EXP(number)", "e raised to the number.", "SELECT EXP(0)", "1.0"}, ELEMENTARY(exp)},
    {.doc = {"LN", "LN(number)", "The natural logarithm; an error at 0 and below.", "SELECT LN(1)", "0.0"},
     ELEMENTARY(log)},
    {.doc = {"LOG10", "LOG10(number)", "The logarithm to base 10.", "SELECT LOG10(1000)", "3.0"},
     ELEMENTARY(log10)},
};

const ss_family ss_sql_number_family = SS_FAMILY("Numbers", functions);
