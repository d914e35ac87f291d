/* Reads its input to the end, and gives one row: how many there were, and how many milliseconds it took. */
#include "engine/exec/operator.h"

typedef struct {
    ss_op base;
    int64_t opened_ns;
} drain_op;

static bool drain_open(ss_op *op)
{
    ((drain_op *)op)->opened_ns = ss_clock_ns();
    return true;
}

static const ss_batch *drain_next(ss_op *op)
{
    if (op->inputs[0]->closed)
        return NULL;
    int64_t count = 0;
    for (const ss_batch *batch; (batch = ss_op_next(op->inputs[0]));)
        count += batch->rows;
    int64_t milliseconds = (ss_clock_ns() - ((drain_op *)op)->opened_ns) / 1000000;
    ss_builder_add_row(&op->out);
    ss_builder_set(&op->out, ss_intern_text(op->query, "nullCount"), ss_int(count));
    ss_builder_set(&op->out, ss_intern_text(op->query, "timer"), ss_int(milliseconds));
    return &op->out.batch;
}

const ss_op_class ss_drain_op = {.size = sizeof(drain_op), .open = drain_open, .next = drain_next};
