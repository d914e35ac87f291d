/* Binds variables, then passes on the rows of its last input. */
#include "engine/core/table.h"
#include "engine/exec/operator.h"

/* How many of the streams are asked for before their turn. */
enum { OPENED_AHEAD = 4 };

typedef struct {
    ss_op op;
    size_t opened;
    ss_value *values; /* NULL until the variables are bound */
} let_op;

/* The body is left out: it may have to wait long, and what it reads is not yet bound. */
static void open_streams(let_op *let, size_t count)
{
    ss_op *op = &let->op;
    for (; let->opened < SS_MIN(count, op->plan->inputs.count - 1); let->opened++)
        op->inputs[let->opened] = ss_op_open(op->query, op->plan->inputs.items[let->opened]);
}

static bool let_open(ss_op *op)
{
    open_streams((let_op *)op, OPENED_AHEAD);
    return !ss_failed(op->query);
}

static bool read_stream(let_op *let, size_t index, ss_value *value)
{
    ss_query *query = let->op.query;
    open_streams(let, index + OPENED_AHEAD);
    ss_table *table = ss_table_create(query);
    for (const ss_batch *batch; !ss_failed(query) && (batch = ss_op_next(let->op.inputs[index]));)
        ss_table_add(table, batch);
    *value = ss_table_value(table);
    return !ss_failed(query);
}

static bool assign(let_op *let)
{
    ss_query *query = let->op.query;
    const ss_outputs *assignments = &let->op.plan->assignments;
    size_t streams = 0;
    let->values = ss_new_array(&query->arena, ss_value, assignments->count);
    for (size_t i = 0; i < assignments->count; i++) {
        const ss_scalar *scalar = assignments->items[i].value;
        if (!(scalar ? ss_evaluate_once(scalar, &query->arena, &let->values[i])
                     : read_stream(let, streams++, &let->values[i])))
            return false;
        ss_bind_variable(assignments->items[i].name, &let->values[i]);
    }
    let->op.inputs[streams] = ss_op_open(query, let->op.plan->inputs.items[streams]);
    return let->op.inputs[streams];
}

static const ss_batch *let_next(ss_op *op)
{
    let_op *let = (let_op *)op;
    if (!let->values && !assign(let))
        return NULL;
    /* Another branch of the query may have used the same names since the last batch. */
    for (size_t i = 0; i < op->plan->assignments.count; i++)
        ss_bind_variable(op->plan->assignments.items[i].name, &let->values[i]);
    ss_tick(op->query, op->plan->assignments.count / 8);
    return ss_op_next(op->inputs[op->plan->inputs.count - 1]);
}

const ss_op_class ss_let_op = {
    .size = sizeof(let_op), .opens_inputs_itself = true, .open = let_open, .next = let_next};
