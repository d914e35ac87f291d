#include "engine/solr/topology.h"

#include "engine/solr/answer.h"
#include "engine/solr/catalog.h"

#include <ctype.h>
#include <stdlib.h>

bool ss_is_plain_name(ss_str name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum((unsigned char)name.data[i]) && !ss_str_has(SS_STR("_-."), name.data[i]))
            return false;
    return name.len && !ss_str_among(name, ". ..");
}

/* "http://host:8983/solr" or "https://[::1]/solr" */
static bool parse_base_url(ss_arena *arena, ss_str url, ss_replica *replica)
{
    ss_str scheme, authority;
    if (!ss_str_split(&url, '/', &scheme) || !ss_str_split(&url, '/', &authority) ||
        !ss_str_split(&url, '/', &authority) || !authority.len)
        return false;
    int64_t port = ss_str_is(scheme, "https:") ? 443 : 80;
    const char *colon = memrchr(authority.data, ':', authority.len);
    if (colon && authority.data[authority.len - 1] != ']') {
        size_t at = (size_t)(colon - authority.data);
        if (!ss_parse_int(ss_str_slice(authority, at + 1, authority.len), &port))
            return false;
        authority.len = at;
    }
    if (authority.len > 2 && authority.data[0] == '[')
        authority = ss_str_slice(authority, 1, authority.len - 1);
    replica->host = ss_str_copy(arena, authority);
    replica->port = (uint16_t)port;
    return authority.len && port > 0 && port <= UINT16_MAX;
}

static bool has_text(ss_query *query, const ss_value *list, ss_str text)
{
    ss_tick(query, list->len / 4);
    for (uint32_t i = 0; list->type == SS_ARRAY && i < list->len; i++)
        if (list->items[i].type == SS_STRING && ss_str_equal(ss_as_str(&list->items[i]), text))
            return true;
    return false;
}

/* With per-replica state, the truth is the letter in an entry such as "core_node2:2:A:L". */
static bool is_active(ss_query *query, const ss_value *collection, const ss_entry *replica)
{
    const ss_value *states = ss_get(ss_get(collection, "PRS"), "states");
    ss_tick(query, states->len);
    for (uint32_t i = 0; states->type == SS_ARRAY && i < states->len; i++) {
        ss_str rest = states->items[i].type == SS_STRING ? ss_as_str(&states->items[i]) : SS_STR(""), part;
        ss_str version, state;
        if (ss_str_split(&rest, ':', &part) && ss_str_equal(part, replica->name))
            return ss_str_split(&rest, ':', &version) && ss_str_split(&rest, ':', &state) &&
                   ss_str_is(state, "A");
    }
    return ss_str_is(ss_get_text(&replica->value, "state"), "active");
}

static bool may_lag(const ss_value *replica)
{
    ss_str type = ss_get_text(replica, "type");
    return ss_str_is(type, "PULL") ||
           (ss_str_is(type, "TLOG") && !ss_str_is(ss_get_text(replica, "leader"), "true"));
}

static void add_replicas(ss_arena *arena, ss_shard *shard, const ss_value *cluster,
                         const ss_value *collection, const ss_value *replicas, bool lagging)
{
    SS_EACH (entry, ss_entries_of(replicas)) {
        const ss_value *about = &entry->value;
        ss_replica replica = {.core = ss_get_text(about, "core"), .may_lag = may_lag(about)};
        if (replica.may_lag == lagging && is_active(arena->query, collection, entry) &&
            has_text(arena->query, ss_get(cluster, "live_nodes"), ss_get_text(about, "node_name")) &&
            ss_is_plain_name(replica.core) &&
            parse_base_url(arena, ss_get_text(about, "base_url"), &replica)) {
            replica.core = ss_str_copy(arena, replica.core);
            ss_push(arena, &shard->replicas, replica);
        }
    }
}

static int compare_shards(const void *a, const void *b)
{
    return ss_str_compare(((const ss_shard *)a)->name, ((const ss_shard *)b)->name);
}

static ss_collection read_collection(ss_arena *arena, const ss_value *cluster, const ss_entry *about)
{
    const ss_value *created = ss_get(&about->value, "creationTimeMillis");
    ss_collection collection = {
        ss_str_copy(arena, about->name), created->type == SS_INT ? created->integer : 0, {0}};
    SS_EACH (entry, ss_entries_of(ss_get(&about->value, "shards"))) {
        /* A split leaves its parent and its unfinished children listed, with active replicas. */
        if (!ss_str_is(ss_get_text(&entry->value, "state"), "active"))
            continue;
        ss_shard shard = {.collection = collection.name,
                          .name = ss_str_copy(arena, entry->name),
                          .created = collection.created};
        add_replicas(arena, &shard, cluster, &about->value, ss_get(&entry->value, "replicas"), false);
        add_replicas(arena, &shard, cluster, &about->value, ss_get(&entry->value, "replicas"), true);
        ss_push(arena, &collection.shards, shard);
    }
    if (collection.shards.count)
        qsort(collection.shards.items, collection.shards.count, sizeof(ss_shard), compare_shards);
    return collection;
}

