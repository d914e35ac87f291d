/* One input after another. */
#include "engine/exec/operator.h"

typedef struct {
    ss_op op;
    size_t current;
} concat;

static bool open_current(ss_op *op)
{
    size_t current = ((concat *)op)->current;
    size_t end = op->plan->opens_all ? op->plan->inputs.count : SS_MIN(current + 1, op->plan->inputs.count);
    for (size_t i = current; i < end && !op->inputs[i]; i++)
        op->inputs[i] = ss_op_open(op->query, op->plan->inputs.items[i]);
    return !ss_failed(op->query);
}

static const ss_batch *next(ss_op *op)
{
    concat *c = (concat *)op;
    while (c->current < op->plan->inputs.count) {
        const ss_batch *batch = ss_op_next(op->inputs[c->current]);
        if (batch)
            return batch;
        c->current++;
        if (!open_current(op))
            break;
    }
    return NULL;
}

const ss_op_class ss_concat_op = {
    .size = sizeof(concat), .opens_inputs_itself = true, .open = open_current, .next = next};
