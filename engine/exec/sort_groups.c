/*
 * Sorts each run of rows that agree in some keys, and keeps its first few. Once a run has that many, they
 * are a heap with the worst on top, so a row that would not be kept is never copied.
 */
#include "engine/core/sort.h"
#include "engine/exec/neighbours.h"
#include "engine/exec/operator.h"
#include "engine/exec/rowstore.h"
#include "engine/plan/sorted.h"

typedef struct {
    const ss_packed_row *row;
    ss_value *keys;
    int64_t arrival;
    const ss_order *by; /* qsort() passes no context */
} candidate;

typedef struct {
    ss_op base;
    const ss_group_sort *sort;
    ss_neighbours neighbours;
    ss_rowstore store;
    size_t size_when_compacted;
    const ss_value **columns;
    ss_value *probe;
    int64_t arrivals;

    candidate *heap;
    size_t heap_count, heap_capacity;

    /* The rows of finished runs. With `members`, a NULL follows each run. */
    const ss_packed_row **ready;
    size_t ready_count, ready_capacity, sent;
    ss_builder unpacked;
} groups_op;

static bool groups_open(ss_op *op)
{
    groups_op *groups = (groups_op *)op;
    groups->sort = op->plan->group_sort;
    groups->columns = ss_new_array(&op->query->arena, const ss_value *, groups->sort->by.count);
    groups->probe = ss_new_array(&op->query->arena, ss_value, groups->sort->by.count);
    ss_neighbours_init(&groups->neighbours, op->query, &groups->sort->keys);
    ss_rowstore_init(&groups->store, op->query);
    ss_builder_init(&groups->unpacked, op->query);
    return true;
}

static int worst_first(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    for (size_t i = 0; i < a->by->count; i++) {
        int order = ss_compare_in_stream(&a->by->items[i], &b->keys[i], &a->keys[i]);
        if (order)
            return order;
    }
    return (b->arrival > a->arrival) - (b->arrival < a->arrival);
}

static bool is_worse(const groups_op *groups, const candidate *a, const candidate *b)
{
    ss_tick(groups->base.query, a->by->count);
    return worst_first(a, b) < 0;
}

static void sort_run(groups_op *groups)
{
    ss_sort_items(groups->base.query, groups->heap, groups->heap_count, sizeof(candidate), worst_first);
}

