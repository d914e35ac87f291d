/*
 * Holds the right side in memory and streams the left side past it. If the right side does not fit, both are
 * sorted on disk by the hash of their keys and joined a range of hashes at a time, and the result is sorted
 * back into the left side's order.
 */
#include "engine/exec/join_table.h"
#include "engine/exec/operator.h"
#include "engine/exec/sorter.h"
#include "engine/exec/spill.h"

enum { LEFT, RIGHT };

/* Solr drops an export that nobody reads for two minutes. */
#define LONGEST_WAIT_NS (30LL * 1000 * 1000 * 1000)

/* One side, sorted by hash. */
typedef struct {
    ss_sorter *sorter;
    const ss_batch *batch;
    uint32_t row;
} hashed_side;

typedef struct {
    ss_op op;
    ss_join_table table;
    size_t held;
    bool is_built;

    hashed_side sides[2];
    ss_sorter *result;
    ss_join_keys keys;
    const ss_name *hash, *place;
    uint64_t seed;
    int64_t placed;
} hash_join;

static bool open_join(ss_op *op)
{
    hash_join *j = (hash_join *)op;
    ss_join_table_init(&j->table, op->query, &op->plan->join);
    ss_join_keys_init(&j->keys, op->query, &op->plan->join);
    return true;
}

/* False once the table is as large as it should get. */
static bool add_to_table(hash_join *j, const ss_batch *batch)
{
    size_t before = j->op.query->heap.used;
    ss_join_table_add(&j->table, batch);
    j->held += j->op.query->heap.used - before;
    /* Tables grow by doubling, and three sorters may need room too. */
    return !ss_should_spill(j->op.query, 2 * j->held);
}

static void clear_table(hash_join *j)
{
    ss_join_table_clear(&j->table);
    j->held = 0;
}

static ss_sorter *sorter_by(ss_query *query, const ss_name *name)
{
    ss_order order = {0};
    ss_push(&query->arena, &order, (ss_sort_key){.name = name, .nulls = SS_NULLS_GREATEST});
    return ss_sorter_create(query, order, SS_NO_LIMIT);
}

static void set_aside(hash_join *j, int side, const ss_batch *batch)
{
    const ss_join *join = &j->op.plan->join;
    ss_builder *out = &j->op.out;
    ss_join_keys_read(&j->keys, join, side == LEFT ? &join->left_keys : &join->right_keys, batch);
    ss_builder_view(out, batch);
    ss_value *hashes = ss_builder_column(out, j->hash);
    ss_value *places = side == LEFT ? ss_builder_column(out, j->place) : NULL;
    for (uint32_t row = 0; row < batch->rows; row++) {
        uint64_t hash = j->seed;
        bool lacks_key = false;
        for (size_t i = 0; i < join->left_keys.count; i++) {
            hash = ss_value_hash(&j->keys.columns[i][row], hash);
            lacks_key |= j->keys.columns[i][row].type == SS_NULL;
        }
        /* Rows that can match nothing need not meet. */
        hashes[row] = ss_int((int64_t)((lacks_key ? ss_random(j->op.query) : hash) >> 32));
        if (places)
            places[row] = ss_int(j->placed++);
        ss_tick(j->op.query, 1 + join->left_keys.count);
    }
    ss_sorter_add(j->sides[side].sorter, &out->batch);
}

static void begin_spilling(hash_join *j)
{
    ss_query *query = j->op.query;
    j->hash = ss_hidden_name(query, SS_STR("hash"));
    j->place = ss_hidden_name(query, SS_STR("place"));
    j->seed = ss_random(query);
    j->sides[LEFT].sorter = sorter_by(query, j->hash);
    j->sides[RIGHT].sorter = sorter_by(query, j->hash);
    j->result = sorter_by(query, j->place);
    for (const ss_batch *batch; !ss_failed(query) && (batch = ss_join_table_unmatched(&j->table));)
        set_aside(j, RIGHT, batch);
    clear_table(j);
}

