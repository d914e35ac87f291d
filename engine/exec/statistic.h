/* The running states behind the metrics. Each is empty when cleared. */
#pragma once

#include "engine/core/value.h"

#include <math.h>

/* Integers add up exactly. Doubles carry their rounding errors along, so their order hardly matters. */
typedef struct {
    __int128 integers;
    double doubles, error;
    int64_t count;
    bool has_doubles, has_rows;
} ss_sum;

/* `number` is the sum of `count` values. */
static inline void ss_sum_add(ss_sum *sum, const ss_value *number, int64_t count)
{
    sum->count += count;
    if (number->type == SS_INT) {
        sum->integers += number->integer;
        return;
    }
    double total = sum->doubles + number->number, added = total - sum->doubles;
    sum->error += (sum->doubles - (total - added)) + (number->number - added);
    sum->doubles = total;
    sum->has_doubles = true;
}

void ss_sum_add_repeated(ss_sum *sum, const ss_value *number, int64_t repeats);
void ss_sum_merge(ss_sum *sum, const ss_sum *other);

static inline double ss_sum_total(const ss_sum *sum)
{
    return (isfinite(sum->doubles) ? sum->doubles + sum->error : sum->doubles) + (double)sum->integers;
}

typedef struct {
    ss_value value;
    size_t room; /* for a string, where the value points */
} ss_extreme;

void ss_extreme_add(ss_extreme *extreme, const ss_value *value, bool greatest, ss_arena *arena);

/* A string stays the other's. */
void ss_extreme_merge(ss_extreme *extreme, const ss_extreme *other, bool greatest);

/* Welford's method, which loses nothing when the values are large and close together. */
typedef struct {
    int64_t count;
    double mean, squares;
} ss_moments;

void ss_moments_add(ss_moments *moments, double number, int64_t repeats);
void ss_moments_merge(ss_moments *moments, const ss_moments *other);

/* The variance, or its root. Null for too few values. */
ss_value ss_moments_result(const ss_moments *moments, bool of_sample, bool root);

typedef struct {
    SS_LIST(double) held;
    int64_t count;   /* of all values, held or not */
    int64_t skipped; /* how many values that are not held lie below those that are */
} ss_sample;

/* Takes all `count` values again, in ascending order, and holds only the two that the percentile needs. */
void ss_sample_replay(ss_sample *sample, double value, double fraction, ss_arena *arena);

/* Interpolated between the two nearest values; null for none. Reorders the sample. */
ss_value ss_sample_percentile(ss_query *query, ss_sample *sample, double fraction);
