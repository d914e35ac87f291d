/*
 * The two ends of a key filter. One holds a small stream back to learn its keys, and then passes it on. The
 * other opens its input only when the filter is known.
 */
#include "engine/core/keytable.h"
#include "engine/exec/operator.h"
#include "engine/exec/spill.h"
#include "engine/solr/query/literal.h"

typedef struct {
    ss_op op;
    ss_rowstore store;
    SS_LIST(const ss_packed_row *) rows;
    size_t given;
    bool has_collected;
} collector;

static bool open_collector(ss_op *op)
{
    ss_rowstore_init(&((collector *)op)->store, op->query);
    op->plan->key_filter->collector = op;
    op->plan->key_filter->query = SS_STR("");
    return true;
}

static void hold(collector *c, const ss_batch *batch)
{
    ss_rowstore_begin(&c->store, batch);
    for (uint32_t row = 0; row < batch->rows; row++)
        ss_push(&c->store.arena, &c->rows, ss_rowstore_add(&c->store, row, (ss_str){0}));
}

/* "NULL" also matches rollup's group of the documents without a key, which no query on the field finds. */
static ss_str filter_for(ss_query *query, const ss_key_filter *filter, const ss_keytable *keys)
{
    ss_value no_key = ss_string(SS_STR("NULL"));
    if (ss_keytable_find_one(keys, &no_key) != SS_NO_SUCH_KEY)
        return SS_STR("");
    /* The number 3.0 matches the text "3", which is not how it is written. */
    for (uint32_t i = 0; filter->field->type == SS_FIELD_STRING && i < keys->count; i++)
        if (keys->keys[i].type == SS_DOUBLE)
            return SS_STR("");
    ss_str text = ss_keys_filter(&query->arena, filter->field, keys->keys, keys->count);
    return text.len ? text : SS_STR(SS_NO_DOCUMENTS);
}

static void collect(collector *c)
{
    if (c->has_collected || c->op.closed)
        return;
    c->has_collected = true;
    ss_query *query = c->op.query;
    ss_key_filter *filter = c->op.plan->key_filter;
    ss_keytable keys;
    ss_keytable_init(&keys, query, 1);
    while (keys.count <= filter->max_keys && c->rows.count <= SS_KEY_FILTER_ROWS &&
           !ss_should_spill(query, 8 * c->store.arena.size)) {
        const ss_batch *batch = ss_op_next(c->op.inputs[0]);
        if (!batch) {
            filter->query = filter_for(query, filter, &keys);
            break;
        }
        uint32_t ids[SS_BATCH_ROWS];
        const ss_value *column = ss_batch_column(batch, filter->column);
        ss_keytable_add(&keys, &column, batch->rows, ids);
        hold(c, batch);
    }
    ss_keytable_free(&keys);
}

static const ss_batch *next_collected(ss_op *op)
{
    collector *c = (collector *)op;
    collect(c);
    uint32_t count = (uint32_t)SS_MIN(c->rows.count - c->given, (size_t)SS_BATCH_ROWS);
    if (!count)
        return ss_op_next(op->inputs[0]);
    ss_builder_reset(&op->out);
    op->out.batch.rows = count;
    ss_rowstore_unpack(&c->store, c->rows.items + c->given, count, &op->out);
    c->given += count;
    return &op->out.batch;
}

static void close_collector(ss_op *op)
{
    ss_rowstore_free(&((collector *)op)->store);
}

static const ss_batch *next_awaited(ss_op *op)
{
    if (!op->inputs[0]) {
        collect((collector *)op->plan->key_filter->collector);
        op->inputs[0] = ss_op_open(op->query, op->plan->inputs.items[0]);
    }
    return op->inputs[0] ? ss_op_next(op->inputs[0]) : NULL;
}

const ss_op_class ss_collect_keys_op = {
    .size = sizeof(collector), .open = open_collector, .next = next_collected, .close = close_collector};
const ss_op_class ss_await_keys_op = {
    .size = sizeof(ss_op), .opens_inputs_itself = true, .next = next_awaited};
