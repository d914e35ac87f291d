/* The tuples that the plan itself holds. */
#include "engine/exec/operator.h"

typedef struct {
    ss_op op;
    size_t given;
} values;

static const ss_batch *next(ss_op *op)
{
    values *v = (values *)op;
    const ss_values *tuples = &op->plan->values;
    if (v->given == tuples->count)
        return NULL;
    op->out.max_rows = (uint32_t)SS_MIN(tuples->count, (size_t)SS_BATCH_ROWS);
    ss_builder_reset(&op->out);
    while (v->given < tuples->count && !ss_builder_is_full(&op->out))
        ss_builder_add_tuple(&op->out, &tuples->items[v->given++]);
    return &op->out.batch;
}

const ss_op_class ss_values_op = {.size = sizeof(values), .next = next};
