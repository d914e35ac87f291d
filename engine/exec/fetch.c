/*
 * Works in rounds: holds some thousand rows, asks the shards for the keys that are new among them, and sends
 * the rows on with their documents. Documents are remembered for later rounds, as far as memory allows.
 */
#include "engine/plan/fetch.h"
#include "engine/core/keytable.h"
#include "engine/exec/operator.h"
#include "engine/exec/rowstore.h"
#include "engine/solr/query/literal.h"

enum { ROUND_ROWS = 32 * 1024, MAX_PHRASES = 100, MEMORY_SHARE = 16 };

typedef struct {
    const ss_packed_row *row;
    uint32_t key;
} held_row;

typedef struct {
    ss_op base;
    const ss_lookup *fetch;
    const ss_name *found_key;
    ss_arena scratch;
    ss_key_filter filter;
    const ss_plan *documents_plan; /* serves every lookup, with another filter */
    ss_op *lookup;

    ss_rowstore rows;
    held_row *held;
    size_t held_count, held_capacity, sent;

    ss_keytable keys;
    ss_rowstore documents;
    const ss_packed_row **found; /* by key */
} fetch_op;

static bool fetch_open(ss_op *op)
{
    fetch_op *self = (fetch_op *)op;
    self->fetch = op->plan->lookup;
    self->found_key = ss_hidden_name(op->query, self->fetch->field->name);
    self->scratch.query = op->query;
    ss_rowstore_init(&self->rows, op->query);
    ss_rowstore_init(&self->documents, op->query);
    ss_keytable_init(&self->keys, op->query, 1);
    return true;
}

static size_t memory_share(const fetch_op *self)
{
    return self->base.query->policy->max_memory / MEMORY_SHARE;
}

static void hold(fetch_op *self, const ss_batch *batch)
{
    if (self->held_count + batch->rows > self->held_capacity) {
        self->held_capacity = 2 * self->held_capacity + batch->rows;
        self->held = ss_realloc(self->base.query, self->held, self->held_capacity, sizeof(held_row));
    }
    const ss_value *keys = ss_batch_column(batch, self->fetch->key);
    ss_rowstore_begin(&self->rows, batch);
    ss_arena_reset(&self->scratch);
    for (uint32_t row = 0; row < batch->rows; row++) {
        ss_value key;
        bool can_match = !(keys[row].flags & SS_NO_KEY) &&
                         ss_field_value(&self->scratch, self->fetch->field, &keys[row], &key);
        self->held[self->held_count++] =
            (held_row){ss_rowstore_add(&self->rows, row, (ss_str){0}),
                       can_match ? ss_keytable_add_one(&self->keys, &key) : SS_NO_SUCH_KEY};
    }
}

static void keep_documents(fetch_op *self, const ss_batch *batch)
{
    const ss_value *keys = ss_batch_column(batch, self->found_key);
    ss_rowstore_begin(&self->documents, batch);
    for (uint32_t row = 0; row < batch->rows; row++) {
        const ss_packed_row *document = NULL;
        bool several = ss_is_list(&keys[row]);
        for (uint32_t i = 0; i < (several ? keys[row].len : 1); i++) {
            ss_value key = several ? ss_item(&keys[row], i) : keys[row];
            uint32_t id = ss_keytable_find_one(&self->keys, &key);
            if (id == SS_NO_SUCH_KEY || self->found[id])
                continue;
            if (!document)
                document = ss_rowstore_add(&self->documents, row, (ss_str){0});
            self->found[id] = document;
        }
    }
}

/* A text field has indexed the words of a key, so it is searched as a phrase; what it stores then decides. */
static ss_str filter_for(fetch_op *self, const ss_value *keys, size_t count)
{
    const ss_field *field = self->fetch->field;
    if (field->type != SS_FIELD_TEXT)
        return ss_keys_filter(&self->scratch, field, keys, count);
    ss_buffer phrases = {.query = self->base.query};
    for (size_t i = 0; i < count; i++) {
        ss_put_text(&phrases, i ? " OR " : "{!cache=false}");
        ss_put_term(&phrases, field, &keys[i]);
    }
    return ss_buffer_finish(&phrases, &self->scratch);
}

