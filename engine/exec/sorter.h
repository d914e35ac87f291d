/* A stable sort of any number of rows. What does not fit in memory goes to disk, in sorted runs. */
#pragma once

#include "engine/core/batch.h"
#include "engine/core/order.h"

typedef struct ss_sorter ss_sorter;

/* Only the first `limit` rows are kept, unless it is negative. */
ss_sorter *ss_sorter_create(ss_query *query, ss_order order, int64_t limit);

/* Has rollup's "NULL" sorted as a null. */
void ss_sorter_unmask_nulls(ss_sorter *sorter);

/* Has it turn to the disk beyond a few megabytes, though the query could spare more. */
void ss_sorter_be_frugal(ss_sorter *sorter);
bool ss_sorter_add(ss_sorter *sorter, const ss_batch *batch);

/* Moves what the sorter holds to disk, to make room for others. */
bool ss_sorter_set_aside(ss_sorter *sorter);

/* Sorts what was added. The first ss_sorter_next() would do so too. */
bool ss_sorter_finish(ss_sorter *sorter);

/* Once all is added, the rows in order: borrowed until the next call. NULL at the end, and on failure. */
const ss_batch *ss_sorter_next(ss_sorter *sorter);

/* Harmless on NULL. */
void ss_sorter_free(ss_sorter *sorter);