/* The side's next rows with a hash up to `most`; NULL if there are none. */
static const ss_batch *rows_up_to(hash_join *j, hashed_side *side, int64_t most)
{
    if (!side->batch || side->row == side->batch->rows) {
        side->row = 0;
        if (ss_failed(j->op.query) || !(side->batch = ss_sorter_next(side->sorter)))
            return NULL;
    }
    const ss_value *hashes = ss_batch_column(side->batch, j->hash);
    uint32_t from = side->row;
    while (side->row < side->batch->rows && hashes[side->row].integer <= most)
        side->row++;
    ss_builder_slice(&j->op.out, side->batch, from, side->row);
    return side->row > from ? &j->op.out.batch : NULL;
}

/* Joins as wide a range of hashes as fits. False after the last. */
static bool join_next_range(hash_join *j)
{
    int64_t most = INT64_MAX;
    const ss_batch *batch;
    while ((batch = rows_up_to(j, &j->sides[RIGHT], most)))
        if (!add_to_table(j, batch))
            most = ss_batch_column(batch, j->hash)[batch->rows - 1].integer;
    while ((batch = rows_up_to(j, &j->sides[LEFT], most))) {
        ss_join_table_probe(&j->table, batch);
        while (!ss_failed(j->op.query) && (batch = ss_join_table_next(&j->table)))
            ss_sorter_add(j->result, batch);
    }
    while (j->op.plan->join.type == SS_JOIN_FULL && (batch = ss_join_table_unmatched(&j->table)))
        ss_sorter_add(j->result, batch);
    clear_table(j);
    return most != INT64_MAX && !ss_failed(j->op.query);
}

static void free_sides(hash_join *j)
{
    for (int side = LEFT; side <= RIGHT; side++) {
        ss_sorter_free(j->sides[side].sorter);
        j->sides[side].sorter = NULL;
    }
}

static void join_on_disk(hash_join *j)
{
    ss_sorter_set_aside(j->sides[RIGHT].sorter);
    for (const ss_batch *batch; (batch = ss_op_next(j->op.inputs[LEFT]));)
        set_aside(j, LEFT, batch);
    ss_sorter_set_aside(j->sides[LEFT].sorter);
    while (join_next_range(j))
        ;
    free_sides(j);
}

static void build(hash_join *j)
{
    ss_op *op = &j->op;
    int64_t began = ss_clock_ns();
    for (const ss_batch *batch; (batch = ss_op_next(op->inputs[RIGHT]));) {
        if (j->result)
            set_aside(j, RIGHT, batch);
        else if (!add_to_table(j, batch))
            begin_spilling(j);
    }
    if (ss_clock_ns() - began > LONGEST_WAIT_NS) {
        ss_op_close(op->inputs[LEFT]);
        op->inputs[LEFT] = ss_op_open(op->query, op->plan->inputs.items[LEFT]);
    }
    if (j->result && !ss_failed(op->query))
        join_on_disk(j);
    j->is_built = true;
}

static const ss_batch *next(ss_op *op)
{
    hash_join *j = (hash_join *)op;
    if (!j->is_built)
        build(j);
    if (ss_failed(op->query))
        return NULL;
    if (j->result)
        return ss_sorter_next(j->result);
    const ss_batch *batch = ss_join_table_next(&j->table);
    if (batch)
        return batch;
    if (!(batch = ss_op_next(op->inputs[LEFT])))
        return op->plan->join.type == SS_JOIN_FULL ? ss_join_table_unmatched(&j->table) : NULL;
    ss_join_table_probe(&j->table, batch);
    return ss_join_table_next(&j->table);
}

static void close_join(ss_op *op)
{
    hash_join *j = (hash_join *)op;
    free_sides(j);
    ss_sorter_free(j->result);
    ss_builder_free(&j->keys.converted);
    ss_join_table_free(&j->table);
}

const ss_op_class ss_hash_join_op = {
    .size = sizeof(hash_join), .open = open_join, .next = next, .close = close_join};
