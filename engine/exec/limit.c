/* Skips some rows and passes on some more. Once it has enough, closing it ends the requests below. */
#include "engine/exec/operator.h"

typedef struct {
    ss_op op;
    int64_t skipped, given;
} limit;

static const ss_batch *next(ss_op *op)
{
    limit *l = (limit *)op;
    int64_t wanted = op->plan->limit.count == SS_NO_LIMIT ? INT64_MAX : op->plan->limit.count - l->given;
    const ss_batch *input = wanted ? ss_op_next(op->inputs[0]) : NULL;
    if (!input)
        return NULL;
    uint32_t skip = (uint32_t)SS_MIN(op->plan->limit.offset - l->skipped, (int64_t)input->rows);
    ss_builder_slice(&op->out, input, skip, skip + (uint32_t)SS_MIN(wanted, (int64_t)(input->rows - skip)));
    l->skipped += skip;
    l->given += op->out.batch.rows;
    return &op->out.batch;
}

const ss_op_class ss_limit_op = {.size = sizeof(limit), .next = next};
