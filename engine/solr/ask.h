/*
 * Requests whose answers are small enough to be read whole, as a tree of values in `arena`. Maps and
 * documents become tuples; a document list becomes the tuple {numFound, docs}. A failed or partial answer
 * is an error. `handler` is a path under the core, such as "select".
 */
#pragma once

#include "engine/solr/source.h"

/* Asks each shard for its own part, all at once. The answers are in the order of the shards. */
const ss_value *ss_ask_shards(ss_arena *arena, const ss_shards *shards, const char *handler,
                              const ss_params *params);

/* Asks one shard. A NULL shard is any seed server, and `handler` is then a path under /solr/. */
const ss_value *ss_ask(ss_arena *arena, const ss_shard *shard, const char *handler, const ss_params *params);

/* Asks one shard several things at once. */
const ss_value *ss_ask_many(ss_arena *arena, const ss_shard *shard, const char *handler,
                            const ss_params *requests, size_t count);
