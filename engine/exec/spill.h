/* Rows that do not fit in memory, in a temporary file that vanishes with the query. */
#pragma once

#include "engine/exec/rowstore.h"

/*
 * Whether an operator that holds this much should move it to disk. It may take half of what the others leave,
 * since it needs room to sort or to grow its tables, and the operators after it need their share.
 */
bool ss_should_spill(const ss_query *query, size_t held);

typedef struct ss_spill_file ss_spill_file;

/* NULL on failure. */
ss_spill_file *ss_spill_file_open(ss_query *query);

/* Harmless on NULL. */
void ss_spill_file_close(ss_spill_file *file);

/* Bytes that may be read any number of times. Such a file takes no runs. */
bool ss_spill_append(ss_spill_file *file, ss_str bytes, uint64_t *offset);
bool ss_spill_read(ss_spill_file *file, uint64_t offset, char *bytes, size_t size);

/* Rows that are written once and then read once. A file takes one run at a time. */
typedef struct {
    ss_spill_file *file;
    uint64_t start, end; /* of what is on disk and not yet read */
    ss_buffer block;
    size_t block_size;
    size_t at; /* in the block, when reading */
} ss_run;

ss_run ss_run_begin(ss_spill_file *file);
bool ss_run_write(ss_run *run, const ss_packed_row *row);
bool ss_run_end(ss_run *run);

/* The next row if it is in memory already, else NULL. It is valid until the run is refilled. */
const ss_packed_row *ss_run_take(ss_run *run);

/* Reads on from the file, and gives the next row. NULL at the end, and on failure. */
const ss_packed_row *ss_run_refill(ss_run *run);
void ss_run_free(ss_run *run);
