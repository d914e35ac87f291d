#include "engine/solr/source.h"

#include "engine/solr/schema.h"
#include "engine/solr/topology.h"

enum { MAX_ALIAS_DEPTH = 8 };

static bool is_allowed(const ss_policy *policy, ss_str name)
{
    for (size_t i = 0; i < policy->collection_count; i++)
        if (ss_str_equal(policy->collections[i], name))
            return true;
    return policy->all_collections;
}

/* Says the same of a collection that exists and of one that does not. */
bool ss_check_collection(ss_query *query, ss_str name, ss_position at)
{
    const ss_policy *policy = query->policy;
    if (is_allowed(policy, name))
        return ss_is_plain_name(name) || ss_fail_at(query, at, "unknown collection \"%.*s\"", SS_BRIEF(name));
    ss_nearest nearest = {.wrong = name};
    for (size_t i = 0; i < policy->collection_count; i++) {
        ss_nearest_offer(&nearest, policy->collections[i]);
        ss_tick(query, 64);
    }
    return ss_refuse(query, SS_FORBIDDEN, at, "collection \"%.*s\" is not in solrstream_collections%s",
                     SS_BRIEF(name), ss_nearest_hint(query, &nearest));
}

static ss_strs visible_names(ss_query *query, const ss_topology *topology)
{
    const ss_policy *policy = query->policy;
    ss_strs names = {0};
    for (size_t i = 0; !topology->is_cloud && i < policy->collection_count; i++)
        ss_push(&query->arena, &names, policy->collections[i]);
    SS_EACH (collection, topology->collections)
        if (is_allowed(policy, collection->name) && !ss_find_alias(topology, collection->name))
            ss_push(&query->arena, &names, collection->name);
    SS_EACH (alias, topology->aliases)
        if (is_allowed(policy, alias->name))
            ss_push(&query->arena, &names, alias->name);
    return names;
}

bool ss_list_collections(ss_query *query, ss_strs *names)
{
    const ss_topology *topology = ss_get_topology(query, true);
    if (topology)
        *names = visible_names(query, topology);
    return topology;
}

bool ss_respell_collection(ss_query *query, ss_str *name)
{
    const ss_topology *topology = ss_get_topology(query, false);
    if (topology && topology->is_cloud && !ss_find_collection(topology, *name) &&
        !ss_find_alias(topology, *name))
        topology = ss_get_topology(query, true);
    if (!topology)
        return false;
    ss_strs names = visible_names(query, topology);
    ss_str given = *name;
    ss_tick(query, names.count);
    SS_EACH (known, names) {
        if (ss_str_equal_nocase(*known, given))
            *name = *known;
        if (ss_str_equal(*known, given))
            break;
    }
    return true;
}

typedef struct {
    ss_query *query;
    const ss_topology *topology;
    ss_source *source;
    ss_position at;
} resolver;

static bool fail_unknown(const resolver *r, ss_str name)
{
    ss_nearest nearest = {.wrong = name};
    ss_strs known = visible_names(r->query, r->topology);
    SS_EACH (other, known) {
        ss_nearest_offer(&nearest, *other);
        ss_tick(r->query, 64);
    }
    return ss_fail_at(r->query, r->at, "unknown collection \"%.*s\"%s", SS_BRIEF(name),
                      ss_nearest_hint(r->query, &nearest));
}

/* A core of a user-managed node is a collection of one shard. */
static const ss_collection *lone_core(ss_arena *arena, ss_str name)
{
    ss_collection *collection = ss_new(arena, ss_collection);
    ss_shard shard = {.collection = name, .name = SS_STR("the core")};
    ss_push(arena, &shard.replicas, (ss_replica){.core = name});
    ss_push(arena, &collection->shards, shard);
    return collection;
}

static bool add_collection(const resolver *r, ss_str name)
{
    ss_arena *arena = &r->query->arena;
    SS_EACH (member, r->source->members)
        if (ss_str_equal(member->first_shard->collection, name))
            return true;
    const ss_collection *collection =
        r->topology->is_cloud ? ss_find_collection(r->topology, name) : lone_core(arena, name);
    if (!collection)
        return fail_unknown(r, name);
    if (!collection->shards.count)
        return ss_fail_at(r->query, r->at, "%.*s has no active shard", SS_FMT(name));
    if (!ss_check_readable(r->query, collection))
        return false;
    SS_EACH (shard, collection->shards)
        ss_push(arena, &r->source->shards, shard);
    ss_member member = {collection->shards.items, ss_get_schema(r->query, collection->shards.items, false)};
    if (!member.schema)
        return false;
    ss_push(arena, &r->source->members, member);
    r->source->estimated_rows += member.schema->shard_rows * (int64_t)collection->shards.count;
    return true;
}

/* An alias hides a collection of its own name, except among its own targets. */
static bool add_names(const resolver *r, ss_str names, ss_str alias, int depth)
{
    if (depth > MAX_ALIAS_DEPTH)
        return ss_fail_at(r->query, r->at, "the aliases behind \"%.*s\" form a loop",
                          SS_BRIEF(r->source->name));
    for (ss_str name; ss_str_split(&names, ',', &name);) {
        name = ss_str_trim(name);
        ss_tick(r->query, 4 + r->topology->aliases.count / 8);
        if (!is_allowed(r->query->policy, name))
            return ss_refuse(r->query, SS_FORBIDDEN, r->at,
                             "alias \"%.*s\" leads to a collection that is not in solrstream_collections",
                             SS_BRIEF(r->source->name));
        const ss_str *targets = ss_str_equal(name, alias) ? NULL : ss_find_alias(r->topology, name);
        if (targets ? !add_names(r, *targets, name, depth + 1) : !add_collection(r, name))
            return false;
    }
    return true;
}