static void replace_top(groups_op *groups, candidate entry)
{
    candidate *heap = groups->heap;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < groups->heap_count; at = child) {
        child += child + 1 < groups->heap_count && is_worse(groups, &heap[child + 1], &heap[child]);
        if (!is_worse(groups, &heap[child], &entry))
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static void insert(groups_op *groups, candidate entry)
{
    if (groups->heap_count == groups->heap_capacity) {
        groups->heap_capacity = 2 * groups->heap_capacity + 16;
        groups->heap = ss_realloc(groups->base.query, groups->heap, groups->heap_capacity, sizeof entry);
    }
    groups->heap[groups->heap_count++] = entry;
    if ((int64_t)groups->heap_count == groups->sort->count)
        sort_run(groups);
}

static ss_value *copy_keys(const groups_op *groups, ss_arena *arena, const ss_value *keys)
{
    ss_value *copy = ss_new_array(arena, ss_value, groups->sort->by.count);
    for (size_t i = 0; i < groups->sort->by.count; i++)
        copy[i] = ss_value_copy(arena, &keys[i]);
    return copy;
}

static void offer(groups_op *groups, uint32_t row)
{
    for (size_t i = 0; i < groups->sort->by.count; i++)
        groups->probe[i] = groups->columns[i][row];
    candidate entry = {NULL, groups->probe, groups->arrivals++, &groups->sort->by};
    bool full = (int64_t)groups->heap_count == groups->sort->count;
    if (full && is_worse(groups, &entry, &groups->heap[0]))
        return;
    entry.row = ss_rowstore_add(&groups->store, row, (ss_str){0});
    entry.keys = copy_keys(groups, &groups->store.arena, entry.keys);
    if (full)
        replace_top(groups, entry);
    else
        insert(groups, entry);
}

static void end_run(groups_op *groups)
{
    if (!groups->heap_count)
        return;
    size_t first = groups->ready_count;
    groups->ready_count += groups->heap_count + (groups->sort->members != NULL);
    if (groups->ready_count > groups->ready_capacity) {
        groups->ready_capacity = 2 * groups->ready_count;
        groups->ready = ss_realloc(groups->base.query, groups->ready, groups->ready_capacity, sizeof(void *));
    }
    groups->ready[groups->ready_count - 1] = NULL;
    sort_run(groups);
    while (groups->heap_count)
        groups->ready[first++] = groups->heap[--groups->heap_count].row;
}

/* Drops the rows that have been sent or beaten, once they outweigh the rest. */
static void compact(groups_op *groups)
{
    if (groups->store.arena.size < 2 * groups->size_when_compacted + SS_BATCH_BYTES)
        return;
    ss_arena kept = {.query = groups->base.query};
    for (size_t i = 0; i < groups->heap_count; i++) {
        candidate *entry = &groups->heap[i];
        entry->row = ss_packed_row_move(entry->row, &kept);
        entry->keys = copy_keys(groups, &kept, entry->keys);
        ss_tick(groups->base.query, 4);
    }
    ss_arena_free(&groups->store.arena);
    groups->store.arena = kept;
    groups->size_when_compacted = kept.size;
}

/* False at the end of the input. */
static bool read_batch(groups_op *groups)
{
    groups->ready_count = groups->sent = 0;
    compact(groups);
    const ss_batch *batch = ss_op_next(groups->base.inputs[0]);
    if (!batch) {
        end_run(groups);
        return false;
    }
    ss_neighbours_compare(&groups->neighbours, batch);
    ss_neighbours_leave(&groups->neighbours, batch);
    ss_rowstore_begin(&groups->store, batch);
    for (size_t i = 0; i < groups->sort->by.count; i++)
        groups->columns[i] = ss_batch_column(batch, groups->sort->by.items[i].name);
    for (uint32_t row = 0; row < batch->rows; row++) {
        if (groups->neighbours.steps[row])
            end_run(groups);
        offer(groups, row);
    }
    return true;
}

/* Sends the next ready rows before `end` to `out`, as many as fit. */
static void unpack(groups_op *groups, size_t end, ss_builder *out)
{
    ss_builder_reset(out);
    out->batch.rows = (uint32_t)SS_MIN(end - groups->sent, SS_BATCH_ROWS);
    ss_rowstore_unpack(&groups->store, groups->ready + groups->sent, out->batch.rows, out);
    groups->sent += out->batch.rows;
}

/* The next run, as an array of tuples. */
static ss_value take_members(groups_op *groups)
{
    ss_arena *arena = &groups->base.out.arena;
    size_t end = groups->sent, count = 0;
    while (groups->ready[end])
        end++;
    ss_value *members = ss_new_array(arena, ss_value, end - groups->sent);
    while (groups->sent < end) {
        unpack(groups, end, &groups->unpacked);
        for (uint32_t row = 0; row < groups->unpacked.batch.rows; row++)
            members[count++] = ss_batch_tuple(&groups->unpacked.batch, row, arena);
    }
    groups->sent++;
    return ss_array(members, count);
}

static void send_runs(groups_op *groups)
{
    ss_builder *out = &groups->base.out;
    const ss_packed_row *heads[SS_BATCH_ROWS];
    ss_builder_reset(out);
    ss_value *members = ss_new_array(&out->arena, ss_value, SS_BATCH_ROWS);
    for (; groups->sent < groups->ready_count && !ss_builder_is_full(out); out->batch.rows++) {
        heads[out->batch.rows] = groups->ready[groups->sent];
        members[out->batch.rows] = take_members(groups);
    }
    ss_rowstore_unpack(&groups->store, heads, out->batch.rows, out);
    ss_builder_borrow(out, groups->sort->members, members);
}

static const ss_batch *groups_next(ss_op *op)
{
    groups_op *groups = (groups_op *)op;
    while (groups->sent == groups->ready_count)
        if (!read_batch(groups) && !groups->ready_count)
            return NULL;
    if (groups->sort->members)
        send_runs(groups);
    else
        unpack(groups, groups->ready_count, &op->out);
    return &op->out.batch;
}

static void groups_close(ss_op *op)
{
    groups_op *groups = (groups_op *)op;
    ss_neighbours_free(&groups->neighbours);
    ss_rowstore_free(&groups->store);
    ss_builder_free(&groups->unpacked);
    ss_free(op->query, groups->heap);
    ss_free(op->query, groups->ready);
}

const ss_op_class ss_sort_groups_op = {
    .size = sizeof(groups_op), .open = groups_open, .next = groups_next, .close = groups_close};
