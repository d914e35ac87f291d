#include "evaluators/numeric/numbers.h"

#include <math.h>

enum { COPY_STEP = 4096, LANES = 8, BLOCK = 1024 };

double *ss_new_numbers(ss_arena *arena, size_t count)
{
    if (count > UINT32_MAX)
        ss_abort(arena->query, "%zu numbers need more memory than a query can have (solrstream_max_memory)",
                 count);
    char *bytes = ss_arena_bytes(arena, (count + 1) * sizeof(double));
    return (double *)(bytes + (-(uintptr_t)bytes & (sizeof(double) - 1)));
}

double *ss_copy_numbers(ss_arena *arena, ss_numbers numbers)
{
    double *copy = ss_new_numbers(arena, numbers.count);
    for (size_t done = 0; done < numbers.count; done += COPY_STEP) {
        size_t step = SS_MIN(numbers.count - done, (size_t)COPY_STEP);
        memcpy(copy + done, numbers.items + done, step * sizeof *copy);
        ss_tick(arena->query, step / 4);
    }
    return copy;
}

double *ss_result_vector(ss_call *call, size_t count, ss_value *result)
{
    double *items = ss_new_numbers(call->arena, count);
    *result = ss_vector(items, count);
    return items;
}

double *ss_result_whole_vector(ss_call *call, size_t count, ss_value *result)
{
    double *items = ss_result_vector(call, count, result);
    result->flags = SS_WHOLE;
    return items;
}

static ss_value widen_items(ss_call *call, const ss_value *items, size_t count)
{
    size_t numbers = 0;
    for (; numbers < count && ss_is_number(&items[numbers]); numbers++)
        ss_tick(call->query, 1);
    if (numbers == count) {
        ss_value vector;
        double *packed = ss_result_vector(call, count, &vector);
        SS_TICKING (call->query, i, count)
            packed[i] = ss_as_double(&items[i]);
        return vector;
    }
    ss_value *widened = ss_new_array(call->arena, ss_value, count);
    ss_check_stack(call->query);
    SS_TICKING (call->query, i, count)
        widened[i] = ss_with_doubles(call, items[i]);
    return ss_array(widened, count);
}

ss_value ss_with_doubles(ss_call *call, ss_value value)
{
    if (value.type == SS_INT)
        return ss_double((double)value.integer);
    if (value.type == SS_VECTOR)
        return ss_vector(value.numbers, value.len);
    return value.type == SS_ARRAY ? widen_items(call, value.items, value.len) : value;
}

bool ss_arg_list(ss_call *call, const ss_value *args, size_t index, ss_value *list)
{
    *list = ss_plain(call, &args[index]);
    return list->type == SS_VECTOR || args[index].type == SS_ARRAY ||
           ss_call_expected(call, index, "an array", &args[index]);
}

bool ss_arg_tuples(ss_call *call, const ss_value *args, size_t index, ss_value *tuples)
{
    *tuples = args[index];
    if (!ss_is_list(tuples))
        return ss_call_expected(call, index, "an array of tuples", tuples);
    SS_TICKING (call->query, i, tuples->len) {
        ss_value item = ss_item(tuples, i);
        if (item.type != SS_TUPLE)
            return ss_call_fail(call, "argument %zu must hold only tuples, found %s at index %zu", index + 1,
                                ss_value_describe(call->query, &item), i);
    }
    return true;
}

bool ss_arg_count_between(ss_call *call, const ss_value *args, size_t index, int64_t least, int64_t most,
                          int64_t *count)
{
    if (index < call->arg_count && args[index].type == SS_DOUBLE && args[index].number > (double)least &&
        args[index].number < (double)most + 1) {
        *count = (int64_t)args[index].number;
        return true;
    }
    return ss_arg_int(call, args, index, least, most, count);
}

bool ss_arg_count(ss_call *call, const ss_value *args, size_t index, size_t limit, size_t *count)
{
    double number = 0;
    if (index >= call->arg_count)
        return true;
    if (!ss_arg_number(call, args, index, &number))
        return false;
    if (!(number >= 0))
        return ss_call_expected(call, index, "0 or more", &args[index]);
    if (number >= (double)limit)
        return ss_call_expected(call, index, ss_sprintf(call->arena, "less than %zu", limit).data,
                                &args[index]);
    *count = (size_t)number;
    return true;
}

static bool pack(ss_call *call, const ss_value *array, size_t index, unsigned rules, ss_numbers *numbers)
{
    double *items = ss_new_numbers(call->arena, array->len);
    *numbers = (ss_numbers){items, 0};
    SS_TICKING (call->query, i, array->len) {
        ss_value item = array->items[i];
        if (item.type == SS_NULL && (rules & SS_SKIP_NULLS))
            continue;
        if (!ss_is_number(&item) && !ss_to_number(&array->items[i], &item))
            return ss_call_fail(call, "argument %zu must hold only numbers, found %s at index %zu", index + 1,
                                ss_value_describe(call->query, &array->items[i]), i);
        items[numbers->count++] = ss_as_double(&item);
    }
    return true;
}

