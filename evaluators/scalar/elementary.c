/* Functions of one number. Given an array or a matrix, they work on each number in it. */
#include "evaluators/decimal.h"
#include "evaluators/numeric/matrix.h"
#include "evaluators/scalar/rows.h"

#include <inttypes.h>

/* Either member: a function of the C library, or one that changes a number in place. */
typedef struct {
    double (*real)(double number);
    bool (*change)(ss_call *call, ss_value *number);
    bool gives_integers;
} mapping;

/* What a mapping needs besides the number. Every call here that has a state has this one. */
typedef struct {
    double operand; /* a factor, a base or an exponent */
    int places;
} setting;

static inline bool map_number(ss_call *call, const mapping *map, ss_value *number)
{
    if (!map->real)
        return map->change(call, number);
    *number = ss_double(map->real(ss_as_double(number)));
    return true;
}

static bool map_packed(ss_call *call, const mapping *map, ss_numbers numbers, double *results)
{
    SS_TICKING (call->query, i, numbers.count) {
        ss_value number = ss_double(numbers.items[i]);
        if (!map_number(call, map, &number))
            return false;
        results[i] = ss_as_double(&number);
    }
    return true;
}

/* `index` is the argument that the value comes from. */
static bool map_value(ss_call *call, const mapping *map, size_t index, const ss_value *given,
                      ss_value *result)
{
    const ss_matrix *matrix = ss_as_matrix(given);
    if (matrix)
        return map_packed(call, map, ss_matrix_cells(matrix),
                          ss_result_matrix_like(call, matrix, result)->cells);
    ss_value value = ss_plain(call, given);
    if (value.type == SS_VECTOR && !map->gives_integers)
        return map_packed(call, map, (ss_numbers){value.numbers, value.len},
                          ss_result_vector(call, value.len, result));
    if (ss_to_number(&value, result))
        return map_number(call, map, result);
    *result = SS_NULL_VALUE;
    if (!ss_is_list(&value))
        return value.type == SS_NULL || ss_call_expected(call, index, "a number", given);
    ss_value *items = ss_new_array(call->arena, ss_value, value.len);
    *result = ss_array(items, value.len);
    ss_check_stack(call->query);
    SS_TICKING (call->query, i, value.len) {
        ss_value item = ss_item(&value, i);
        if (!map_value(call, map, index, &item, &items[i]))
            return false;
    }
    return true;
}

static bool map_rows(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    const mapping *map = call->function->data;
    ss_operand operand;
    if (!ss_evaluate(call->args[0], batch, rows, &operand))
        return false;
    SS_EACH_ROW (row, rows) {
        const ss_value *value = ss_at(operand, row);
        results[row] = *value;
        if (!(ss_is_number(value) ? map_number(call, map, &results[row])
                                  : map_value(call, map, 0, value, &results[row])))
            return false;
    }
    return true;
}

static double reciprocal(double number)
{
    return 1 / number;
}

/* glibc's cbrt() misses whole roots, such as that of 27, by one bit. */
static double cube_root(double number)
{
    return (double)cbrtl(number);
}

static double unchanged(double number)
{
    return number;
}

/* What no integer holds is whole already, or has no nearest whole number, and stays as it is. */
static bool round_half_up(ss_call *call, ss_value *number)
{
    (void)call;
    if (number->type == SS_DOUBLE && fabs(number->number) < 0x1p63) {
        int64_t whole = (int64_t)number->number;
        double fraction = number->number - (double)whole;
        *number = ss_int(whole + (fraction >= 0.5) - (fraction < -0.5));
    }
    return true;
}

static bool truncate_to_int(ss_call *call, ss_value *number)
{
    int64_t integer = number->integer;
    if (number->type == SS_DOUBLE && !ss_double_to_int(trunc(number->number), &integer))
        return ss_call_expected(call, 0, "in the range of 64-bit integers", number);
    *number = ss_int(integer);
    return true;
}

static bool factorial(ss_call *call, ss_value *number)
{
    enum { LAST_FINITE = 170 };
    int64_t count = 0;
    long double product = 1;
    if (!ss_arg_int(call, number, 0, 0, INT64_MAX, &count))
        return false;
    for (int64_t factor = 2; factor <= SS_MIN(count, LAST_FINITE); factor++)
        product *= (long double)factor;
    *number = ss_double(count > LAST_FINITE ? INFINITY : (double)product);
    return true;
}