static const ss_topology *read_topology(ss_arena *arena, ss_fetch *fetch, const ss_value *answer)
{
    static const char user_managed[] = "Solr instance is not running in SolrCloud mode";
    ss_topology *topology = ss_new(arena, ss_topology);
    if (ss_str_starts(ss_get_text(ss_get(answer, "error"), "msg"), user_managed))
        return topology;
    const ss_value *cluster = ss_get(answer, "cluster");
    if (!ss_answer_check(fetch, answer) || cluster->type != SS_TUPLE) {
        ss_fetch_fail(fetch, "did not describe its cluster", SS_STR(""));
        return NULL;
    }
    topology->is_cloud = true;
    SS_EACH (entry, ss_entries_of(ss_get(cluster, "collections")))
        ss_push(arena, &topology->collections, read_collection(arena, cluster, entry));
    SS_EACH (entry, ss_entries_of(ss_get(cluster, "aliases")))
        ss_push(arena, &topology->aliases,
                (ss_param){ss_str_copy(arena, entry->name),
                           ss_str_copy(arena, ss_value_text(arena, &entry->value))});
    return topology;
}

const ss_topology *ss_ask_topology(ss_arena *arena, ss_str collection)
{
    ss_arena scratch = {.query = arena->query};
    ss_params params = {0};
    ss_params_add(&scratch, &params, "action", SS_STR("CLUSTERSTATUS"));
    ss_params_add(&scratch, &params, "prs", SS_STR("true"));
    if (collection.len)
        ss_params_add(&scratch, &params, "collection", collection);
    ss_fetch *fetch = ss_fetch_open(arena->query, NULL, "admin/collections", &params);
    ss_value answer = ss_answer_read_whole(&scratch, fetch);
    const ss_topology *topology = read_topology(arena, fetch, &answer);
    ss_fetch_close(fetch);
    ss_arena_free(&scratch);
    return topology;
}

static const void *load_topology(ss_arena *arena, const void *unused)
{
    (void)unused;
    return ss_ask_topology(arena, SS_STR(""));
}

const ss_topology *ss_get_topology(ss_query *query, bool current)
{
    ss_catalog_request request = {.key = SS_STR("topology"),
                                  .load = load_topology,
                                  .cost_factor = 20,
                                  .least_ms = 1000,
                                  .most_ms = 5000};
    return ss_catalog_get(query, &request, current);
}

const ss_collection *ss_find_collection(const ss_topology *topology, ss_str name)
{
    SS_EACH (collection, topology->collections)
        if (ss_str_equal(collection->name, name))
            return collection;
    return NULL;
}

bool ss_check_readable(ss_query *query, const ss_collection *collection)
{
    SS_EACH (shard, collection->shards)
        if (!shard->replicas.count)
            return ss_fail(query, "%.*s of %.*s has no active replica on a live node", SS_FMT(shard->name),
                           SS_FMT(shard->collection));
    return true;
}

const ss_str *ss_find_alias(const ss_topology *topology, ss_str name)
{
    SS_EACH (alias, topology->aliases)
        if (ss_str_equal(alias->name, name))
            return &alias->value;
    return NULL;
}

static bool has_replica(const ss_shard *shard, const ss_replica *wanted)
{
    SS_EACH (replica, shard->replicas)
        if (replica->port == wanted->port && ss_str_equal(replica->host, wanted->host) &&
            ss_str_equal(replica->core, wanted->core))
            return true;
    return false;
}

const ss_shard *ss_relocate_shard(ss_query *query, const ss_shard *shard)
{
    const ss_topology *topology = ss_get_topology(query, true);
    ss_forget_error(query);
    const ss_collection *collection = topology ? ss_find_collection(topology, shard->collection) : NULL;
    if (!collection || collection->created != shard->created)
        return NULL;
    SS_EACH (now, collection->shards)
        SS_EACH (replica, now->replicas)
            if (ss_str_equal(now->name, shard->name) && !has_replica(shard, replica))
                return now;
    return NULL;
}