/* An alias may have been moved a moment ago, and what is missing or down may have just come up. */
static bool needs_current_topology(const ss_topology *topology, ss_str name)
{
    const ss_collection *collection = ss_find_collection(topology, name);
    if (!collection || ss_find_alias(topology, name))
        return topology->is_cloud;
    SS_EACH (shard, collection->shards)
        if (!shard->replicas.count)
            return true;
    return !collection->shards.count;
}

static const ss_topology *topology_for(ss_query *query, ss_str names, ss_position at)
{
    for (ss_str rest = names, name; ss_str_split(&rest, ',', &name); ss_tick(query, 4))
        if (!ss_check_collection(query, ss_str_trim(name), at))
            return NULL;
    const ss_topology *topology = ss_get_topology(query, false);
    for (ss_str name; topology && ss_str_split(&names, ',', &name);
         ss_tick(query, 4 + topology->collections.count / 8))
        if (needs_current_topology(topology, ss_str_trim(name)))
            return ss_get_topology(query, true);
    return topology;
}

static const ss_field *shared_unique_key(ss_query *query, const ss_source *source)
{
    ss_str name = source->members.items[0].schema->unique_key;
    SS_EACH (member, source->members)
        if (!ss_str_equal(member->schema->unique_key, name))
            return NULL;
    return ss_source_find_field(query, source, name);
}

const ss_source *ss_open_source(ss_query *query, ss_str names, ss_position at)
{
    names = ss_str_copy(&query->arena, names);
    resolver r = {query, topology_for(query, names, at), ss_new(&query->arena, ss_source), at};
    r.source->name = names;
    if (!r.topology || !add_names(&r, names, SS_STR(""), 0))
        return NULL;
    if (!r.source->members.count)
        return ss_fail_at(query, at, "\"%.*s\" names no collection", SS_BRIEF(names));
    r.source->is_cloud = r.topology->is_cloud;
    r.source->unique_key = shared_unique_key(query, r.source);
    return r.source;
}

static void combine(ss_field *field, const ss_field *other)
{
    field->uneven |= field->type != other->type || field->multi_valued != other->multi_valued ||
                     field->doc_values != other->doc_values || field->indexed != other->indexed ||
                     field->sort_missing_first != other->sort_missing_first ||
                     field->sort_missing_last != other->sort_missing_last;
    field->multi_valued |= other->multi_valued;
    field->required &= other->required;
}

const ss_field *ss_source_find_field(ss_query *query, const ss_source *source, ss_str name)
{
    ss_field *field = NULL;
    bool lacking = false;
    SS_EACH (member, source->members) {
        const ss_field *own = ss_schema_find(member->schema, name);
        ss_tick(query, 16);
        if (own && source->members.count == 1 && ss_str_equal(own->name, name))
            return own;
        if (own && !field) {
            field = ss_new(&query->arena, ss_field);
            *field = *own;
            field->name = ss_str_copy(&query->arena, name);
        }
        if (own)
            combine(field, own);
        lacking |= !own;
    }
    if (field && lacking) {
        field->uneven = true;
        field->required = false;
    }
    return field;
}

bool ss_refresh_schemas(ss_query *query, const ss_source *source)
{
    SS_EACH (member, source->members) {
        const ss_schema *current = ss_get_schema(query, member->first_shard, true);
        if (!current)
            return false;
        member->schema = current;
    }
    return true;
}

const ss_field *ss_source_field(ss_query *query, const ss_source *source, ss_str name, ss_position at)
{
    const ss_field *field = ss_source_find_field(query, source, name);
    if (field || !ss_refresh_schemas(query, source))
        return field;
    ss_nearest nearest = {.wrong = name};
    SS_EACH (member, source->members) {
        SS_EACH (known, member->schema->fields) {
            ss_nearest_offer(&nearest, known->name);
            ss_tick(query, 64);
        }
    }
    if ((field = ss_source_find_field(query, source, name)))
        return field;
    return ss_fail_at(query, at, "unknown field \"%.*s\" in %.*s%s", SS_BRIEF(name), SS_BRIEF(source->name),
                      ss_nearest_hint(query, &nearest));
}

/* The least name in any member's list, from that member's place in `next` on. */
static const ss_str *least_name(const ss_source *source, const size_t *next)
{
    const ss_str *least = NULL;
    for (size_t i = 0; i < source->members.count; i++) {
        const ss_schema *schema = source->members.items[i].schema;
        if (next[i] < schema->fields.count &&
            (!least || ss_str_compare(schema->fields.items[next[i]].name, *least) < 0))
            least = &schema->fields.items[next[i]].name;
    }
    return least;
}

ss_fields ss_source_fields(ss_query *query, const ss_source *source)
{
    ss_fields fields = {0};
    size_t *next = ss_new_array(&query->arena, size_t, source->members.count);
    for (const ss_str *name; (name = least_name(source, next));) {
        ss_push(&query->arena, &fields, ss_source_find_field(query, source, *name));
        for (size_t i = 0; i < source->members.count; i++) {
            const ss_schema *schema = source->members.items[i].schema;
            next[i] +=
                next[i] < schema->fields.count && ss_str_equal(schema->fields.items[next[i]].name, *name);
        }
    }
    return fields;
}
