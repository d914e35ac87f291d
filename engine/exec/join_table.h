/* The right side of a hash join, in memory, and the joining of left rows with it. */
#pragma once

#include "engine/core/keytable.h"
#include "engine/exec/rowstore.h"
#include "engine/plan/plan.h"

/* The key columns of a batch, as they are compared. */
typedef struct {
    const ss_value **columns;
    ss_builder converted;
} ss_join_keys;

void ss_join_keys_init(ss_join_keys *keys, ss_query *query, const ss_join *join);
void ss_join_keys_read(ss_join_keys *keys, const ss_join *join, const ss_names *names, const ss_batch *batch);

typedef struct {
    const ss_packed_row *row;
    uint32_t next; /* the next row with its key; the last points to the first */
    bool matched;
} ss_join_entry;

typedef struct {
    ss_query *query;
    const ss_join *join;
    ss_join_keys keys;
    ss_keytable distinct;
    uint32_t *last_of_key;
    size_t key_capacity;
    ss_rowstore store;
    ss_join_entry *entries;
    uint32_t count, capacity;
    uint32_t listed; /* by ss_join_table_unmatched() */

    ss_call *condition;
    ss_evaluation evaluation;
    const ss_batch *left;
    uint32_t row, candidate;
    uint32_t ids[SS_BATCH_ROWS];
    bool left_matched[SS_BATCH_ROWS];
    ss_builder out;
} ss_join_table;

void ss_join_table_init(ss_join_table *table, ss_query *query, const ss_join *join);

/* Drops the rows, and leaves the table usable. */
void ss_join_table_clear(ss_join_table *table);
void ss_join_table_free(ss_join_table *table);

void ss_join_table_add(ss_join_table *table, const ss_batch *right);

/* Begins on a batch of left rows, which must stay valid until ss_join_table_next() gives NULL. */
void ss_join_table_probe(ss_join_table *table, const ss_batch *left);

/* The next joined rows, perhaps none. NULL once the left batch is used up, and on failure. */
const ss_batch *ss_join_table_next(ss_join_table *table);

/* The next of the right rows that nothing has matched; NULL at their end. */
const ss_batch *ss_join_table_unmatched(ss_join_table *table);
