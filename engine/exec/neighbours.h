/* Compares each row of a stream with the one before it, also across batches. */
#pragma once

#include "engine/core/batch.h"
#include "engine/core/order.h"

typedef struct {
    const ss_order *keys;
    ss_arena arena; /* for `last` */
    ss_value *last; /* the keys of the row before the batch; NULL at first */
    /* Of each row: negative if it follows the one before, 0 if they tie, positive if it is out of order. */
    int8_t steps[SS_BATCH_ROWS];
} ss_neighbours;

void ss_neighbours_init(ss_neighbours *neighbours, ss_query *query, const ss_order *keys);
void ss_neighbours_free(ss_neighbours *neighbours);

/* Fills `steps`. */
void ss_neighbours_compare(ss_neighbours *neighbours, const ss_batch *batch);

/* Keeps the batch's last row, for the next batch. */
void ss_neighbours_leave(ss_neighbours *neighbours, const ss_batch *batch);

/* As ss_key_compare(), but rollup's "NULL" is where rollup puts it: with the missing values. */
static inline int ss_compare_in_stream(const ss_sort_key *key, const ss_value *a, const ss_value *b)
{
    static const ss_value null;
    int order;
    if (a->type == SS_INT && b->type == SS_INT)
        order = (a->integer > b->integer) - (a->integer < b->integer);
    else if ((a->flags | b->flags) & SS_NO_KEY)
        return ss_key_compare(key, a->flags & SS_NO_KEY ? &null : a, b->flags & SS_NO_KEY ? &null : b);
    else if (a->type == SS_STRING && b->type == SS_STRING)
        order = ss_str_compare(ss_as_str(a), ss_as_str(b));
    else
        return ss_key_compare(key, a, b);
    return key->descending ? -order : order;
}
