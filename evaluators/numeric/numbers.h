/* Arguments as packed doubles, and the vectors and tuples that numeric functions give back. */
#pragma once

#include "evaluators/arguments.h"

/* Ticks for the next stretch of a loop, and gives its end. */
static inline size_t ss_tick_stretch(ss_query *query, size_t from, size_t count)
{
    size_t end = SS_MIN(from + 256, count);
    ss_tick(query, end - from);
    return end;
}

/*
 * A loop over i = 0 .. count - 1 that lets the worker serve others. It ticks by the stretch, so that the
 * inner loop stays in registers. A `break` leaves i short of the stretch's end, which ends the outer loop
 * too.
 */
#define SS_TICKING(query, i, count)                                                                          \
    for (size_t i = 0, i##_end = 0; i == i##_end && i < (count);)                                            \
        for (i##_end = ss_tick_stretch((query), i, (count)); i < i##_end; i++)

typedef struct {
    const double *items;
    size_t count;
} ss_numbers;

typedef enum {
    SS_ANY_NUMBERS = 0,
    SS_SKIP_NULLS = 1, /* otherwise a null item is an error */
    SS_FINITE = 2,     /* NaN and the infinities are errors */
    SS_ASCENDING = 4,  /* each item must be greater than the one before */
} ss_numbers_rule;

/*
 * An array of at least `least` numbers, or an object that reads as one. `rules` is a set of ss_numbers_rule.
 * A vector is borrowed, and anything else is packed in call->arena. If the call has no such argument, the
 * result keeps its value.
 */
bool ss_arg_numbers(ss_call *call, const ss_value *args, size_t index, size_t least, unsigned rules,
                    ss_numbers *numbers);

/* The arguments `index` and `index + 1`, which must be equally long. */
bool ss_arg_pairs(ss_call *call, const ss_value *args, size_t index, size_t least, unsigned rules,
                  ss_numbers *x, ss_numbers *y);

/* An array of anything, or an object that reads as a vector. */
bool ss_arg_list(ss_call *call, const ss_value *args, size_t index, ss_value *list);

/* An array of tuples, such as a stream in a variable. */
bool ss_arg_tuples(ss_call *call, const ss_value *args, size_t index, ss_value *tuples);

/* A size or an index, from 0 to below `limit`. As in Solr a fraction is cut off, so div(n, 2) serves. */
bool ss_arg_count(ss_call *call, const ss_value *args, size_t index, size_t limit, size_t *count);
/* The same from `least` to `most`. */
bool ss_arg_count_between(ss_call *call, const ss_value *args, size_t index, int64_t least, int64_t most,
                          int64_t *count);

/* Every whole number below this is a double. */
#define SS_EXACT_LIMIT (INT64_C(1) << 53)

/* Not cleared. In call->arena they last as a result must; an object's belong in the query's arena. */
double *ss_new_numbers(ss_arena *arena, size_t count);
double *ss_copy_numbers(ss_arena *arena, ss_numbers numbers);

/* Makes *result a vector of `count` numbers, for the caller to fill. */
double *ss_result_vector(ss_call *call, size_t count, ss_value *result);

/* The same for whole numbers, which are written as longs. */
double *ss_result_whole_vector(ss_call *call, size_t count, ss_value *result);

/* With doubles for longs, as most of Solr's functions give them. Arrays are copied, and packed if they can
 * be. */
ss_value ss_with_doubles(ss_call *call, ss_value value);

/* ss_tuple_of(call->arena, {"N", ss_int(n)}, {"mean", ss_double(mean)}) */
#define ss_tuple_of(arena, ...)                                                                              \
    ss_tuple_of_fields((arena), (const ss_named_value[]){__VA_ARGS__},                                       \
                       SS_COUNT(((const ss_named_value[]){__VA_ARGS__})))

typedef struct {
    const char *name;
    ss_value value;
} ss_named_value;

ss_value ss_tuple_of_fields(ss_arena *arena, const ss_named_value *fields, size_t count);

double ss_numbers_sum(ss_query *query, ss_numbers numbers);
double ss_numbers_dot(ss_query *query, ss_numbers x, ss_numbers y);

/* Both are NaN for no numbers. The variance divides by n - 1, and is 0 for one number. */
double ss_numbers_mean(ss_query *query, ss_numbers numbers);
double ss_numbers_variance(ss_query *query, ss_numbers numbers, double mean);

/* Passes over NaN; both are NaN if nothing else is there. */
void ss_numbers_range(ss_query *query, ss_numbers numbers, double *least, double *most);