/* Finds the documents of the keys from `first` on. */
static void look_up(fetch_op *self, uint32_t first)
{
    ss_query *query = self->base.query;
    const ss_field *field = self->fetch->field;
    size_t most = field->type == SS_FIELD_TEXT ? MAX_PHRASES : ss_max_filter_keys(field);
    self->found = ss_realloc(query, self->found, self->keys.count + 1, sizeof(void *));
    for (uint32_t id = first; id < self->keys.count; id++)
        self->found[id] = NULL;
    for (size_t id = first; id < self->keys.count && !ss_failed(query); id += most) {
        ss_arena_reset(&self->scratch);
        self->filter.query =
            filter_for(self, ss_keytable_key(&self->keys, (uint32_t)id), SS_MIN(most, self->keys.count - id));
        if (!self->filter.query.len)
            continue;
        if (!self->documents_plan)
            self->documents_plan =
                ss_plan_finish(query, ss_plan_lookup(query, self->fetch, &self->filter, self->found_key));
        ss_op_free(self->lookup);
        self->lookup = ss_op_open(query, self->documents_plan);
        for (const ss_batch *batch; self->lookup && (batch = ss_op_next(self->lookup));)
            keep_documents(self, batch);
    }
}

static void run_round(fetch_op *self)
{
    size_t remembered =
        self->documents.arena.size + self->keys.arena.size + self->keys.capacity * 3 * sizeof(ss_value);
    if (remembered > 2 * memory_share(self)) {
        ss_rowstore_clear(&self->documents);
        ss_keytable_free(&self->keys);
    }
    uint32_t known = self->keys.count;
    size_t enough = (size_t)SS_MAX(self->fetch->least_rows, ROUND_ROWS);
    ss_rowstore_clear(&self->rows);
    self->held_count = self->sent = 0;
    for (const ss_batch *batch; (batch = ss_op_next(self->base.inputs[0]));) {
        hold(self, batch);
        if (self->held_count >= enough || self->rows.arena.size > memory_share(self))
            break;
    }
    look_up(self, known);
}

/* Apart from fetch_next, so that its arrays are not on the stack while the input runs. */
__attribute__((noinline)) static const ss_batch *send_rows(fetch_op *self)
{
    ss_op *op = &self->base;
    uint32_t count = (uint32_t)SS_MIN(self->held_count - self->sent, SS_BATCH_ROWS);
    if (!count || ss_failed(op->query))
        return NULL;
    const ss_packed_row *rows[SS_BATCH_ROWS], *documents[SS_BATCH_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        const held_row *held = &self->held[self->sent++];
        rows[i] = held->row;
        documents[i] = held->key == SS_NO_SUCH_KEY ? NULL : self->found[held->key];
    }
    ss_builder_reset(&op->out);
    op->out.batch.rows = count;
    ss_rowstore_unpack(&self->rows, rows, count, &op->out);
    ss_rowstore_unpack(&self->documents, documents, count, &op->out);
    return &op->out.batch;
}

static const ss_batch *fetch_next(ss_op *op)
{
    fetch_op *self = (fetch_op *)op;
    if (self->sent == self->held_count)
        run_round(self);
    return send_rows(self);
}

static void fetch_close(ss_op *op)
{
    fetch_op *self = (fetch_op *)op;
    ss_op_close(self->lookup);
    ss_arena_free(&self->scratch);
    ss_rowstore_free(&self->rows);
    ss_rowstore_free(&self->documents);
    ss_keytable_free(&self->keys);
    ss_free(op->query, self->held);
    ss_free(op->query, self->found);
}

const ss_op_class ss_fetch_op = {
    .size = sizeof(fetch_op), .open = fetch_open, .next = fetch_next, .close = fetch_close};
