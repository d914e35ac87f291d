/*
 * Joins two streams that are sorted by their keys. The right side moves up to each left row; the run of
 * right rows with that key is copied, and is paired with every left row that has the key too.
 */
#include "engine/core/date.h"
#include "engine/exec/neighbours.h"
#include "engine/exec/operator.h"
#include "engine/exec/rowstore.h"
#include "engine/plan/sorted.h"

enum { NO_ROW = UINT16_MAX };

typedef struct {
    ss_op *input;
    const ss_names *names;
    const ss_batch *batch; /* NULL before the first and after the last */
    const ss_value **keys;
    uint32_t row;
} side;

typedef struct {
    ss_op base;
    const ss_order *order;
    side left, right;

    ss_rowstore store; /* the right rows of the batch being made, and of the run */
    const ss_packed_row **run;
    size_t run_count, run_capacity;
    size_t paired;      /* how many of the run the current left row has had */
    ss_value **run_key; /* as columns of one row */

    uint32_t count;
    uint16_t left_rows[SS_BATCH_ROWS];
    const ss_packed_row *right_rows[SS_BATCH_ROWS];
} join_op;

static bool join_open(ss_op *op)
{
    join_op *join = (join_op *)op;
    ss_arena *arena = &op->query->arena;
    join->order = &op->plan->join.sorted_by;
    size_t width = join->order->count;
    join->left = (side){op->inputs[0], &op->plan->join.left_keys, NULL, NULL, 0};
    join->right = (side){op->inputs[1], &op->plan->join.right_keys, NULL, NULL, 0};
    join->left.keys = ss_new_array(arena, const ss_value *, width);
    join->right.keys = ss_new_array(arena, const ss_value *, width);
    join->run_key = ss_new_array(arena, ss_value *, width);
    for (size_t i = 0; i < width; i++)
        join->run_key[i] = ss_new(arena, ss_value);
    ss_rowstore_init(&join->store, op->query);
    return true;
}

static bool has_row(const side *from)
{
    return from->batch && from->row < from->batch->rows;
}

static bool refill(side *from)
{
    from->row = 0;
    from->batch = ss_op_next(from->input);
    if (from->batch)
        ss_batch_columns(from->batch, from->names, from->keys);
    return from->batch != NULL;
}

static bool right_has_row(join_op *join)
{
    if (has_row(&join->right))
        return true;
    if (!refill(&join->right))
        return false;
    ss_rowstore_begin(&join->store, join->right.batch);
    return true;
}

static bool lacks_key(const side *from)
{
    for (size_t i = 0; i < from->names->count; i++)
        if (from->keys[i][from->row].type == SS_NULL)
            return true;
    return false;
}

/* timeseries() and literals give dates as text. Those in whole seconds sort as the dates do. */
static ss_value as_date_beside(const ss_value *value, const ss_value *other)
{
    int64_t milliseconds;
    bool is_date = value->type == SS_STRING && other->type == SS_DATE &&
                   value->len == strlen("2024-01-05T07:00:00Z") && value->text[value->len - 1] == 'Z' &&
                   ss_parse_date(ss_as_str(value), &milliseconds);
    return is_date ? ss_date(milliseconds) : *value;
}

/* Text and numbers sort differently, so a merge would miss the matches that hashJoin finds between them. */
static int compare_across_types(join_op *join, const ss_sort_key *key, const ss_value *a, const ss_value *b)
{
    ss_query *query = join->base.query;
    ss_value left = as_date_beside(a, b), right = as_date_beside(b, a);
    bool comparable = left.type == right.type || a->type == SS_NULL || b->type == SS_NULL ||
                      (a->flags | b->flags) & SS_NO_KEY || (ss_is_number(a) && ss_is_number(b));
    if (!comparable && !ss_failed(query))
        ss_fail_at(query, join->base.plan->position,
                   "cannot match %s with %s in %.*s, since they sort differently; use hashJoin",
                   ss_value_describe(query, a), ss_value_describe(query, b), SS_BRIEF(key->name->text));
    return ss_compare_in_stream(key, &left, &right);
}

static inline int compare(join_op *join, const side *from, const ss_value *const *keys, uint32_t row)
{
    for (size_t i = 0; i < join->order->count; i++) {
        const ss_sort_key *key = &join->order->items[i];
        const ss_value *a = &from->keys[i][from->row], *b = &keys[i][row];
        int order =
            a->type == b->type ? ss_compare_in_stream(key, a, b) : compare_across_types(join, key, a, b);
        if (order)
            return order;
    }
    return 0;
}

static bool belongs_to_run(join_op *join, const side *from)
{
    return join->run_count && !compare(join, from, (const ss_value *const *)join->run_key, 0) &&
           !lacks_key(from);
}

static void emit(join_op *join, uint32_t left_row, const ss_packed_row *right_row)
{
    join->left_rows[join->count] = (uint16_t)left_row;
    join->right_rows[join->count++] = right_row;
}

