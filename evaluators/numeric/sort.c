/* A radix sort from the most significant end, over the range that each bucket's keys really span. */
#include "evaluators/numeric/sort.h"

#include <math.h>

enum { FEW = 32, MOST_BITS = 11 };

#define SIGN (UINT64_C(1) << 63)

/* Keys take the place of the doubles that they stand for. */
typedef uint64_t __attribute__((may_alias)) sort_key;

typedef struct {
    ss_query *query;
    sort_key *keys;
    sort_key *spare_keys;
    uint32_t *indexes; /* move with the keys; may be NULL */
    uint32_t *spare_indexes;
    size_t first, last; /* the places that matter */
} sorter;

static uint64_t key_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return isnan(number) ? UINT64_MAX : bits ^ (bits & SIGN ? UINT64_MAX : SIGN);
}

static void insertion_sort(const sorter *s, size_t from, size_t to)
{
    for (size_t i = from + 1; i < to; i++) {
        uint64_t key = s->keys[i];
        uint32_t index = s->indexes ? s->indexes[i] : 0;
        size_t at = i;
        for (; at > from && s->keys[at - 1] > key; at--) {
            s->keys[at] = s->keys[at - 1];
            if (s->indexes)
                s->indexes[at] = s->indexes[at - 1];
        }
        s->keys[at] = key;
        if (s->indexes)
            s->indexes[at] = index;
    }
    ss_tick(s->query, to - from);
}

/* Leaves the end of each bucket in `ends`. */
static void distribute(const sorter *s, size_t from, size_t count, uint64_t least, int shift, uint32_t *ends,
                       size_t buckets)
{
    sort_key *keys = s->keys + from;
    memset(ends, 0, buckets * sizeof *ends);
    SS_TICKING (s->query, i, count) {
        ends[(keys[i] - least) >> shift]++;
        s->spare_keys[i] = keys[i];
        if (s->indexes)
            s->spare_indexes[i] = s->indexes[from + i];
    }
    for (uint32_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        uint32_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    SS_TICKING (s->query, i, count) {
        uint32_t at = ends[(s->spare_keys[i] - least) >> shift]++;
        keys[at] = s->spare_keys[i];
        if (s->indexes)
            s->indexes[from + at] = s->spare_indexes[i];
    }
}

/* Each level uses up at least 6 of the 64 bits, which bounds the recursion. */
static void sort_range(const sorter *s, size_t from, size_t to)
{
    size_t count = to - from;
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    SS_TICKING (s->query, i, count) {
        least = SS_MIN(least, s->keys[from + i]);
        most = SS_MAX(most, s->keys[from + i]);
    }
    if (least == most)
        return;
    int bits = SS_MIN(64 - __builtin_clzll(count), MOST_BITS);
    int shift = SS_MAX(64 - __builtin_clzll(most - least) - bits, 0);
    size_t buckets = ((most - least) >> shift) + 1;
    uint32_t ends[1 << MOST_BITS];
    distribute(s, from, count, least, shift, ends, buckets);

    /* One insertion sort finishes a whole run of small buckets. */
    size_t run = from;
    for (size_t bucket = 0, start = from; bucket < buckets; start = from + ends[bucket++]) {
        size_t end = from + ends[bucket];
        bool matters = end > s->first && start <= s->last;
        if (matters && end - start <= FEW)
            continue;
        insertion_sort(s, run, start);
        run = end;
        if (matters)
            sort_range(s, start, end);
    }
    insertion_sort(s, run, to);
}

static void sort_keys(sorter s, size_t count)
{
    if (count <= FEW) {
        insertion_sort(&s, 0, count);
        return;
    }
    s.spare_keys = ss_alloc(s.query, count, sizeof *s.keys);
    s.spare_indexes = s.indexes ? ss_alloc(s.query, count, sizeof *s.indexes) : NULL;
    sort_range(&s, 0, count);
    ss_free(s.query, s.spare_indexes);
    ss_free(s.query, s.spare_keys);
}

void ss_sort_numbers_between(ss_query *query, double *items, size_t count, size_t first, size_t last)
{
    sort_key *keys = (sort_key *)items;
    SS_TICKING (query, i, count)
        keys[i] = key_of(items[i]);
    sort_keys((sorter){.query = query, .keys = keys, .first = first, .last = last}, count);
    SS_TICKING (query, i, count)
        keys[i] ^= keys[i] & SIGN ? SIGN : UINT64_MAX;
}

void ss_sort_numbers(ss_query *query, double *items, size_t count)
{
    ss_sort_numbers_between(query, items, count, 0, count);
}

/* The caller frees its keys and indexes. */
static sorter sorted_with_indexes(ss_query *query, ss_numbers numbers)
{
    sorter s = {.query = query, .last = numbers.count};
    s.indexes = ss_alloc(query, numbers.count, sizeof *s.indexes);
    s.keys = ss_alloc(query, numbers.count, sizeof *s.keys);
    SS_TICKING (query, i, numbers.count) {
        s.keys[i] = key_of(numbers.items[i] + 0.0); /* -0.0 ties with 0.0 */
        s.indexes[i] = (uint32_t)i;
    }
    sort_keys(s, numbers.count);
    return s;
}

uint32_t *ss_order_of_numbers(ss_query *query, ss_numbers numbers)
{
    sorter s = sorted_with_indexes(query, numbers);
    ss_free(query, s.keys);
    return s.indexes;
}

void ss_rank_numbers(ss_query *query, ss_numbers numbers, double *ranks)
{
    sorter s = sorted_with_indexes(query, numbers);
    size_t start = 0;
    SS_TICKING (query, i, numbers.count) {
        if (i + 1 < numbers.count && s.keys[i + 1] == s.keys[i])
            continue;
        double rank = s.keys[i] == key_of(NAN) ? NAN : (double)(start + i + 2) / 2;
        SS_TICKING (query, tied, i + 1 - start)
            ranks[s.indexes[start + tied]] = rank;
        start = i + 1;
    }
    ss_free(query, s.keys);
    ss_free(query, s.indexes);
}

static void merge_sort(ss_query *query, ss_value *items, size_t count, ss_value *spare)
{
    size_t half = count / 2;
    if (!half)
        return;
    merge_sort(query, items, half, spare);
    merge_sort(query, items + half, count - half, spare);
    SS_TICKING (query, i, half)
        spare[i] = items[i];
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        bool from_right = right < count && ss_value_compare(&items[right], &spare[left]) < 0;
        items[to] = from_right ? items[right++] : spare[left++];
        ss_tick(query, 1 + items[to].len / 16);
    }
}

void ss_sort_values(ss_query *query, ss_value *items, size_t count)
{
    ss_value *spare = ss_alloc(query, count / 2, sizeof *spare);
    merge_sort(query, items, count, spare);
    ss_free(query, spare);
}
