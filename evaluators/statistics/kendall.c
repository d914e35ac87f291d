/* Knight's method, in n log n: with the points in the order of x and then y, a discordant pair is an
 * inversion of y. */
#include "evaluators/statistics/kendall.h"

#include "evaluators/numeric/sort.h"

#include <math.h>

typedef struct {
    uint32_t *order;
    uint32_t *lesser;    /* for each number, how many are less */
    double untied_pairs; /* NaN if a number is */
} ordinal;

typedef struct {
    ss_query *query;
    size_t count;
    uint32_t *sequence;
    uint32_t *spare;
} workspace;

static ordinal ordinal_of(ss_query *query, ss_numbers x)
{
    ordinal o = {ss_order_of_numbers(query, x), ss_alloc(query, x.count, sizeof *o.lesser), 0};
    uint32_t lesser = 0;
    double previous = NAN;
    SS_TICKING (query, i, x.count) {
        double number = x.items[o.order[i]];
        lesser = number == previous ? lesser : (uint32_t)i;
        o.lesser[o.order[i]] = lesser;
        o.untied_pairs += isnan(number) ? NAN : (double)lesser;
        previous = number;
    }
    return o;
}

/* Puts y's ranks in the sequence, and gives the number of pairs that tie in both x and y. */
static double arrange(const workspace *w, const ordinal *x, const ordinal *y)
{
    uint32_t *sizes = w->spare; /* of each run of equal x, at its start */
    SS_TICKING (w->query, i, w->count)
        sizes[i] = 0;
    SS_TICKING (w->query, i, w->count) {
        uint32_t point = y->order[i];
        uint32_t start = x->lesser[point];
        w->sequence[start + sizes[start]++] = y->lesser[point];
    }
    uint64_t ties = 0;
    uint64_t run = 0;
    SS_TICKING (w->query, i, w->count) {
        run = !sizes[i] && w->sequence[i] == w->sequence[i - 1] ? run + 1 : 0;
        ties += run;
    }
    return (double)ties;
}

/*
 * Counts the inversions that this bit decides, among neighbours that agree in the higher ones. Then it moves
 * those without the bit to the front, which makes neighbours of all that agree in this one too. Nothing here
 * branches.
 */
static uint64_t split_by_bit(const workspace *w, int bit)
{
    uint64_t inversions = 0;
    uint64_t earlier_set = 0;
    uint32_t previous = 0;
    size_t set = 0;
    SS_TICKING (w->query, i, w->count) {
        uint32_t rank = w->sequence[i];
        uint64_t is_set = rank >> bit & 1;
        earlier_set &= -(uint64_t)((rank ^ previous) >> bit <= 1);
        inversions += earlier_set & (is_set - 1);
        earlier_set += is_set;
        w->sequence[i - set] = w->spare[set] = previous = rank;
        set += is_set;
    }
    SS_TICKING (w->query, i, set)
        w->sequence[w->count - set + i] = w->spare[i];
    return inversions;
}

static double tau(const workspace *w, const ordinal *x, const ordinal *y)
{
    double pairs = (double)w->count * (double)(w->count - 1) / 2;
    double untied = x->untied_pairs + y->untied_pairs + arrange(w, x, y) - pairs;
    uint64_t discordant = 0;
    for (int bit = 63 - __builtin_clzll(w->count); bit >= 0; bit--)
        discordant += split_by_bit(w, bit);
    return (untied - 2 * (double)discordant) / sqrt(x->untied_pairs * y->untied_pairs);
}

void ss_fill_kendall_table(ss_query *query, const double *cells, size_t variables, size_t count,
                           double *table)
{
    ordinal *ordinals = ss_alloc(query, variables, sizeof *ordinals);
    workspace w = {query, count, ss_alloc(query, count, sizeof *w.sequence),
                   ss_alloc(query, count, sizeof *w.spare)};
    for (size_t row = 0; row < variables; row++) {
        ordinals[row] = ordinal_of(query, (ss_numbers){cells + row * count, count});
        for (size_t i = 0; i < row; i++)
            table[row * variables + i] = tau(&w, &ordinals[i], &ordinals[row]);
    }
    SS_TICKING (query, i, variables) {
        ss_free(query, ordinals[i].order);
        ss_free(query, ordinals[i].lesser);
    }
    ss_free(query, w.spare);
    ss_free(query, w.sequence);
    ss_free(query, ordinals);
}
