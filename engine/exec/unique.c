/* The first row of each run of equal keys. */
#include "engine/exec/neighbours.h"
#include "engine/exec/operator.h"

typedef struct {
    ss_op base;
    ss_neighbours neighbours;
} unique_op;

static bool unique_open(ss_op *op)
{
    ss_neighbours_init(&((unique_op *)op)->neighbours, op->query, &op->plan->unique);
    return true;
}

static const ss_batch *unique_next(ss_op *op)
{
    ss_neighbours *neighbours = &((unique_op *)op)->neighbours;
    const ss_batch *batch = ss_op_next(op->inputs[0]);
    if (!batch)
        return NULL;
    ss_neighbours_compare(neighbours, batch);
    ss_neighbours_leave(neighbours, batch);
    uint16_t firsts[SS_BATCH_ROWS];
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        firsts[count] = (uint16_t)row;
        count += neighbours->steps[row] != 0;
    }
    if (count == batch->rows)
        return batch;
    ss_builder_gather(&op->out, batch, firsts, count);
    return &op->out.batch;
}

static void unique_close(ss_op *op)
{
    ss_neighbours_free(&((unique_op *)op)->neighbours);
}

const ss_op_class ss_unique_op = {
    .size = sizeof(unique_op), .open = unique_open, .next = unique_next, .close = unique_close};
