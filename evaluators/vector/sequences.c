/* Vectors that follow a rule. */
#include "evaluators/numeric/numbers.h"

#include <math.h>

enum { SIEVE_SIZE = 16384 };

#define LARGEST_PRIME_START 1000000000000

static void fill(ss_call *call, double *items, size_t count, double start, double stride)
{
    SS_TICKING (call->query, i, count)
        items[i] = start + (double)i * stride;
}

/* Longs that no double holds. */
static bool long_sequence(ss_call *call, size_t count, int64_t next, int64_t stride, ss_value *result)
{
    ss_value *items = ss_new_array(call->arena, ss_value, count);
    SS_TICKING (call->query, i, count) {
        if (i && __builtin_add_overflow(next, stride, &next))
            return ss_call_fail(call, "the item at index %zu is too large for a long", i);
        items[i] = ss_int(next);
    }
    *result = ss_array(items, count);
    return true;
}

static bool sequence(ss_call *call, const ss_value *args, ss_value *result)
{
    size_t count = 0;
    double start = 0;
    double stride = 1;
    if (!ss_arg_count(call, args, 0, SS_EXACT_LIMIT, &count) || !ss_arg_number(call, args, 1, &start) ||
        !ss_arg_number(call, args, 2, &stride))
        return false;
    bool whole = start == trunc(start) && stride == trunc(stride);
    if (whole && !(fabs(start) + fabs(stride) * (double)count < SS_EXACT_LIMIT)) {
        if (args[1].type == SS_INT && args[2].type == SS_INT)
            return long_sequence(call, count, args[1].integer, args[2].integer, result);
        whole = false;
    }
    fill(call, (whole ? ss_result_whole_vector : ss_result_vector)(call, count, result), count, start,
         stride);
    return true;
}

typedef struct {
    double start;
    double stride;
} progression;

static bool fixed_sequence(ss_call *call, const ss_value *args, ss_value *result)
{
    const progression *rule = call->function->data;
    size_t count = 0;
    if (!ss_arg_count(call, args, 0, SS_EXACT_LIMIT, &count))
        return false;
    fill(call, ss_result_whole_vector(call, count, result), count, rule->start, rule->stride);
    return true;
}

static bool repeat(ss_call *call, const ss_value *args, ss_value *result)
{
    double number = 0;
    size_t count = 0;
    if (!ss_arg_number(call, args, 0, &number) || !ss_arg_count(call, args, 1, SS_EXACT_LIMIT, &count))
        return false;
    fill(call, ss_result_vector(call, count, result), count, number, 0);
    return true;
}

/* Of the `size` odd numbers from `first`, marks those that 3 or a number beside a multiple of 6 divides. */
static void sieve(ss_query *query, uint64_t first, size_t size, bool *composite)
{
    memset(composite, 0, size);
    for (uint64_t factor = 3; factor * factor < first + 2 * size; factor += factor % 6 == 1 ? 4 : 2) {
        uint64_t multiple = SS_MAX(factor, (first + factor - 1) / factor | 1) * factor;
        for (uint64_t at = (multiple - first) / 2; at < size; at += factor)
            composite[at] = true;
        ss_tick(query, 1 + size / factor / 8);
    }
}

static bool primes(ss_call *call, const ss_value *args, ss_value *result)
{
    size_t count = 0;
    size_t start = 0;
    if (!ss_arg_count(call, args, 0, SS_EXACT_LIMIT, &count) ||
        !ss_arg_count(call, args, 1, LARGEST_PRIME_START, &start))
        return false;
    double *items = ss_result_whole_vector(call, count, result);
    size_t found = 0;
    if (start <= 2 && count)
        items[found++] = 2;
    bool composite[SIEVE_SIZE];
    size_t size = SS_MIN(16 * count, (size_t)SIEVE_SIZE);
    for (uint64_t first = SS_MAX(start | 1, 3); found < count; first += 2 * size) {
        sieve(call->query, first, size, composite);
        for (size_t i = 0; i < size && found < count; i++) {
            items[found] = (double)(int64_t)(first + 2 * i);
            found += !composite[i];
        }
    }
    return true;
}

static const ss_function functions[] = {
    {.doc = {"sequence", "sequence(count, start, stride)",
             "Evenly spaced numbers: longs if start and stride are whole.", "sequence(3, 10, 5)",
             "[10, 15, 20]"},
     .min_args = 3,
     .max_args = 3,
     .row = sequence},
    {.doc = {"natural", "natural(count)", "The whole numbers from 0.", "natural(3)", "[0, 1, 2]"},
     .min_args = 1,
     .max_args = 1,
     .data = &(const progression){0, 1},
     .row = fixed_sequence},
    {.doc = {"ones", "ones(count)", "A vector of ones.", "ones(2)", "[1, 1]"},
     .min_args = 1,
     .max_args = 1,
     .data = &(const progression){1, 0},
     .row = fixed_sequence},
    {.doc = {"zeros", "zeros(count)", "A vector of zeros.", "zeros(2)", "[0, 0]"},
     .min_args = 1,
     .max_args = 1,
     .data = &(const progression){0, 0},
     .row = fixed_sequence},
    {.doc = {"repeat", "repeat(number, count)", "A vector of one number.", "repeat(1.5, 2)", "[1.5, 1.5]"},
     .min_args = 2,
     .max_args = 2,
     .row = repeat},
    {.doc = {"primes", "primes(count, start)", "The first primes that are not below start.", "primes(3, 10)",
             "[11, 13, 17]"},
     .min_args = 2,
     .max_args = 2,
     .row = primes},
};

const ss_family ss_sequence_family = SS_FAMILY("Sequences", functions);