/* Ends the run. False if the batch must first go out, so that the store can be cleared. */
static bool make_room(join_op *join)
{
    join->run_count = 0;
    if (join->count)
        return join->store.arena.size < SS_BATCH_BYTES;
    ss_rowstore_clear(&join->store);
    ss_rowstore_begin(&join->store, join->right.batch);
    return true;
}

static void load_run(join_op *join)
{
    ss_query *query = join->base.query;
    side *right = &join->right;
    for (size_t i = 0; i < join->order->count; i++)
        *join->run_key[i] = ss_value_copy(&join->store.arena, &right->keys[i][right->row]);
    do {
        if (join->run_count == join->run_capacity) {
            join->run_capacity = 2 * join->run_capacity + 16;
            join->run = ss_realloc(query, join->run, join->run_capacity, sizeof(void *));
        }
        join->run[join->run_count++] = ss_rowstore_add(&join->store, right->row++, (ss_str){0});
    } while (right_has_row(join) && belongs_to_run(join, right));
}

static void pair_with_run(join_op *join)
{
    while (join->paired < join->run_count && join->count < SS_BATCH_ROWS)
        emit(join, join->left.row, join->run[join->paired++]);
    if (join->paired == join->run_count) {
        join->paired = 0;
        join->left.row++;
    }
}

/* Moves past a right row that has no match. */
static bool pass_right(join_op *join)
{
    if (join->base.plan->join.type == SS_JOIN_FULL) {
        if (!make_room(join))
            return false;
        emit(join, NO_ROW, ss_rowstore_add(&join->store, join->right.row, (ss_str){0}));
    }
    join->right.row++;
    return true;
}

/* Does the next thing for the current left row. False if the batch must first go out. */
static bool step(join_op *join)
{
    ss_join_type type = join->base.plan->join.type;
    side *left = &join->left, *right = &join->right;
    bool lacks = lacks_key(left);
    if (belongs_to_run(join, left)) {
        pair_with_run(join);
        return true;
    }
    /* A row without its key can stand among those with one, so it does not end the run. */
    if (!lacks)
        join->run_count = 0;
    bool looks = (!lacks || type == SS_JOIN_FULL) && right_has_row(join);
    int order = looks ? compare(join, left, right->keys, right->row) : -1;
    if (order > 0 || (order == 0 && !lacks && lacks_key(right)))
        return pass_right(join);
    bool matched = order == 0 && !lacks;
    if (matched && type != SS_JOIN_SEMI && type != SS_JOIN_ANTI) {
        if (!make_room(join))
            return false;
        load_run(join);
        return true;
    }
    if (matched ? type == SS_JOIN_SEMI : type != SS_JOIN_INNER && type != SS_JOIN_SEMI)
        emit(join, left->row, NULL);
    left->row++;
    return true;
}

static const ss_batch *build(join_op *join)
{
    ss_builder *out = &join->base.out;
    uint16_t *rows = join->left_rows;
    uint16_t strays[SS_BATCH_ROWS];
    uint32_t stray_count = 0;
    for (uint32_t i = 0; i < join->count; i++)
        if (rows[i] == NO_ROW) {
            strays[stray_count++] = (uint16_t)i;
            rows[i] = 0;
        }
    ss_builder_gather(out, join->left.batch ? join->left.batch : &ss_unit_batch, rows, join->count);
    for (uint32_t i = 0; stray_count && i < out->batch.width; i++) {
        ss_value *column = ss_builder_column(out, out->batch.names[i]);
        for (uint32_t stray = 0; stray < stray_count; stray++)
            column[strays[stray]] = SS_NULL_VALUE;
    }
    ss_rowstore_unpack(&join->store, join->right_rows, join->count, out);
    return &out->batch;
}

/* A row that is out of order could have been a match, so a side whose order is in doubt is read to its end.
 */
static const ss_batch *finish(join_op *join)
{
    for (size_t i = 0; i < 2; i++)
        if (ss_plan_order_is_unproved(join->base.query, join->base.plan->inputs.items[i]))
            while (ss_op_next(join->base.inputs[i]))
                ;
    return NULL;
}

static const ss_batch *join_next(ss_op *op)
{
    join_op *join = (join_op *)op;
    ss_join_type type = op->plan->join.type;
    join->count = 0;
    if (!has_row(&join->left) && !refill(&join->left)) {
        while (type == SS_JOIN_FULL && join->count < SS_BATCH_ROWS && right_has_row(join) && pass_right(join))
            ;
        return join->count ? build(join) : finish(join);
    }
    bool needs_match = type == SS_JOIN_INNER || type == SS_JOIN_SEMI;
    if (needs_match && !join->run_count && !right_has_row(join))
        return finish(join);
    while (has_row(&join->left) && join->count < SS_BATCH_ROWS && !ss_failed(op->query) && step(join))
        ss_tick(op->query, join->order->count);
    return build(join);
}

static void join_close(ss_op *op)
{
    join_op *join = (join_op *)op;
    ss_rowstore_free(&join->store);
    ss_free(op->query, join->run);
}

const ss_op_class ss_merge_join_op = {
    .size = sizeof(join_op), .open = join_open, .next = join_next, .close = join_close};
