/*
 * Groups rows and computes their metrics. Input that is sorted by the keys streams through. Any other is
 * hashed; once memory is short, the rows of further groups are sorted on disk, and streamed after the rest.
 */
#include "engine/core/keytable.h"
#include "engine/exec/accumulator.h"
#include "engine/exec/operator.h"
#include "engine/exec/sorter.h"
#include "engine/exec/spill.h"

typedef struct {
    ss_op op;
    ss_accumulator **accumulators;
    const ss_value **keys; /* the columns of the batch at hand */
    bool is_streaming;

    ss_keytable groups;
    uint32_t given;
    size_t held;
    ss_sorter *overflow;

    ss_value *open_key; /* of the group that the next batch may continue */
    ss_arena open_arena;
    bool has_open_group;
} aggregate;

static bool open_aggregate(ss_op *op)
{
    aggregate *a = (aggregate *)op;
    const ss_aggregation *spec = &op->plan->aggregate;
    ss_arena *arena = &op->query->arena;
    a->accumulators = ss_new_array(arena, ss_accumulator *, spec->metrics.count);
    for (size_t i = 0; i < spec->metrics.count; i++) {
        a->accumulators[i] =
            ss_accumulator_create(op->query, &spec->metrics.items[i], spec->dialect, op->plan->position);
        ss_accumulator_allow_spill(a->accumulators[i]);
    }
    a->keys = ss_new_array(arena, const ss_value *, spec->keys.count);
    a->open_key = ss_new_array(arena, ss_value, spec->keys.count);
    a->open_arena.query = op->query;
    ss_keytable_init(&a->groups, op->query, spec->keys.count);
    a->is_streaming = ss_order_groups(&op->plan->inputs.items[0]->order, &spec->keys);
    a->has_open_group = !spec->keys.count && !spec->needs_rows;
    return true;
}

static bool accumulate(aggregate *a, const ss_batch *batch, uint32_t from, uint32_t to,
                       const uint32_t *groups, uint32_t group_count)
{
    for (size_t i = 0; i < a->op.plan->aggregate.metrics.count; i++)
        if (!ss_accumulate(a->accumulators[i], batch, from, to, groups, group_count))
            return false;
    return true;
}

static void forget_groups(aggregate *a)
{
    for (size_t i = 0; i < a->op.plan->aggregate.metrics.count; i++)
        ss_accumulator_reset(a->accumulators[i]);
}

/* Completes a batch that has the keys of `count` groups, from `first` on. */
static const ss_batch *finish_batch(aggregate *a, uint32_t first, uint32_t count)
{
    const ss_aggregation *spec = &a->op.plan->aggregate;
    ss_builder *out = &a->op.out;
    for (size_t i = 0; spec->dialect == SS_DIALECT_ROLLUP && i < spec->keys.count; i++) {
        ss_value *column = ss_builder_column(out, spec->keys.items[i]);
        for (uint32_t row = 0; row < count; row++)
            if (column[row].type == SS_NULL)
                column[row] = (ss_value){.type = SS_STRING, .flags = SS_NO_KEY, .len = 4, .text = "NULL"};
    }
    for (size_t i = 0; i < spec->metrics.count; i++) {
        ss_value *column = ss_builder_column(out, spec->metrics.items[i].name);
        for (uint32_t row = 0; row < count; row++) {
            if (!ss_accumulator_result(a->accumulators[i], first + row, &column[row]))
                return NULL;
            if (column[row].type >= SS_STRING)
                column[row] = ss_value_copy(&out->arena, &column[row]);
        }
        ss_tick(a->op.query, count);
    }
    out->batch.rows = count;
    return &out->batch;
}

/* The groups that are complete: the open one, if there is one, and those that start at these rows. */
static const ss_batch *give_streamed(aggregate *a, const uint16_t *starts, uint32_t count)
{
    const ss_names *keys = &a->op.plan->aggregate.keys;
    ss_builder *out = &a->op.out;
    for (size_t i = 0; i < keys->count; i++) {
        ss_value *column = ss_builder_column(out, keys->items[i]);
        if (a->has_open_group)
            *column++ = ss_value_copy(&out->arena, &a->open_key[i]);
        for (uint32_t group = 0; group < count; group++)
            column[group] = a->keys[i][starts[group]];
    }
    const ss_batch *batch = finish_batch(a, 0, a->has_open_group + count);
    a->has_open_group = false;
    forget_groups(a);
    return batch;
}

static inline bool starts_group(const aggregate *a, size_t key_count, uint32_t row)
{
    for (size_t i = 0; i < key_count; i++)
        if (!ss_value_equal(&a->keys[i][row], row ? &a->keys[i][row - 1] : &a->open_key[i]))
            return true;
    return !row && !a->has_open_group;
}

