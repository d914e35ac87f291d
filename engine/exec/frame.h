/* One window function, asked for its value at each row in turn. */
#pragma once

#include "engine/exec/accumulator.h"
#include "engine/exec/tape.h"
#include "engine/plan/window.h"

/* Rows by their numbers in the stream, from `first` up to but not including `end`. */
typedef struct {
    int64_t first, end;
} ss_rows;

typedef struct {
    int64_t row;
    ss_rows partition;
    ss_rows peers;
    int64_t peer_groups; /* of the partition, up to this row's */
} ss_place;

typedef struct {
    const ss_window_function *function;
    ss_tape *arguments; /* the caller appends each batch's column, and forgets what is past */
    ss_tape_reader reader;
    int64_t partition; /* the first row of the one that is summed up */
    int64_t cut;
    int64_t head; /* the rows from the cut up to here are in one running state */
    ss_accumulator *blocks, *rows;
    int64_t block;      /* whose rows have their states, counted back from the cut; or -1 */
    ss_rows last_frame; /* and its result */
    ss_value last_result;
} ss_framer;

void ss_framer_init(ss_framer *framer, ss_query *query, const ss_window_function *function, bool is_ordered,
                    ss_spill_file **file);
void ss_framer_free(ss_framer *framer);

/* Places must come in order. The result is valid until the next call. */
bool ss_framer_value(ss_framer *framer, const ss_place *place, ss_value *result);
