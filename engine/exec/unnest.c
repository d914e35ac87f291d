/* One row for each item of a list. */
#include "engine/core/keytable.h"
#include "engine/exec/operator.h"

typedef struct {
    ss_op op;
    const ss_batch *input;
    uint32_t row, item;
    ss_keytable seen; /* of a long list */
} unnest;

enum { SHORT_LIST = 16 };

static bool open_unnest(ss_op *op)
{
    ss_keytable_init(&((unnest *)op)->seen, op->query, 1);
    return true;
}

static bool is_repeat(unnest *u, const ss_value *list, const ss_value *item)
{
    if (list->len > SHORT_LIST) {
        if (!u->item)
            ss_keytable_free(&u->seen);
        uint32_t before = u->seen.count;
        return ss_keytable_add_one(&u->seen, item) < before;
    }
    for (uint32_t i = 0; i < u->item; i++) {
        ss_value earlier = ss_item(list, i);
        if (ss_value_equal(&earlier, item))
            return true;
    }
    return false;
}

static const ss_batch *next(ss_op *op)
{
    unnest *u = (unnest *)op;
    const ss_unnesting *unnesting = &op->plan->unnest;
    if (!u->input || u->row == u->input->rows) {
        u->row = 0;
        if (!(u->input = ss_op_next(op->inputs[0])))
            return NULL;
    }
    const ss_value *lists = ss_batch_column(u->input, unnesting->column);
    uint16_t index[SS_BATCH_ROWS];
    ss_value items[SS_BATCH_ROWS];
    uint32_t count = 0;
    while (count < SS_BATCH_ROWS && u->row < u->input->rows) {
        const ss_value *list = &lists[u->row];
        uint32_t len = ss_is_list(list) ? list->len : 0;
        items[count] = len ? ss_item(list, u->item) : ss_is_list(list) ? SS_NULL_VALUE : *list;
        index[count] = (uint16_t)u->row;
        count += !len || !unnesting->distinct || !is_repeat(u, list, &items[count]);
        if (++u->item >= len) {
            u->item = 0;
            u->row++;
        }
        ss_tick(op->query, 1);
    }
    ss_builder_gather(&op->out, u->input, index, count);
    memcpy(ss_builder_column(&op->out, unnesting->column), items, count * sizeof *items);
    return &op->out.batch;
}

static void close_unnest(ss_op *op)
{
    ss_keytable_free(&((unnest *)op)->seen);
}

const ss_op_class ss_unnest_op = {
    .size = sizeof(unnest), .open = open_unnest, .next = next, .close = close_unnest};
