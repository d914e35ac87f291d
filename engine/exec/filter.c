/* Passes on the rows for which a condition is true. */
#include "engine/exec/operator.h"

typedef struct {
    ss_op op;
    ss_call *condition;
    ss_evaluation evaluation;
} filter;

static bool open_filter(ss_op *op)
{
    filter *f = (filter *)op;
    f->evaluation.arena = &op->out.arena;
    f->condition = ss_compile(op->plan->filter, &f->evaluation);
    return true;
}

static const ss_batch *next(ss_op *op)
{
    filter *f = (filter *)op;
    const ss_batch *input = ss_op_next(op->inputs[0]);
    uint16_t index[SS_BATCH_ROWS];
    uint32_t count;
    ss_builder_reset(&op->out);
    if (!input || !ss_select_rows(f->condition, input, index, &count))
        return NULL;
    f->evaluation.rows_before += input->rows;
    if (count == input->rows)
        return input;
    ss_builder_gather(&op->out, input, index, count);
    return &op->out.batch;
}

const ss_op_class ss_filter_op = {.size = sizeof(filter), .open = open_filter, .next = next};
