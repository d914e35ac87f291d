/*
 * Merges sorted inputs. Its rows borrow from the inputs' batches, so a batch ends when one of those is used
 * up. Every input has answered before the first row leaves, and so a shard that is down fails the query at
 * once.
 */
#include "engine/exec/operator.h"
#include "engine/exec/tournament.h"

typedef struct {
    const ss_batch *batch; /* NULL at the end */
    uint32_t row;
    ss_sort_keys keys;
} input;

typedef struct {
    ss_op op;
    input *inputs;
    const ss_value **columns; /* one of each input */
    ss_tournament tournament;
    uint32_t used_up; /* the input whose batch ended the last one here */
} merge;

static bool advance(merge *m, uint32_t index)
{
    input *in = &m->inputs[index];
    in->batch = ss_op_next(m->op.inputs[index]);
    in->row = 0;
    if (!in->batch) {
        ss_tournament_retire(&m->tournament, index);
    } else if (m->op.plan->order.count) {
        ss_sort_keys_encode(&in->keys, &m->op.plan->order, in->batch);
        ss_tournament_enter(&m->tournament, index, ss_sort_key_of(&in->keys, 0));
    }
    return !ss_failed(m->op.query);
}

static bool begin(merge *m)
{
    ss_query *query = m->op.query;
    uint32_t count = (uint32_t)m->op.plan->inputs.count;
    m->inputs = ss_alloc(query, count, sizeof(input));
    m->columns = ss_alloc(query, count, sizeof(void *));
    for (uint32_t i = 0; i < count; i++) {
        m->inputs[i].keys.bytes = (ss_buffer){.query = query};
        m->inputs[i].keys.starts[0] = 0;
        m->inputs[i].keys.no_key_is_null = true;
    }
    ss_tournament_init(&m->tournament, query, count);
    for (uint32_t i = 0; i < count; i++)
        if (!advance(m, i))
            return false;
    m->used_up = count - 1;
    return true;
}

/* With no order, the inputs take turns by whole batches, so that none of them waits long. */
static const ss_batch *interleave(merge *m)
{
    for (uint32_t tried = 0; tried < m->tournament.count; tried++) {
        m->used_up = (m->used_up + 1) % m->tournament.count;
        input *in = &m->inputs[m->used_up];
        if (in->batch && in->row && !advance(m, m->used_up))
            return NULL;
        if (in->batch) {
            in->row = in->batch->rows;
            return in->batch;
        }
    }
    return NULL;
}

typedef struct {
    uint32_t input, row;
} pick;

static uint32_t pick_rows(merge *m, pick *picks)
{
    for (uint32_t count = 0;;) {
        uint32_t winner = m->tournament.losers[0];
        input *in = &m->inputs[winner];
        picks[count++] = (pick){winner, in->row++};
        if (in->row == in->batch->rows) {
            m->used_up = winner;
            return count;
        }
        ss_tournament_enter(&m->tournament, winner, ss_sort_key_of(&in->keys, in->row));
        ss_tournament_replay(&m->tournament);
        if (count == SS_BATCH_ROWS)
            return count;
    }
}

static void gather_column(merge *m, const ss_name *name, const pick *picks, uint32_t count)
{
    for (uint32_t i = 0; i < m->tournament.count; i++)
        if (m->inputs[i].batch)
            m->columns[i] = ss_batch_column(m->inputs[i].batch, name);
    ss_value *column = ss_builder_column(&m->op.out, name);
    for (uint32_t row = 0; row < count; row++)
        column[row] = m->columns[picks[row].input][picks[row].row];
    ss_tick(m->op.query, m->tournament.count + count / 4);
}

static const ss_batch *gather(merge *m, const pick *picks, uint32_t count)
{
    ss_builder *out = &m->op.out;
    ss_builder_reset(out);
    for (uint32_t i = 0; i < m->tournament.count; i++) {
        const ss_batch *batch = m->inputs[i].batch;
        for (uint32_t c = 0; batch && c < batch->width; c++) {
            const ss_name *name = batch->names[c];
            bool same_place = c < out->batch.width && out->batch.names[c] == name;
            if (!same_place && !ss_batch_find(&out->batch, name))
                gather_column(m, name, picks, count);
        }
        ss_tick(m->op.query, 1 + out->batch.width);
    }
    out->batch.rows = count;
    return &out->batch;
}

static const ss_batch *next(ss_op *op)
{
    merge *m = (merge *)op;
    if (op->plan->inputs.count == 1)
        return ss_op_next(op->inputs[0]);
    bool is_first = !m->inputs;
    if (!op->plan->inputs.count || (is_first && !begin(m)))
        return NULL;
    if (!op->plan->order.count)
        return interleave(m);

    const input *last = &m->inputs[m->used_up];
    if (is_first) {
        ss_tournament_begin(&m->tournament);
    } else if (last->batch && last->row == last->batch->rows) {
        if (!advance(m, m->used_up))
            return NULL;
        ss_tournament_replay(&m->tournament);
    }
    if (ss_tournament_is_over(&m->tournament))
        return NULL;
    pick picks[SS_BATCH_ROWS];
    uint32_t count = pick_rows(m, picks);
    ss_tick(op->query, count);
    return gather(m, picks, count);
}

static void close_merge(ss_op *op)
{
    merge *m = (merge *)op;
    for (uint32_t i = 0; i < m->tournament.count; i++)
        ss_buffer_free(&m->inputs[i].keys.bytes);
    ss_free(op->query, m->inputs);
    ss_free(op->query, m->columns);
    ss_tournament_free(&m->tournament, op->query);
}

const ss_op_class ss_merge_op = {.size = sizeof(merge), .next = next, .close = close_merge};
