/*
 * The rows of a result, each as JSON on a line of its own, handed out in frames. A result that is larger
 * than its first frame is written whole to a file that the host keeps, so any worker can serve the next
 * frame, no shard waits for a client, and a query that fails gives no rows at all.
 */
#pragma once

#include "engine/core/buffer.h"
#include "engine/core/query.h"

typedef struct {
    ss_str connection;
    int32_t statement;
} ss_statement_handle;

typedef struct {
    uint64_t offset; /* of the first row in the result */
    uint64_t count;
    ss_buffer rows; /* with commas between them */
    bool is_last;
} ss_frame;

typedef struct ss_result_writer ss_result_writer;

/* A frame has at least one row if there is any, at most `frame_rows`, and ends at about a megabyte. */
ss_result_writer *ss_result_begin(ss_query *query, ss_statement_handle handle, uint64_t frame_rows);
bool ss_result_add(ss_result_writer *writer, ss_str row);
/* The first frame, or NULL. */
const ss_frame *ss_result_end(ss_result_writer *writer);

/* The frame that starts at row `offset`, or NULL. After the last frame the result is gone. */
const ss_frame *ss_result_fetch(ss_query *query, ss_statement_handle handle, uint64_t offset,
                                uint64_t frame_rows);

void ss_result_drop(ss_query *query, ss_statement_handle handle);
void ss_result_drop_all(ss_query *query, ss_str connection);
