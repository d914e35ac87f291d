/* Gives the rows of the first input that does not fail with SS_INEXACT before its first row. */
#include "engine/exec/operator.h"

typedef struct {
    ss_op op;
    size_t current;
    bool has_answered;
} fallback;

static bool open_current(ss_op *op)
{
    size_t current = ((fallback *)op)->current;
    op->inputs[current] = ss_op_open(op->query, op->plan->inputs.items[current]);
    return op->inputs[current];
}

static const ss_batch *next(ss_op *op)
{
    fallback *f = (fallback *)op;
    const ss_batch *batch = ss_op_next(op->inputs[f->current]);
    while (!f->has_answered && op->query->error.status == SS_INEXACT &&
           f->current + 1 < op->plan->inputs.count) {
        ss_forget_error(op->query);
        f->current++;
        batch = open_current(op) ? ss_op_next(op->inputs[f->current]) : NULL;
    }
    if (f->has_answered && op->query->error.status == SS_INEXACT) {
        ss_forget_error(op->query);
        return ss_fail(op->query, "the documents changed while their groups were read in pages; ask again");
    }
    f->has_answered = true;
    return batch;
}

const ss_op_class ss_fallback_op = {
    .size = sizeof(fallback), .opens_inputs_itself = true, .open = open_current, .next = next};
