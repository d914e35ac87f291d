/* One row computed from variables; or, if its only value is made of tuples, those tuples. */
#include "engine/core/table.h"
#include "engine/exec/operator.h"

typedef struct {
    ss_op op;
    bool evaluated;
    ss_value source; /* a table or an array of tuples */
    uint32_t sent;
} tuple_op;

/* A variable that holds a table stays one. */
static bool evaluate(ss_query *query, const ss_scalar *scalar, ss_value *value)
{
    if (scalar->kind != SS_COLUMN || !scalar->column->variable)
        return ss_evaluate_once(scalar, &query->arena, value);
    *value = *scalar->column->variable;
    return true;
}

static bool is_array_of_tuples(ss_query *query, const ss_value *value)
{
    if (value->type != SS_ARRAY)
        return value->type == SS_VECTOR && !value->len;
    for (uint32_t i = 0; i < value->len; i++) {
        ss_tick(query, 1);
        if (value->items[i].type != SS_TUPLE)
            return false;
    }
    return true;
}

/* Makes `value` the source if it is made of tuples. With no tuple at all, only if it has to be. */
static bool spread(tuple_op *tuple, ss_value value, bool must)
{
    ss_arena *arena = &tuple->op.query->arena;
    const ss_table *table = ss_as_table(&value);
    if (!table && value.type == SS_OBJECT)
        value = value.object->class->plain(value.object, arena);
    if (value.type == SS_TUPLE && !(value.flags & SS_NO_ROW)) {
        ss_value *only = ss_new(arena, ss_value);
        *only = value;
        value = ss_array(only, 1);
    }
    tuple->source = value;
    return (table || is_array_of_tuples(arena->query, &value)) &&
           (must || (table ? ss_table_rows(table) : value.len));
}

static bool compute(tuple_op *tuple)
{
    ss_query *query = tuple->op.query;
    const ss_plan *plan = tuple->op.plan;
    ss_entries entries = {0};
    SS_EACH (output, plan->tuple.outputs) {
        ss_entry entry = {.name = output->name->text};
        if (!evaluate(query, output->value, &entry.value))
            return false;
        ss_push(&query->arena, &entries, entry);
    }
    bool must = plan->tuple.spread == SS_SPREAD_ALWAYS;
    if (entries.count == 1 && plan->tuple.spread != SS_SPREAD_NEVER) {
        if (spread(tuple, entries.items[0].value, must))
            return true;
        if (must)
            return ss_fail_at(query, plan->position, "\"%.*s\" must hold tuples, found %s",
                              SS_BRIEF(entries.items[0].name),
                              ss_value_describe(query, &entries.items[0].value));
    }
    SS_EACH (entry, entries)
        entry->value = *ss_without_table(&entry->value);
    return spread(tuple, ss_tuple(entries.items, entries.count), true);
}

static const ss_batch *tuple_next(ss_op *op)
{
    tuple_op *tuple = (tuple_op *)op;
    if (!tuple->evaluated && !compute(tuple))
        return NULL;
    tuple->evaluated = true;
    const ss_table *table = ss_as_table(&tuple->source);
    if (table) {
        ss_table_read(table, tuple->sent, &op->out);
        tuple->sent += op->out.batch.rows;
    } else {
        ss_builder_reset(&op->out);
        while (tuple->sent < tuple->source.len && !ss_builder_is_full(&op->out))
            ss_builder_add_tuple(&op->out, &tuple->source.items[tuple->sent++]);
    }
    return op->out.batch.rows ? &op->out.batch : NULL;
}

const ss_op_class ss_tuple_op = {.size = sizeof(tuple_op), .next = tuple_next};