static bool round_to_places(ss_call *call, ss_value *number)
{
    const setting *given = call->state;
    if (ss_is_finite_number(number))
        *number = ss_double(ss_decimal_to_double(ss_decimal_round(ss_as_decimal(number), given->places)));
    return true;
}

static bool precision(ss_call *call, const ss_value *args, ss_value *result)
{
    int64_t places = 0;
    if (!ss_arg_int(call, args, 1, -1000, 1000, &places))
        return false;
    ss_call_state(call, setting)->places = (int)places;
    return map_value(call, &(mapping){.change = round_to_places}, 0, &args[0], result);
}

/* C has 1 for these, where Java has NaN. */
static double java_pow(double base, double exponent)
{
    return fabs(base) == 1 && !isfinite(exponent) ? NAN : pow(base, exponent);
}

static bool raise_to_operand(ss_call *call, ss_value *base)
{
    *base = ss_double(java_pow(ss_as_double(base), ((const setting *)call->state)->operand));
    return true;
}

static bool raise_operand_to(ss_call *call, ss_value *exponent)
{
    *exponent = ss_double(java_pow(((const setting *)call->state)->operand, ss_as_double(exponent)));
    return true;
}

static bool power(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_value number;
    for (size_t many = 0; many < 2; many++)
        if (ss_to_number(&args[1 - many], &number)) {
            ss_call_state(call, setting)->operand = ss_as_double(&number);
            const mapping map = {.change = many == 0 ? raise_to_operand : raise_operand_to};
            return map_value(call, &map, many, &args[many], result);
        }
    ss_numbers bases, exponents;
    if (!ss_arg_pairs(call, args, 0, 0, SS_ANY_NUMBERS, &bases, &exponents))
        return false;
    double *powers = ss_result_vector(call, bases.count, result);
    SS_TICKING (call->query, i, bases.count)
        powers[i] = java_pow(bases.items[i], exponents.items[i]);
    return true;
}

static bool read_length_unit(ss_call *call, const ss_value *args, size_t index, double *micrometers)
{
    static const struct {
        const char *name;
        double micrometers;
    } units[] = {
        {"millimeters", 1e3}, {"centimeters", 1e4}, {"meters", 1e6},   {"kilometers", 1e9},
        {"inches", 25400},    {"feet", 304800},     {"yards", 914400}, {"miles", 1609344000},
    };
    for (size_t i = 0; args[index].type == SS_STRING && i < SS_COUNT(units); i++)
        if (ss_str_is_nocase(ss_as_str(&args[index]), units[i].name)) {
            *micrometers = units[i].micrometers;
            return true;
        }
    return ss_call_expected(
        call, index, "one of millimeters, centimeters, meters, kilometers, inches, feet, yards and miles",
        &args[index]);
}

static bool scale_by_operand(ss_call *call, ss_value *number)
{
    *number = ss_double(ss_as_double(number) * ((const setting *)call->state)->operand);
    return true;
}

static bool convert(ss_call *call, const ss_value *args, ss_value *result)
{
    double from = 1, to = 1;
    if (!read_length_unit(call, args, 0, &from) || !read_length_unit(call, args, 1, &to))
        return false;
    ss_call_state(call, setting)->operand = from / to;
    return map_value(call, &(mapping){.change = scale_by_operand}, 2, &args[2], result);
}

static bool binomial_coefficient(ss_call *call, const ss_value *args, ss_value *result)
{
    int64_t n = 0, k = 0;
    if (!ss_arg_int(call, args, 0, 0, INT64_MAX, &n) || !ss_arg_int(call, args, 1, 0, n, &k))
        return false;
    /* Each step at least doubles the count, so the loop is short. */
    __int128 ways = 1;
    for (int64_t taken = 0; taken < SS_MIN(k, n - k); taken++) {
        ways = ways * (n - taken) / (taken + 1);
        if (ways > INT64_MAX)
            return ss_call_fail(call, "%" PRId64 " choose %" PRId64 " is too large for a 64-bit integer", n,
                                k);
    }
    *result = ss_int((int64_t)ways);
    return true;
}

#define OF_ONE(...) .min_args = 1, .max_args = 1, .data = &(const mapping){__VA_ARGS__}, .batch = map_rows

