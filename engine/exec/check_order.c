/* Passes its input on, and fails at the first row that is out of order. */
#include "engine/exec/neighbours.h"
#include "engine/exec/operator.h"

typedef struct {
    ss_op base;
    ss_neighbours neighbours;
} check_op;

static bool check_open(ss_op *op)
{
    ss_neighbours_init(&((check_op *)op)->neighbours, op->query, &op->plan->order);
    return true;
}

static void *report(check_op *check, const ss_batch *batch, uint32_t row)
{
    ss_query *query = check->base.query;
    const ss_plan *plan = check->base.plan;
    ss_buffer text = {.query = query};
    ss_put_order(&text, &plan->order);
    ss_str order = ss_buffer_finish(&text, &query->arena);
    for (size_t i = 0;; i++) {
        const ss_sort_key *key = &plan->order.items[i];
        const ss_value *column = ss_batch_column(batch, key->name);
        const ss_value *before = row ? &column[row - 1] : &check->neighbours.last[i];
        if (ss_compare_in_stream(key, before, &column[row]))
            return ss_fail_at(query, plan->position,
                              "%s: a stream must be sorted by \"%.*s\", but in %.*s %s comes after %s",
                              plan->checked_for, SS_BRIEF(order), SS_BRIEF(key->name->text),
                              ss_value_describe(query, &column[row]), ss_value_describe(query, before));
    }
}

static const ss_batch *check_next(ss_op *op)
{
    check_op *check = (check_op *)op;
    const ss_batch *batch = ss_op_next(op->inputs[0]);
    if (!batch)
        return NULL;
    ss_neighbours_compare(&check->neighbours, batch);
    for (uint32_t row = 0; row < batch->rows; row++)
        if (check->neighbours.steps[row] > 0)
            return report(check, batch, row);
    ss_neighbours_leave(&check->neighbours, batch);
    return batch;
}

static void check_close(ss_op *op)
{
    ss_neighbours_free(&((check_op *)op)->neighbours);
}

const ss_op_class ss_check_order_op = {
    .size = sizeof(check_op), .open = check_open, .next = check_next, .close = check_close};
