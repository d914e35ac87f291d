#include "engine/plan/parallel.h"
#include "engine/expr/bind.h"

static const ss_plan *bind_parallel(ss_binding *call)
{
    ss_query *query = call->query;
    ss_workers workers = {0};
    ss_order order = {0};
    const ss_node *name = ss_take_collection(call);
    if (!name || !ss_take_int(call, "workers", SS_REQUIRED, 1, &workers.count) ||
        !ss_take_order(call, "sort", SS_REQUIRED, &order))
        return NULL;
    if (workers.count > SS_MAX_WORKERS)
        return ss_bind_fail(call, NULL, "workers may be at most %d", SS_MAX_WORKERS);
    if (call->scope.workers > 1)
        return ss_bind_fail(call, NULL, "it cannot stand inside another parallel()");
    /* Where workers are not allowed, the name reaches no server, and so need not be a published one. */
    if (query->policy->allow & SS_ALLOW_WORKERS &&
        !(workers.collection = ss_open_source(query, name->text, name->position)))
        return NULL;
    call->scope.workers = workers.count;
    return ss_plan_parallel(query, ss_take_stream(call), workers, order);
}

static const ss_stream_function functions[] = {
    {{"parallel", "parallel(collection, stream, workers=, sort=)",
      "Runs the stream once for each worker, on the share that partitionKeys gives it, and merges the "
      "tuples.",
      "parallel(workers, rollup(export(books, q=\"*:*\", fl=\"in_stock\", sort=\"in_stock asc\", "
      "partitionKeys=\"in_stock\"), over=\"in_stock\", count(*)), workers=2, sort=\"in_stock asc\")",
      "[{\"in_stock\":false,\"count(*)\":108},{\"in_stock\":true,\"count(*)\":292}]"},
     bind_parallel},
};

const ss_stream_family ss_parallel_streams = {SS_DECORATORS, functions, SS_COUNT(functions)};
