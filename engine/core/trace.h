/* What explain=analyze records while a query runs: each step that was opened, and each request that was sent.
 */
#pragma once

#include "engine/core/value.h"

typedef struct ss_plan ss_plan;
typedef struct ss_trace_entry ss_trace_entry;

struct ss_trace_entry {
    ss_trace_entry
        *parent; /* the step that opened it; NULL for the top one, and for the planner's requests */
    int64_t number;
    const ss_plan *plan; /* NULL for a request */
    int64_t rows;
    int64_t bytes;   /* from Solr, to it and to the steps below */
    int64_t spilled; /* bytes that it wrote to disk */
    int64_t busy_ns; /* with the steps below, and with waiting */

    ss_str collection, shard;
    const char *handler;
    ss_params params;
    int64_t sent_ns, ended_ns;
    bool is_read_whole;
};

struct ss_trace {
    SS_LIST(ss_trace_entry *) entries;
    ss_trace_entry *current;
};

/* A new entry under the current step; NULL if the query is not traced. */
static inline ss_trace_entry *ss_trace_add(ss_query *query)
{
    if (!query->trace)
        return NULL;
    ss_trace_entry *entry = ss_new(&query->arena, ss_trace_entry);
    ss_push(&query->arena, &query->trace->entries, entry);
    entry->parent = query->trace->current;
    entry->number = (int64_t)query->trace->entries.count;
    return entry;
}
