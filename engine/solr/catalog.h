/* What a worker remembers about a cluster between requests: answers from Solr, each under a key, for a while.
 */
#pragma once

#include "engine/core/query.h"

/* Asks Solr and builds what is to be kept, all of it in `arena`. NULL on failure. */
typedef const void *ss_catalog_loader(ss_arena *arena, const void *argument);

typedef struct {
    ss_str key;
    ss_catalog_loader *load;
    const void *argument;
    /* It is kept for `cost_factor` times as long as it took to load, within these bounds. */
    int64_t cost_factor, least_ms, most_ms;
} ss_catalog_request;

/*
 * What is remembered, or else loaded now; it stays valid until the query ends. With `current`, nothing will
 * do that was asked for before the query began.
 */
const void *ss_catalog_get(ss_query *query, const ss_catalog_request *request, bool current);
