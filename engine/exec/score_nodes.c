/* scoreNodes(): weighs each node's count by how rare its value is in its own collection and field. */
#include "engine/core/number.h"
#include "engine/exec/edges.h"
#include "engine/solr/terms.h"

#include <math.h>

typedef struct {
    ss_op base;
    const ss_value *collections, *fields, *levels, *weights;
    ss_value *nodes, *scores, *doc_freqs, *totals;
} score_op;

static bool check_row(const score_op *self, uint32_t row)
{
    ss_query *query = self->base.query;
    const ss_plan *plan = self->base.plan;
    if (self->nodes[row].type == SS_NULL || self->collections[row].type != SS_STRING ||
        self->fields[row].type != SS_STRING)
        return ss_fail_at(query, plan->position,
                          "scoreNodes: each tuple needs node, collection and field, as nodes() gives them");
    return ss_is_number(&self->weights[row]) || self->weights[row].type == SS_NULL ||
           ss_fail_at(query, plan->position, "scoreNodes: termFreq %.*s must be a number, found %s",
                      SS_BRIEF(plan->term_freq->text), ss_value_describe(query, &self->weights[row]));
}

static bool is_root(const score_op *self, uint32_t row)
{
    return self->levels[row].type == SS_INT && self->levels[row].integer == 0;
}

/* Solr reckons in 32 bits. */
static ss_value score(double weight, int64_t doc_freq, int64_t documents)
{
    float rarity = (float)(log((double)(documents + 1) / (double)(doc_freq + 1)) + 1);
    return ss_double(ss_widen_float((float)(log((double)(float)weight) + 1) * rarity));
}

/* The rows in [first, end) have the same collection and field. */
static bool score_run(score_op *self, uint32_t first, uint32_t end)
{
    ss_query *query = self->base.query;
    const ss_plan *plan = self->base.plan;
    ss_str collection = ss_str_copy(&query->arena, ss_as_str(&self->collections[first]));
    ss_str name = ss_str_copy(&query->arena, ss_as_str(&self->fields[first]));
    const ss_source *source = ss_open_source(query, collection, plan->position);
    /* A root names the column that it came from, which need be no field. */
    if (!source || (is_root(self, first) && !ss_source_find_field(query, source, name)))
        return source;
    const ss_field *field = ss_source_field(query, source, name, plan->position);
    const ss_shard_counts *shards =
        field ? ss_count_documents(&self->base.out.arena, source, field, &self->nodes[first], end - first)
              : NULL;
    for (uint32_t row = first; shards && row < end; row++) {
        int64_t documents = 0, doc_freq = 0;
        for (size_t s = 0; s < source->shards.count; s++) {
            documents += shards[s].documents;
            doc_freq += shards[s].counts[row - first];
        }
        self->totals[row] = ss_int(documents);
        self->doc_freqs[row] = ss_int(doc_freq);
        if (ss_is_number(&self->weights[row]) && ss_as_double(&self->weights[row]) > 0)
            self->scores[row] = score(ss_as_double(&self->weights[row]), doc_freq, documents);
    }
    return shards;
}

static const ss_batch *score_next(ss_op *op)
{
    score_op *self = (score_op *)op;
    ss_query *query = op->query;
    const ss_batch *batch = ss_op_next(op->inputs[0]);
    if (!batch)
        return NULL;
    ss_builder_view(&op->out, batch);
    self->collections = ss_batch_column(batch, ss_intern_text(query, "collection"));
    self->fields = ss_batch_column(batch, ss_intern_text(query, "field"));
    self->levels = ss_batch_column(batch, ss_intern_text(query, "level"));
    self->weights = ss_batch_column(batch, op->plan->term_freq);
    self->nodes = ss_builder_column(&op->out, ss_intern_text(query, "node"));
    self->scores = ss_builder_column(&op->out, ss_intern_text(query, "nodeScore"));
    self->doc_freqs = ss_builder_column(&op->out, ss_intern_text(query, "docFreq"));
    self->totals = ss_builder_column(&op->out, ss_intern_text(query, "numDocs"));
    for (uint32_t row = 0; row < batch->rows; row++) {
        if (!check_row(self, row))
            return NULL;
        self->nodes[row] = ss_node_name(&op->out.arena, &self->nodes[row]);
    }
    if (!ss_batch_find(batch, op->plan->term_freq) && !is_root(self, 0))
        return ss_fail_at(query, op->plan->position,
                          "scoreNodes: the nodes have no %.*s; name their metric in termFreq",
                          SS_BRIEF(op->plan->term_freq->text));
    for (uint32_t first = 0, end = 1; first < batch->rows; end++) {
        if (end < batch->rows && ss_value_equal(&self->collections[first], &self->collections[end]) &&
            ss_value_equal(&self->fields[first], &self->fields[end]))
            continue;
        if (!score_run(self, first, end))
            return NULL;
        first = end;
    }
    return &op->out.batch;
}

const ss_op_class ss_score_nodes_op = {.size = sizeof(score_op), .next = score_next};
