/*
 * Rows move in batches of named columns. Batches of one stream may differ in their columns, so an operator
 * looks its columns up once per batch; a column that a batch lacks reads as nulls.
 */
#pragma once

#include "engine/core/value.h"

enum { SS_BATCH_ROWS = 1024, SS_MAX_COLUMNS = 4096 };

/* Whoever fills a batch with strings of its own ends it at about this size. */
enum { SS_BATCH_BYTES = 512 * 1024 };

typedef struct {
    uint32_t rows;
    uint32_t width;
    const ss_name **names;
    const ss_value **columns;
} ss_batch;

/* One row without columns: what a lone expression is evaluated on. */
extern const ss_batch ss_unit_batch;

/* NULL if the batch has no such column. */
const ss_value *ss_batch_find(const ss_batch *batch, const ss_name *name);
const ss_value *ss_batch_column(const ss_batch *batch, const ss_name *name);

/* One row as a tuple in `arena` that borrows nothing, without its nulls and hidden columns. */
ss_value ss_batch_tuple(const ss_batch *batch, uint32_t row, ss_arena *arena);

/* Some rows of a batch, by ascending index. */
typedef struct {
    const uint16_t *index;
    uint32_t count;
} ss_selection;

ss_selection ss_all_rows(const ss_batch *batch);

/*
 * Makes batches. It is filled either by column, with ss_builder_column() or ss_builder_borrow() and then
 * `batch.rows`, or by row, with ss_builder_add_row() and ss_builder_set().
 */
typedef struct {
    ss_batch batch;
    ss_arena arena;    /* for what this batch's values point to */
    uint32_t max_rows; /* SS_BATCH_ROWS, unless lowered before the first column */
    uint32_t capacity;
    ss_value **storage;
} ss_builder;

void ss_builder_init(ss_builder *builder, ss_query *query);
void ss_builder_free(ss_builder *builder);

/* Begins a batch with no rows and no columns, and resets the arena. */
void ss_builder_reset(ss_builder *builder);

/*
 * The builder's own column of that name, with room for max_rows. A new one is null in the `batch.rows`
 * rows so far, and undefined beyond; a borrowed one is copied first.
 */
ss_value *ss_builder_column(ss_builder *builder, const ss_name *name);

/* Adds or replaces a column without copying it. */
void ss_builder_borrow(ss_builder *builder, const ss_name *name, const ss_value *column);

/* Begins a batch with the rows and columns of `source`, borrowed. */
void ss_builder_view(ss_builder *builder, const ss_batch *source);

/* The same with the rows in [from, to) only. */
void ss_builder_slice(ss_builder *builder, const ss_batch *source, uint32_t from, uint32_t to);

/* Begins a batch with these rows of `source`, which may repeat. Their strings stay borrowed. */
void ss_builder_gather(ss_builder *builder, const ss_batch *source, const uint16_t *index, uint32_t count);

static inline bool ss_builder_is_full(const ss_builder *builder)
{
    return builder->batch.rows == builder->max_rows ||
           (builder->batch.rows && builder->arena.size > SS_BATCH_BYTES);
}

/* Adds a row of nulls. No column may be borrowed. */
void ss_builder_add_row(ss_builder *builder);

/* Sets a value of the last row. */
void ss_builder_set(ss_builder *builder, const ss_name *name, ss_value value);

/* Adds a row with the entries of `tuple`, borrowed. */
void ss_builder_add_tuple(ss_builder *builder, const ss_value *tuple);
