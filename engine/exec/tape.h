/* Batches that are written once and read back by row number, in any order. What memory cannot hold goes to
 * disk. */
#pragma once

#include "engine/exec/spill.h"

typedef struct ss_tape ss_tape;

/* Tapes may share a file, which is opened when the first needs it. The caller closes it. */
ss_tape *ss_tape_create(ss_query *query, ss_spill_file **file);

/* Harmless on NULL. */
void ss_tape_free(ss_tape *tape);

bool ss_tape_append(ss_tape *tape, const ss_batch *batch);

/* How many rows have been appended. */
int64_t ss_tape_rows(const ss_tape *tape);

/* No row before this one will be read again. */
void ss_tape_forget(ss_tape *tape, int64_t row);

typedef struct {
    ss_tape *tape;
    ss_builder page;
    ss_buffer bytes;
    int64_t first; /* the number of the page's first row */
} ss_tape_reader;

void ss_tape_reader_init(ss_tape_reader *reader, ss_tape *tape);

/* Harmless on a cleared reader. */
void ss_tape_reader_free(ss_tape_reader *reader);

const ss_batch *ss_tape_load(ss_tape_reader *reader, int64_t row);

/* The batch that holds this row, until the reader moves to another. NULL on failure. */
static inline const ss_batch *ss_tape_seek(ss_tape_reader *reader, int64_t row)
{
    bool is_at_hand = row >= reader->first && row < reader->first + reader->page.batch.rows;
    return is_at_hand ? &reader->page.batch : ss_tape_load(reader, row);
}
