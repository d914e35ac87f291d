/*
 * An operator runs one node of a finished plan. It is a plain loop that pulls batches from its inputs;
 * waiting for a shard suspends the query, not the worker. Each kind is one file that defines an
 * ss_op_class, and one row of the table in operator.c.
 */
#pragma once

#include "engine/core/trace.h"
#include "engine/plan/plan.h"

typedef struct ss_op ss_op;

typedef struct {
    size_t size; /* of the operator's struct, which begins with an ss_op and starts cleared */
    bool opens_inputs_itself;
    /* Sends what requests it can, but leaves waiting to `next`, so that sibling branches overlap. Optional.
     */
    bool (*open)(ss_op *op);
    /* May return a batch of no rows, and is then called again. NULL at the end, or on failure. */
    const ss_batch *(*next)(ss_op *op);
    /* Frees what the operator holds beyond `out` and its inputs; also after a failed open. Optional. */
    void (*close)(ss_op *op);
} ss_op_class;

struct ss_op {
    const ss_op_class *class;
    ss_query *query;
    const ss_plan *plan;
    ss_op **inputs; /* one for each of the plan's; NULL where not opened */
    ss_builder out;
    bool closed;
    ss_trace_entry *traced;
};

/* NULL on failure. */
ss_op *ss_op_open(ss_query *query, const ss_plan *plan);

/*
 * At least one row, borrowed until the next call: copy what you keep. NULL at the end and on failure,
 * which ss_failed() tells apart; the operator has then closed itself, and further calls give NULL.
 */
const ss_batch *ss_op_next(ss_op *op);

/* Ends the operator's requests and frees its memory. Harmless on NULL, and when repeated. */
void ss_op_close(ss_op *op);

/* Also frees the operator itself, which otherwise lasts as long as the query. For those who open many. */
void ss_op_free(ss_op *op);

/* The columns of `batch` that have these names, in `columns`. */
void ss_batch_columns(const ss_batch *batch, const ss_names *names, const ss_value **columns);

/* Puts the rows where `condition` is true in `index`, and their number in *count. */
bool ss_select_rows(ss_call *condition, const ss_batch *batch, uint16_t *index, uint32_t *count);
