/* One request to a shard. A replica that fails before the first byte of its answer is replaced by another. */
#pragma once

#include "engine/solr/source.h"

/*
 * Sends the request and does not wait. `handler` is a path under the core. A NULL shard is any seed server,
 * and `handler` is then a path under /solr/.
 */
ss_fetch *ss_fetch_open(ss_query *query, const ss_shard *shard, const char *handler, const ss_params *params);

/* Follows a request that has ended with another, to the same replica for choice. */
void ss_fetch_again(ss_fetch *fetch, const ss_params *params);

/* Waits for more of the answer, valid until the next call. Empty at its end, and on failure. */
ss_str ss_fetch_read(ss_fetch *fetch);

/* Harmless on NULL. */
void ss_fetch_close(ss_fetch *fetch);

/* Ends the requests of a query that was stopped where it stood. */
void ss_fetch_close_all(ss_query *query);

/* Fails the query with "shard2 of books PROBLEM". `detail` goes to the log only. Always false. */
bool ss_fetch_fail(ss_fetch *fetch, const char *problem, ss_str detail);

/* Fails the query with Solr's own reason for refusing the request, as far as a client may see it. */
bool ss_fetch_refused(ss_fetch *fetch, ss_str reason);
