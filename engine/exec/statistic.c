#include "engine/exec/statistic.h"

void ss_sum_add_repeated(ss_sum *sum, const ss_value *number, int64_t repeats)
{
    if (number->type == SS_INT) {
        sum->integers += (__int128)number->integer * repeats;
        sum->count += repeats;
    } else {
        ss_sum_add(sum, &(ss_value){.type = SS_DOUBLE, .number = number->number * (double)repeats}, repeats);
    }
}

void ss_sum_merge(ss_sum *sum, const ss_sum *other)
{
    ss_value doubles = ss_double(other->doubles);
    if (other->has_doubles)
        ss_sum_add(sum, &doubles, 0);
    sum->error += other->error;
    sum->integers += other->integers;
    sum->count += other->count;
    sum->has_rows |= other->has_rows;
}

static bool surpasses(const ss_value *value, const ss_extreme *extreme, bool greatest)
{
    int order = ss_value_compare(value, &extreme->value);
    return extreme->value.type == SS_NULL || (greatest ? order > 0 : order < 0);
}

void ss_extreme_merge(ss_extreme *extreme, const ss_extreme *other, bool greatest)
{
    if (other->value.type != SS_NULL && surpasses(&other->value, extreme, greatest))
        *extreme = (ss_extreme){other->value, 0};
}

void ss_extreme_add(ss_extreme *extreme, const ss_value *value, bool greatest, ss_arena *arena)
{
    if (!surpasses(value, extreme, greatest))
        return;
    if (value->type != SS_STRING) {
        *extreme = (ss_extreme){ss_value_copy(arena, value), 0};
        return;
    }
    /* Sorted input gives a new extreme in every row, so the space is used again. */
    char *text = (char *)extreme->value.text;
    if (value->len >= extreme->room) {
        extreme->room = SS_MAX((size_t)value->len + 1, 2 * extreme->room);
        text = ss_arena_bytes(arena, extreme->room);
    }
    if (value->len)
        memcpy(text, value->text, value->len);
    extreme->value = ss_string((ss_str){text, value->len});
}

void ss_moments_add(ss_moments *moments, double number, int64_t repeats)
{
    double distance = number - moments->mean;
    moments->count += repeats;
    moments->mean += distance * ((double)repeats / (double)moments->count);
    moments->squares += (double)repeats * distance * (number - moments->mean);
}

void ss_moments_merge(ss_moments *moments, const ss_moments *other)
{
    if (!other->count)
        return;
    double distance = other->mean - moments->mean;
    double share = (double)other->count / (double)(moments->count + other->count);
    moments->squares += other->squares + distance * share * (double)moments->count * distance;
    moments->mean += distance * share;
    moments->count += other->count;
}

ss_value ss_moments_result(const ss_moments *moments, bool of_sample, bool root)
{
    if (moments->count <= of_sample)
        return SS_NULL_VALUE;
    double variance = moments->squares / (double)(moments->count - of_sample);
    return ss_double(root ? sqrt(variance) : variance);
}

static inline bool is_less(double a, double b)
{
    return a < b || (isnan(b) && !isnan(a));
}

/* Hoare's selection: afterwards no value before `rank` is greater than the one there, and none after it less.
 */
static void select_rank(ss_query *query, double *values, int64_t count, int64_t rank)
{
    for (int64_t low = 0, high = count - 1; low < high;) {
        double pivot = values[low + (int64_t)(ss_random(query) % (uint64_t)(high - low + 1))];
        int64_t left = low, right = high;
        while (left <= right) {
            ss_tick(query, 1);
            if (is_less(values[left], pivot)) {
                left++;
            } else if (is_less(pivot, values[right])) {
                right--;
            } else {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
}

static double place_of(const ss_sample *sample, double fraction)
{
    return fraction * (double)(sample->count - 1);
}

void ss_sample_replay(ss_sample *sample, double value, double fraction, ss_arena *arena)
{
    if (sample->skipped < (int64_t)place_of(sample, fraction))
        sample->skipped++;
    else if (sample->held.count < 2)
        ss_push(arena, &sample->held, value);
}

ss_value ss_sample_percentile(ss_query *query, ss_sample *sample, double fraction)
{
    if (!sample->count)
        return SS_NULL_VALUE;
    double *values = sample->held.items, place = place_of(sample, fraction) - (double)sample->skipped;
    int64_t count = (int64_t)sample->held.count, rank = (int64_t)place;
    select_rank(query, values, count, rank);
    double below = values[rank];
    if (place == (double)rank)
        return ss_double(below);
    select_rank(query, values + rank + 1, count - rank - 1, 0);
    double above = values[rank + 1];
    return ss_double(above == below ? below : below + (place - (double)rank) * (above - below));
}
