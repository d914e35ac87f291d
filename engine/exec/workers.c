/*
 * Reads from Solr's workers, if they can be trusted with the documents. A worker skips a shard that has no
 * replica and still reports success, so the shards are checked before it starts and after it ends.
 */
#include "engine/exec/operator.h"
#include "engine/plan/parallel.h"
#include "engine/solr/ask.h"
#include "engine/solr/topology.h"

enum { ON_WORKERS, HERE };

/* Workers that end sooner than this after their first rows need no further check. */
enum { RECHECK_AFTER_NS = 100 * 1000 * 1000 };

typedef struct {
    ss_op base;
    int64_t checked_ns; /* 0 until the workers have answered */
} workers_op;

static bool check_shards(ss_op *op)
{
    ss_arena scratch = {.query = op->query};
    SS_EACH (read, op->plan->worker_job->reads) {
        ss_str name = (*read)->source->shards.items[0]->collection;
        const ss_topology *topology = ss_failed(op->query) ? NULL : ss_ask_topology(&scratch, name);
        const ss_collection *collection = topology ? ss_find_collection(topology, name) : NULL;
        if (!collection)
            ss_fail(op->query, "%.*s is no longer there", SS_FMT(name));
        else
            ss_check_readable(op->query, collection);
    }
    ss_arena_free(&scratch);
    return !ss_failed(op->query);
}

static bool has_doubts(ss_query *query, const ss_worker_read *read)
{
    if (!read->doubts.count)
        return false;
    ss_arena scratch = {.query = query};
    ss_buffer any = {.query = query};
    SS_EACH (doubt, read->doubts) {
        ss_put_text(&any, any.len ? " OR " : "");
        ss_put(&any, *doubt);
    }
    ss_params params = ss_list_copy(read->search);
    ss_params_add(&scratch, &params, "fq", ss_buffer_finish(&any, &scratch));
    ss_params_add(&scratch, &params, "rows", SS_STR("0"));
    const ss_value *answers = ss_ask_shards(&scratch, &read->source->shards, "select", &params);
    bool found = false;
    for (size_t i = 0; answers && i < read->source->shards.count; i++)
        found |= ss_get(ss_get(&answers[i], "response"), "numFound")->integer != 0;
    ss_arena_free(&scratch);
    return found;
}

/* This waits for the checks, so that workers in sibling branches all start before any of them is read. */
static bool workers_open(ss_op *op)
{
    size_t choice = ON_WORKERS;
    SS_EACH (read, op->plan->worker_job->reads)
        if (choice == ON_WORKERS && has_doubts(op->query, *read))
            choice = HERE;
    if (ss_failed(op->query) || (choice == ON_WORKERS && !check_shards(op)))
        return false;
    op->inputs[choice] = ss_op_open(op->query, op->plan->inputs.items[choice]);
    return op->inputs[choice];
}

static const ss_batch *workers_next(ss_op *op)
{
    workers_op *self = (workers_op *)op;
    if (op->inputs[HERE])
        return ss_op_next(op->inputs[HERE]);
    const ss_batch *batch = ss_op_next(op->inputs[ON_WORKERS]);
    /* By their first rows the workers have chosen their shards, and the reader may never ask for the last. */
    if (!self->checked_ns || (!batch && ss_clock_ns() - self->checked_ns > RECHECK_AFTER_NS)) {
        self->checked_ns = ss_clock_ns();
        check_shards(op);
    }
    return batch;
}

const ss_op_class ss_workers_op = {
    .size = sizeof(workers_op), .opens_inputs_itself = true, .open = workers_open, .next = workers_next};
