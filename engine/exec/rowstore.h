/* Rows kept beyond their batch, each packed into a few adjacent bytes. They may differ in their columns. */
#pragma once

#include "engine/core/batch.h"

/* Unaligned, and with no pointer but to objects, so that its bytes can be moved or written to a file. */
typedef struct __attribute__((packed)) ss_packed_row {
    uint32_t size; /* of all of it */
    uint32_t head_size;
    char bytes[];
} ss_packed_row;

typedef struct {
    ss_arena arena;
    ss_names names; /* every column seen so far */
    const ss_value **columns;
    size_t column_capacity;
    ss_buffer scratch;
} ss_rowstore;

void ss_rowstore_init(ss_rowstore *store, ss_query *query);

/* Drops the rows, and leaves the store usable. */
void ss_rowstore_clear(ss_rowstore *store);
void ss_rowstore_free(ss_rowstore *store);

/* Says which batch the rows of the next calls to ss_rowstore_add() come from. */
void ss_rowstore_begin(ss_rowstore *store, const ss_batch *batch);

/* `head` is any bytes to keep with the row, such as its sort key. */
const ss_packed_row *ss_rowstore_add(ss_rowstore *store, uint32_t row, ss_str head);

/* Moves a row to `arena`, which must then replace the store's. */
const ss_packed_row *ss_packed_row_move(const ss_packed_row *row, ss_arena *arena);

static inline ss_str ss_packed_row_head(const ss_packed_row *row)
{
    return (ss_str){row->bytes, row->head_size};
}

/*
 * Writes the values of `count` rows over the first rows of `out`, which must have that many. A NULL row,
 * or a null value, leaves what `out` has there. The values borrow from the store.
 */
void ss_rowstore_unpack(ss_rowstore *store, const ss_packed_row *const *rows, uint32_t count,
                        ss_builder *out);
