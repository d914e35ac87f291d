/* The cluster's collections, aliases and readable replicas, from CLUSTERSTATUS. */
#pragma once

#include "engine/solr/source.h"

typedef struct {
    ss_str name;
    int64_t created;
    SS_LIST(ss_shard) shards; /* the active ones, by name */
} ss_collection;

typedef struct {
    bool is_cloud; /* a user-managed node has no collections and no aliases */
    SS_LIST(ss_collection) collections;
    ss_params aliases; /* each value is a comma-separated list, perhaps of other aliases */
} ss_topology;

/* With `current`, as it was no earlier than when the query began. NULL on failure. */
const ss_topology *ss_get_topology(ss_query *query, bool current);

/* As it is now, in `arena`; of one collection, unless the name is empty. NULL on failure. */
const ss_topology *ss_ask_topology(ss_arena *arena, ss_str collection);

/* Fails if one of its shards has no replica to read. */
bool ss_check_readable(ss_query *query, const ss_collection *collection);

const ss_collection *ss_find_collection(const ss_topology *topology, ss_str name);
const ss_str *ss_find_alias(const ss_topology *topology, ss_str name);

/* The shard as it is now, if it has a replica that `shard` lacks. Otherwise NULL, with no error. */
const ss_shard *ss_relocate_shard(ss_query *query, const ss_shard *shard);

/* Letters, digits and _ - . only, as Solr demands of a collection or a core. Such a name is safe in a path.
 */
bool ss_is_plain_name(ss_str name);
