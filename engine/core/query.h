/*
 * One running query: its memory, its first error, and its way to the host.
 *
 * A function that fails records why with ss_fail() and returns false or NULL. Only the first error is
 * kept, and once there is one no further row reaches the client.
 */
#pragma once

#include "engine/core/host.h"
#include "engine/core/params.h"
#include "engine/core/policy.h"
#include "engine/core/task.h"

/* A place in the request's text. Both count from 1; columns count characters. */
typedef struct {
    uint32_t line;
    uint32_t column;
} ss_position;

#define SS_NOWHERE ((ss_position){0, 0})

/* Moves a position over `text`. */
ss_position ss_position_after(ss_position start, ss_str text);

/* The HTTP status that goes with an error. Solr's clients expect 200 for a query that is wrong. */
typedef enum {
    SS_INEXACT = 1, /* never sent: the shards cannot be trusted with this step, and a fallback takes over */
    SS_BAD_QUERY = 200,
    SS_FORBIDDEN = 403,
    SS_NOT_FOUND = 404,
    SS_TOO_LARGE = 413,
    SS_UNSUPPORTED_TYPE = 415,
} ss_status;

typedef struct {
    unsigned status; /* 0 while nothing has failed */
    char message[1024];
} ss_error;

/* How deep calls, parentheses and subqueries may nest in a request. */
enum { SS_MAX_NESTING = 200 };

typedef struct ss_catalog ss_catalog;
typedef struct ss_cleanup ss_cleanup;
typedef struct ss_fetch ss_fetch;
typedef struct ss_library ss_library;
typedef struct ss_name_table ss_name_table;
typedef struct ss_origins ss_origins;
typedef struct ss_services ss_services;
typedef struct ss_trace ss_trace;
typedef struct ss_traversal ss_traversal;

struct ss_query {
    int64_t fuel;   /* work left until the clock is read again */
    ss_arena arena; /* lives as long as the query */
    ss_heap heap;
    ss_error error;

    ss_params params;  /* of the request */
    ss_str collection; /* named in the request's path, or empty; not yet checked */
    bool is_post;
    bool optimize;
    int64_t now_ms;     /* the one NOW of this query, since 1970 */
    int64_t started_ns; /* by ss_clock_ns() */

    const ss_policy *policy;
    const ss_library *library;
    const ss_services *services;
    ss_catalog *catalog;
    ss_host *host;
    ss_task *task;
    ss_trace *trace; /* or NULL */
    ss_job job;
    int eval_depth;
    uint64_t spilled; /* bytes now in temporary files */
    ss_name_table *names;
    ss_cleanup *cleanups;
    ss_origins *origins;          /* NULL unless they are needed */
    ss_traversal *traversal;      /* of the nodes() that is reading its input, or NULL */
    bool graph_spans_collections; /* some walk's ancestors read "collection/node" */
    ss_fetch *fetches;            /* the open ones */
    uint64_t random_state;
    uint64_t draw_state;
};

/* False if memory ran out. The caller then starts `query->task`: nothing may allocate outside it. */
bool ss_query_init(ss_query *query, const ss_policy *policy, ss_host *host);
void ss_query_destroy(ss_query *query);

/* Has `release` called when the query ends, however it ends. It must not allocate, tick or fail. */
void ss_on_end(ss_query *query, void (*release)(void *object), void *object);

/* Unpredictable, for seeds of hash tables and choices of replicas. It must not show in an answer. */
uint64_t ss_random(ss_query *query);

/* For answers. The request parameter `seed`, once ss_query_read_seed() has read it, fixes the sequence. */
uint64_t ss_draw(ss_query *query);
bool ss_query_read_seed(ss_query *query);

static inline bool ss_failed(const ss_query *query)
{
    return query->error.status != 0;
}

/* For the few callers that have another way to go on. */
static inline void ss_forget_error(ss_query *query)
{
    query->error.status = 0;
}

bool ss_record_error(ss_query *query, unsigned status, ss_position at, const char *format, ...) SS_PRINTF(4);

static inline void *ss_failure(bool recorded)
{
    (void)recorded;
    return NULL;
}

/* These give NULL, which is also false: `return ss_fail(query, ...)` suits both kinds of function. */
#define ss_refuse(query, status, at, ...) ss_failure(ss_record_error((query), (status), (at), __VA_ARGS__))
#define ss_fail_at(query, at, ...) ss_refuse(query, SS_BAD_QUERY, at, __VA_ARGS__)
#define ss_fail(query, ...) ss_fail_at(query, SS_NOWHERE, __VA_ARGS__)

/* Stops the query for good, where it stands. Only for limits that any line of code can run into. */
#define ss_abort(query, ...) (ss_fail((query), __VA_ARGS__), ss_task_give_up((query)->task))

/* Tells the operator what the client must not see. */
void ss_log(ss_query *query, const char *format, ...) SS_PRINTF(2);

/*
 * Runs a long call on another thread, and waits for it. `work` may use memory that the query already has, but
 * must not allocate from it, tick or fail. Nothing interrupts it, so the caller bounds its cost.
 */
void ss_offload(ss_query *query, void (*work)(void *argument), void *argument);

void ss_refuel(ss_query *query);

/*
 * Lets the worker serve others once this query has had its turn. Every long loop calls it; a unit of
 * `work` is about one value handled, 10 to 100 ns. The query may never come back from a tick.
 */
static inline void ss_tick(ss_query *query, size_t work)
{
    query->fuel -= (int64_t)work;
    if (query->fuel <= 0)
        ss_refuel(query);
}

/* Called by every recursion over something that users shape. Aborts before the stack would overflow. */
void ss_check_stack(ss_query *query);