static const ss_function functions[] = {
    {.doc = {"abs", "abs(number)", "The magnitude of a number.", "abs(-3)", "3.0"}, OF_ONE(.real = fabs)},
    {.doc = {"ceil", "ceil(number)", "The least whole number that is not below it.", "ceil(1.2)", "2.0"},
     OF_ONE(.real = ceil)},
    {.doc = {"floor", "floor(number)", "The greatest whole number that is not above it.", "floor(-1.2)",
             "-2.0"},
     OF_ONE(.real = floor)},
    {.doc = {"round", "round(number)", "The nearest integer. A half goes up.", "round(array(2.5, -2.5))",
             "[3, -2]"},
     OF_ONE(.change = round_half_up, .gives_integers = true)},
    {.doc = {"precision", "precision(number, places)",
             "Rounds to so many decimal places, which may be negative. A half goes away from zero.",
             "precision(2.675, 2)", "2.68"},
     .min_args = 2,
     .max_args = 2,
     .flags = SS_STRICT,
     .row = precision},
    {.doc = {"long", "long(number)", "A number or a numeric string as an integer, without its fraction.",
             "long(-1.9)", "-1"},
     OF_ONE(.change = truncate_to_int, .gives_integers = true)},
    {.doc = {"double", "double(number)", "A number or a numeric string as a double.", "double(\"42\")",
             "42.0"},
     OF_ONE(.real = unchanged)},
    {.doc = {"recip", "recip(number)", "One divided by the number.", "recip(4)", "0.25"},
     OF_ONE(.real = reciprocal)},
    {.doc = {"pow", "pow(base, exponent)",
             "A power. Either argument may be an array, or both if equally long.", "pow(2, array(3, 10))",
             "[8.0, 1024.0]"},
     .min_args = 2,
     .max_args = 2,
     .flags = SS_STRICT,
     .row = power},
    {.doc = {"sqrt", "sqrt(number)", "The square root.", "sqrt(144)", "12.0"}, OF_ONE(.real = sqrt)},
    {.doc = {"cbrt", "cbrt(number)", "The cube root.", "cbrt(-8)", "-2.0"}, OF_ONE(.real = cube_root)},
    {.doc = {"log", "log(number)", "The natural logarithm.", "log(2)", "0.6931471805599453"},
     OF_ONE(.real = log)},
    {.doc = {"log10", "log10(number)", "The logarithm to base 10.", "log10(1000)", "3.0"},
     OF_ONE(.real = log10)},
    {.doc = {"sin", "sin(radians)", "The sine.", "sin(1)", "0.8414709848078965"}, OF_ONE(.real = sin)},
    {.doc = {"cos", "cos(radians)", "The cosine.", "cos(0)", "1.0"}, OF_ONE(.real = cos)},
    {.doc = {"tan", "tan(radians)", "The tangent.", "tan(1)", "1.5574077246549023"}, OF_ONE(.real = tan)},
    {.doc = {"asin", "asin(number)", "The arc sine, in radians.", "asin(1)", "1.5707963267948966"},
     OF_ONE(.real = asin)},
    {.doc = {"acos", "acos(number)", "The arc cosine, in radians.", "acos(-1)", "3.141592653589793"},
     OF_ONE(.real = acos)},
    {.doc = {"atan", "atan(number)", "The arc tangent, in radians.", "atan(1)", "0.7853981633974483"},
     OF_ONE(.real = atan)},
    {.doc = {"sinh", "sinh(number)", "The hyperbolic sine.", "sinh(1)", "1.1752011936438014"},
     OF_ONE(.real = sinh)},
    {.doc = {"cosh", "cosh(number)", "The hyperbolic cosine.", "cosh(0)", "1.0"}, OF_ONE(.real = cosh)},
    {.doc = {"tanh", "tanh(number)", "The hyperbolic tangent.", "tanh(1)", "0.7615941559557649"},
     OF_ONE(.real = tanh)},
    {.doc = {"factorial", "factorial(n)", "The product of the whole numbers from 1 to n.", "factorial(6)",
             "720.0"},
     OF_ONE(.change = factorial)},
    {.doc = {"binomialCoefficient", "binomialCoefficient(n, k)",
             "The number of ways to choose k things out of n.", "binomialCoefficient(12, 5)", "792"},
     .min_args = 2,
     .max_args = 2,
     .flags = SS_STRICT,
     .row = binomial_coefficient},
    {.doc = {"convert", "convert(from, to, length)",
             "Converts between millimeters, centimeters, meters, kilometers, inches, feet, yards and miles.",
             "convert(miles, kilometers, 10)", "16.09344"},
     .min_args = 3,
     .max_args = 3,
     .word_args = 1 | 2,
     .row = convert},
};

const ss_family ss_elementary_family = SS_FAMILY("Functions of numbers", functions);
