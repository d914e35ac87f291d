/* The leaves of a plan: one shard's documents, or its facet buckets. */
#include "engine/exec/operator.h"

typedef struct {
    ss_op op;
    ss_document_reader *documents;
    ss_bucket_reader *buckets;
} shard;

static bool open_shard(ss_op *op)
{
    shard *s = (shard *)op;
    if (op->plan->kind == SS_PLAN_DOCUMENTS)
        s->documents = ss_documents_open(op->query, &op->plan->documents);
    else
        s->buckets = ss_buckets_open(op->query, &op->plan->buckets);
    return !ss_failed(op->query);
}

static const ss_batch *next(ss_op *op)
{
    shard *s = (shard *)op;
    bool read =
        s->documents ? ss_documents_read(s->documents, &op->out) : ss_buckets_read(s->buckets, &op->out);
    return read && op->out.batch.rows ? &op->out.batch : NULL;
}

static void close_shard(ss_op *op)
{
    ss_documents_close(((shard *)op)->documents);
    ss_buckets_close(((shard *)op)->buckets);
}

const ss_op_class ss_shard_op = {
    .size = sizeof(shard), .open = open_shard, .next = next, .close = close_shard};
