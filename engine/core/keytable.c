#include "engine/core/keytable.h"

/* Open addressing, at most half full. Rows are hashed a stretch ahead, so that their slots can be prefetched.
 */
enum { FIRST_CAPACITY = 16, STRETCH = 64 };

typedef struct ss_keyslot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 in a free slot */
} slot;

/* A key is one row of `columns`, or else `values`. */
typedef struct {
    const ss_value *const *columns;
    uint32_t row;
    const ss_value *values;
} key_view;

static inline const ss_value *part_of(key_view key, size_t index)
{
    return key.columns ? &key.columns[index][key.row] : &key.values[index];
}

void ss_keytable_init(ss_keytable *table, ss_query *query, size_t width)
{
    /* The seed is the table's own, so that nobody can prepare keys that collide. */
    *table = (ss_keytable){.arena = {.query = query}, .width = width, .seed = ss_random(query)};
}

void ss_keytable_free(ss_keytable *table)
{
    ss_query *query = table->arena.query;
    ss_free(query, table->keys);
    ss_free(query, table->slots);
    ss_arena_free(&table->arena);
    *table = (ss_keytable){.arena = table->arena, .width = table->width, .seed = table->seed};
}

static void grow(ss_keytable *table)
{
    ss_query *query = table->arena.query;
    if (table->capacity > UINT32_MAX / 4)
        ss_abort(query, "the query has more than %u distinct keys", table->capacity);
    uint32_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    size_t size = 2 * (size_t)capacity;
    table->keys = ss_realloc(query, table->keys, capacity, table->width * sizeof(ss_value));
    slot *slots = ss_alloc(query, size, sizeof(slot));
    for (size_t at = 0; at < size; at += FIRST_CAPACITY) {
        memset(slots + at, 0, FIRST_CAPACITY * sizeof(slot));
        ss_tick(query, 2);
    }
    /* Closing the gaps first spares a branch that no processor can predict. */
    slot *old = table->slots;
    for (size_t from = 0, taken = 0; old && from <= table->slot_mask; from++, ss_tick(query, 1)) {
        old[taken] = old[from];
        taken += old[from].id_plus_one != 0;
    }
    for (size_t from = 0; old && from < table->count; from++, ss_tick(query, 1)) {
        size_t to = old[from].hash & (size - 1);
        while (slots[to].id_plus_one)
            to = (to + 1) & (size - 1);
        slots[to] = old[from];
    }
    ss_free(query, table->slots);
    table->slots = slots;
    table->slot_mask = size - 1;
    table->capacity = capacity;
}

static inline uint32_t hash_of(const ss_keytable *table, key_view key)
{
    uint64_t hash = table->seed;
    for (size_t i = 0; i < table->width; i++)
        hash = ss_value_hash(part_of(key, i), hash);
    return (uint32_t)hash;
}

/* The key's slot, or the free one where it belongs. */
static inline slot *locate(const ss_keytable *table, key_view key, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        slot *candidate = &table->slots[at & table->slot_mask];
        if (!candidate->id_plus_one)
            return candidate;
        if (candidate->hash != hash)
            continue;
        const ss_value *known = ss_keytable_key(table, candidate->id_plus_one - 1);
        size_t same = 0;
        while (same < table->width && ss_value_equal(&known[same], part_of(key, same)))
            same++;
        if (same == table->width)
            return candidate;
    }
}

static inline uint32_t add(ss_keytable *table, key_view key, uint32_t hash)
{
    if (table->count == table->capacity)
        grow(table);
    slot *found = locate(table, key, hash);
    if (!found->id_plus_one) {
        for (size_t i = 0; i < table->width; i++)
            table->keys[table->count * table->width + i] = ss_value_copy(&table->arena, part_of(key, i));
        *found = (slot){hash, ++table->count};
    }
    return found->id_plus_one - 1;
}

static inline uint32_t find(const ss_keytable *table, key_view key, uint32_t hash)
{
    return table->slots ? locate(table, key, hash)->id_plus_one - 1 : SS_NO_SUCH_KEY;
}

/* Puts the hashes of the stretch of rows that begins at `from` in `hashes`, and returns its end. */
static uint32_t hash_stretch(const ss_keytable *table, const ss_value *const *columns, uint32_t from,
                             uint32_t rows, uint32_t *hashes)
{
    uint32_t to = SS_MIN(from + STRETCH, rows);
    for (uint32_t row = from; row < to; row++) {
        hashes[row] = hash_of(table, (key_view){.columns = columns, .row = row});
        if (table->slots)
            __builtin_prefetch(&table->slots[hashes[row] & table->slot_mask]);
    }
    ss_tick(table->arena.query, (to - from) * (1 + table->width));
    return to;
}

void ss_keytable_add(ss_keytable *table, const ss_value *const *columns, uint32_t rows, uint32_t *ids)
{
    for (uint32_t row = 0; row < rows;)
        for (uint32_t to = hash_stretch(table, columns, row, rows, ids); row < to; row++)
            ids[row] = add(table, (key_view){.columns = columns, .row = row}, ids[row]);
}

void ss_keytable_find(const ss_keytable *table, const ss_value *const *columns, uint32_t rows, uint32_t *ids)
{
    for (uint32_t row = 0; row < rows;)
        for (uint32_t to = hash_stretch(table, columns, row, rows, ids); row < to; row++)
            ids[row] = find(table, (key_view){.columns = columns, .row = row}, ids[row]);
}

uint32_t ss_keytable_add_one(ss_keytable *table, const ss_value *key)
{
    key_view view = {.values = key};
    ss_tick(table->arena.query, 2);
    return add(table, view, hash_of(table, view));
}

uint32_t ss_keytable_find_one(const ss_keytable *table, const ss_value *key)
{
    key_view view = {.values = key};
    return find(table, view, hash_of(table, view));
}
