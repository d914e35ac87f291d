/*
 * Shares a plan out among workers, by the partition keys of its scans. What Solr computes correctly runs on
 * a worker collection, if there is one, and the rest runs here.
 */
#pragma once

#include "engine/plan/plan.h"

enum { SS_MAX_WORKERS = 256 };

typedef struct {
    const ss_source *collection; /* NULL to run everything here */
    int64_t count;
} ss_workers;

/* Documents that workers read. */
typedef struct {
    const ss_source *source;
    ss_params search;
    ss_strs doubts; /* queries for documents that Solr's streams would get wrong */
} ss_worker_read;

typedef SS_LIST(ss_worker_read *) ss_worker_reads;

/*
 * The node SS_PLAN_WORKERS has two inputs with the same rows. It runs the first, which reads from workers,
 * unless a document is in doubt; then it runs the second, which does not.
 */
struct ss_worker_job {
    ss_worker_reads reads;
};

/* The rows of all workers, in `order`. */
const ss_plan *ss_plan_parallel(ss_query *query, const ss_plan *plan, ss_workers workers, ss_order order);

/* An aggregate with its groups shared out among workers. The same node where they may not or cannot help. */
const ss_plan *ss_plan_map_reduce(ss_query *query, const ss_plan *aggregate, const ss_source *collection,
                                  int64_t count);
