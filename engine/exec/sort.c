/* Reads all of its input, and gives it back in order. */
#include "engine/exec/operator.h"
#include "engine/exec/sorter.h"

typedef struct {
    ss_op op;
    ss_sorter *sorter;
} sort;

/* Rollup's "NULL" has now been placed as the text that it is, as in Solr, and must be merged as such. */
static const ss_batch *with_plain_keys(ss_op *op, const ss_batch *batch)
{
    ss_builder_view(&op->out, batch);
    SS_EACH (key, op->plan->order) {
        const ss_value *column = ss_batch_column(batch, key->name);
        for (uint32_t row = 0; row < batch->rows; row++)
            if (column[row].flags == SS_NO_KEY)
                ss_builder_column(&op->out, key->name)[row].flags = 0;
        ss_tick(op->query, 1 + batch->rows / 16);
    }
    return &op->out.batch;
}

/* False if the sorter fails, as against the input. */
static bool fill(sort *s)
{
    const ss_plan *plan = s->op.plan;
    s->sorter = ss_sorter_create(s->op.query, plan->order, plan->limit.count);
    if (plan->limit.restores_order)
        ss_sorter_unmask_nulls(s->sorter);
    if (plan->limit.relieves_shards)
        ss_sorter_be_frugal(s->sorter);
    for (const ss_batch *batch; (batch = ss_op_next(s->op.inputs[0]));)
        if (!ss_sorter_add(s->sorter, batch))
            return false;
    return ss_failed(s->op.query) || ss_sorter_finish(s->sorter);
}

static const ss_batch *next(ss_op *op)
{
    sort *s = (sort *)op;
    if (!s->sorter && !fill(s) && op->plan->limit.relieves_shards)
        op->query->error.status = SS_INEXACT;
    const ss_batch *batch = ss_failed(op->query) ? NULL : ss_sorter_next(s->sorter);
    return batch && !op->plan->limit.restores_order ? with_plain_keys(op, batch) : batch;
}

static void close_sort(ss_op *op)
{
    ss_sorter_free(((sort *)op)->sorter);
}

const ss_op_class ss_sort_op = {.size = sizeof(sort), .next = next, .close = close_sort};