static bool check_items(ss_call *call, ss_numbers numbers, size_t index, unsigned rules)
{
    SS_TICKING (call->query, i, numbers.count) {
        if ((rules & SS_FINITE) && !isfinite(numbers.items[i]))
            return ss_call_fail(call, "argument %zu must hold only finite numbers, found %s at index %zu",
                                index + 1, isnan(numbers.items[i]) ? "NaN" : "an infinity", i);
        if ((rules & SS_ASCENDING) && i && !(numbers.items[i] > numbers.items[i - 1]))
            return ss_call_fail(call,
                                "argument %zu must be strictly increasing, found %g after %g at index %zu",
                                index + 1, numbers.items[i], numbers.items[i - 1], i);
    }
    return true;
}

bool ss_arg_numbers(ss_call *call, const ss_value *args, size_t index, size_t least, unsigned rules,
                    ss_numbers *numbers)
{
    if (index >= call->arg_count)
        return true;
    ss_value list = ss_plain(call, &args[index]);
    if (list.type == SS_VECTOR)
        *numbers = (ss_numbers){list.numbers, list.len};
    else if (args[index].type != SS_ARRAY)
        return ss_call_expected(call, index, "an array of numbers", &args[index]);
    else if (!pack(call, &list, index, rules, numbers))
        return false;
    if (numbers->count < least)
        return ss_call_fail(call, "argument %zu must hold at least %zu number%s, found %zu", index + 1, least,
                            least == 1 ? "" : "s", numbers->count);
    return !(rules & (SS_FINITE | SS_ASCENDING)) || check_items(call, *numbers, index, rules);
}

bool ss_arg_pairs(ss_call *call, const ss_value *args, size_t index, size_t least, unsigned rules,
                  ss_numbers *x, ss_numbers *y)
{
    if (!ss_arg_numbers(call, args, index, least, rules, x) ||
        !ss_arg_numbers(call, args, index + 1, least, rules & ~SS_ASCENDING, y))
        return false;
    if (x->count != y->count)
        return ss_call_fail(call, "arguments %zu and %zu must have the same length, found %zu and %zu",
                            index + 1, index + 2, x->count, y->count);
    return true;
}

ss_value ss_tuple_of_fields(ss_arena *arena, const ss_named_value *fields, size_t count)
{
    ss_entry *entries = ss_new_array(arena, ss_entry, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = (ss_entry){ss_str_of(fields[i].name), fields[i].value};
    return ss_tuple(entries, count);
}

typedef double summand(double x, double y);

/*
 * The sum of term(x[i], y[i * y_step]). Several partial sums need not wait for each other, and adding up by
 * block rounds less. Fewer than LANES numbers are added in order.
 */
static inline __attribute__((always_inline)) double add_up(ss_query *query, ss_numbers x, const double *y,
                                                           size_t y_step, summand *term)
{
    double sum = 0;
    size_t i = 0;
    while (x.count - i >= LANES) {
        double lanes[LANES] = {0};
        for (size_t end = SS_MIN(i + BLOCK, x.count); end - i >= LANES; i += LANES)
#pragma GCC unroll 8
            for (size_t lane = 0; lane < LANES; lane++)
                lanes[lane] += term(x.items[i + lane], y[(i + lane) * y_step]);
        for (size_t lane = 0; lane < LANES; lane++)
            sum += lanes[lane];
        ss_tick(query, BLOCK / 32);
    }
    for (; i < x.count; i++)
        sum += term(x.items[i], y[i * y_step]);
    ss_tick(query, 1);
    return sum;
}

static double difference(double x, double y)
{
    return x - y;
}

static double squared_difference(double x, double y)
{
    return (x - y) * (x - y);
}

static double product(double x, double y)
{
    return x * y;
}

static double sum_above(ss_query *query, ss_numbers numbers, double base)
{
    return add_up(query, numbers, &base, 0, difference);
}

double ss_numbers_sum(ss_query *query, ss_numbers numbers)
{
    return sum_above(query, numbers, 0);
}

double ss_numbers_dot(ss_query *query, ss_numbers x, ss_numbers y)
{
    return add_up(query, x, y.items, 1, product);
}

double ss_numbers_mean(ss_query *query, ss_numbers numbers)
{
    double mean = ss_numbers_sum(query, numbers) / (double)numbers.count;
    /* A second pass takes out the rounding of the first. */
    return isfinite(mean) ? mean + sum_above(query, numbers, mean) / (double)numbers.count : mean;
}

double ss_numbers_variance(ss_query *query, ss_numbers numbers, double mean)
{
    if (numbers.count < 2)
        return numbers.count ? 0 : NAN;
    return add_up(query, numbers, &mean, 0, squared_difference) / (double)(numbers.count - 1);
}

void ss_numbers_range(ss_query *query, ss_numbers numbers, double *least, double *most)
{
    double low = INFINITY;
    double high = -INFINITY;
    SS_TICKING (query, i, numbers.count) {
        low = numbers.items[i] < low ? numbers.items[i] : low;
        high = numbers.items[i] > high ? numbers.items[i] : high;
    }
    *least = low <= high ? low : NAN;
    *most = low <= high ? high : NAN;
}