static const ss_batch *stream(aggregate *a)
{
    static const uint32_t all_in_the_first[SS_BATCH_ROWS];
    const ss_names *keys = &a->op.plan->aggregate.keys;
    const ss_batch *input = a->overflow ? ss_sorter_next(a->overflow) : ss_op_next(a->op.inputs[0]);
    ss_builder_reset(&a->op.out);
    if (!input)
        return a->has_open_group && !ss_failed(a->op.query) ? give_streamed(a, NULL, 0) : NULL;

    ss_batch_columns(input, keys, a->keys);
    uint16_t starts[SS_BATCH_ROWS + 1];
    uint32_t groups[SS_BATCH_ROWS], started = 0, last_start = 0;
    for (uint32_t row = 0; row < input->rows; row++) {
        starts[started] = (uint16_t)row;
        started += starts_group(a, keys->count, row);
        groups[row] = a->has_open_group + started - 1;
    }
    ss_tick(a->op.query, input->rows * keys->count / 2);
    if (started) {
        last_start = starts[--started];
        if (!accumulate(a, input, 0, last_start, groups, a->has_open_group + started) ||
            !give_streamed(a, starts, started))
            return NULL;
        ss_arena_reset(&a->open_arena);
        for (size_t i = 0; i < keys->count; i++)
            a->open_key[i] = ss_value_copy(&a->open_arena, &a->keys[i][last_start]);
        a->has_open_group = true;
    }
    return accumulate(a, input, last_start, input->rows, all_in_the_first, 1) ? &a->op.out.batch : NULL;
}

/* Begins with the order that the plan promises. */
static ss_order overflow_order(const aggregate *a)
{
    ss_order order = ss_list_copy(a->op.plan->order);
    SS_EACH (key, a->op.plan->aggregate.keys)
        ss_push(&a->op.query->arena, &order, (ss_sort_key){.name = *key});
    return order;
}

/* Adds the rows of known groups to those, and the others to the overflow. */
static bool hash_or_set_aside(aggregate *a, const ss_batch *input, uint32_t *groups)
{
    uint16_t known[SS_BATCH_ROWS], unknown[SS_BATCH_ROWS];
    uint32_t known_count = 0, unknown_count = 0;
    ss_keytable_find(&a->groups, a->keys, input->rows, groups);
    for (uint32_t row = 0; row < input->rows; row++) {
        if (groups[row] == SS_NO_SUCH_KEY) {
            unknown[unknown_count++] = (uint16_t)row;
        } else {
            groups[known_count] = groups[row];
            known[known_count++] = (uint16_t)row;
        }
    }
    ss_builder *part = &a->op.out;
    ss_builder_gather(part, input, known, known_count);
    if (!accumulate(a, &part->batch, 0, known_count, groups, a->groups.count))
        return false;
    ss_builder_gather(part, input, unknown, unknown_count);
    return ss_sorter_add(a->overflow, &part->batch);
}

static bool hash(aggregate *a, const ss_batch *input)
{
    ss_query *query = a->op.query;
    uint32_t groups[SS_BATCH_ROWS];
    ss_batch_columns(input, &a->op.plan->aggregate.keys, a->keys);
    if (a->overflow)
        return hash_or_set_aside(a, input, groups);
    size_t before = query->heap.used;
    ss_keytable_add(&a->groups, a->keys, input->rows, groups);
    if (!accumulate(a, input, 0, input->rows, groups, a->groups.count))
        return false;
    a->held += query->heap.used - before;
    /* Tables grow by doubling, and the overflow needs room too. */
    if (ss_should_spill(query, 2 * a->held))
        a->overflow = ss_sorter_create(query, overflow_order(a), SS_NO_LIMIT);
    return true;
}

static const ss_batch *give_hashed(aggregate *a)
{
    const ss_names *keys = &a->op.plan->aggregate.keys;
    uint32_t first = a->given, count = SS_MIN(a->groups.count - first, (uint32_t)SS_BATCH_ROWS);
    ss_builder_reset(&a->op.out);
    for (size_t i = 0; i < keys->count; i++) {
        ss_value *column = ss_builder_column(&a->op.out, keys->items[i]);
        for (uint32_t row = 0; row < count; row++)
            column[row] = ss_keytable_key(&a->groups, first + row)[i];
    }
    a->given += count;
    return finish_batch(a, first, count);
}

static const ss_batch *next(ss_op *op)
{
    aggregate *a = (aggregate *)op;
    if (a->is_streaming)
        return stream(a);
    for (const ss_batch *input; (input = ss_op_next(op->inputs[0]));)
        hash(a, input);
    if (ss_failed(op->query))
        return NULL;
    if (a->given < a->groups.count)
        return give_hashed(a);
    ss_keytable_free(&a->groups);
    forget_groups(a);
    a->is_streaming = true;
    return a->overflow ? stream(a) : NULL;
}

static void close_aggregate(ss_op *op)
{
    aggregate *a = (aggregate *)op;
    for (size_t i = 0; i < op->plan->aggregate.metrics.count; i++)
        ss_accumulator_free(a->accumulators[i]);
    ss_sorter_free(a->overflow);
    ss_keytable_free(&a->groups);
    ss_arena_free(&a->open_arena);
}

const ss_op_class ss_aggregate_op = {
    .size = sizeof(aggregate), .open = open_aggregate, .next = next, .close = close_aggregate};
