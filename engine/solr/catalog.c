#include "engine/solr/catalog.h"

#include <stdlib.h>

enum { MAX_ENTRIES = 1024, NS_PER_MS = 1000 * 1000 };

typedef struct {
    ss_heap heap;   /* holds the entry's key and value */
    size_t holders; /* the catalog, and the queries that use the value */
    ss_str key;
    const void *value;
    int64_t asked_ns, lifetime_ns, expires_ns;
    bool is_being_renewed;
} entry;

struct ss_catalog {
    entry *entries[MAX_ENTRIES];
    size_t count;
};

ss_catalog *ss_catalog_create(void)
{
    return calloc(1, sizeof(ss_catalog));
}

static void release(void *object)
{
    entry *held = object;
    if (--held->holders)
        return;
    ss_heap_destroy(&held->heap);
    free(held);
}

void ss_catalog_destroy(ss_catalog *catalog)
{
    for (size_t i = 0; catalog && i < catalog->count; i++)
        release(catalog->entries[i]);
    free(catalog);
}

static entry **find(ss_catalog *catalog, ss_str key)
{
    for (size_t i = 0; i < catalog->count; i++)
        if (ss_str_equal(catalog->entries[i]->key, key))
            return &catalog->entries[i];
    return NULL;
}

static entry **first_to_expire(ss_catalog *catalog)
{
    entry **first = catalog->entries;
    for (size_t i = 1; i < catalog->count; i++)
        if (catalog->entries[i]->expires_ns < (*first)->expires_ns)
            first = &catalog->entries[i];
    return first;
}

static void store(ss_catalog *catalog, entry *fresh)
{
    entry **place = find(catalog, fresh->key);
    if (place && (*place)->asked_ns > fresh->asked_ns)
        return;
    if (!place && catalog->count == MAX_ENTRIES)
        place = first_to_expire(catalog);
    if (place)
        release(*place);
    else
        place = &catalog->entries[catalog->count++];
    *place = fresh;
    fresh->holders++;
}

static const void *hold(ss_query *query, entry *held)
{
    held->holders++;
    ss_on_end(query, release, held);
    return held->value;
}

static const void *load(ss_query *query, const ss_catalog_request *request)
{
    ss_arena arena = {.query = query};
    int64_t asked = ss_clock_ns();
    ss_str key = ss_str_copy(&arena, request->key);
    const void *value = request->load(&arena, request->argument);
    entry *fresh = value ? calloc(1, sizeof *fresh) : NULL;
    if (!fresh)
        return value;
    int64_t now = ss_clock_ns();
    int64_t lifetime = SS_MAX((now - asked) * request->cost_factor, request->least_ms * NS_PER_MS);
    lifetime = SS_MIN(lifetime, request->most_ms * NS_PER_MS);
    *fresh = (entry){
        .key = key, .value = value, .asked_ns = asked, .lifetime_ns = lifetime, .expires_ns = now + lifetime};
    ss_arena_hand_over(&arena, &fresh->heap);
    store(query->catalog, fresh);
    return hold(query, fresh);
}

/* On a busy worker the first query to find an entry old renews it, and the others go on with it meanwhile. */
static bool will_do(entry *known)
{
    int64_t overdue = ss_clock_ns() - known->expires_ns;
    if (overdue < 0 || (known->is_being_renewed && overdue < known->lifetime_ns))
        return true;
    known->is_being_renewed = true;
    return false;
}

const void *ss_catalog_get(ss_query *query, const ss_catalog_request *request, bool current)
{
    ss_tick(query, 1 + query->catalog->count / 8);
    entry **known = find(query->catalog, request->key);
    if (known && ((*known)->asked_ns >= query->started_ns || (!current && will_do(*known))))
        return hold(query, *known);
    return load(query, request);
}
