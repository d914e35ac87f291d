/*
 * Numbers distinct keys 0, 1, 2... in the order in which they first appear. A key is `width` values, and
 * null is a value like any other. Grouping, joining and sets all stand on this; the caller keeps what
 * belongs to a key in arrays indexed by its number.
 */
#pragma once

#include "engine/core/value.h"

#define SS_NO_SUCH_KEY UINT32_MAX

typedef struct {
    ss_arena arena; /* the keys' strings */
    size_t width;
    uint32_t count;
    uint32_t capacity;
    ss_value *keys;
    struct ss_keyslot *slots;
    size_t slot_mask;
    uint64_t seed;
} ss_keytable;

void ss_keytable_init(ss_keytable *table, ss_query *query, size_t width);

/* Leaves the table empty and usable. */
void ss_keytable_free(ss_keytable *table);

/* For each of `rows` rows of `width` columns, the number of its key. New keys are copied. */
void ss_keytable_add(ss_keytable *table, const ss_value *const *columns, uint32_t rows, uint32_t *ids);

/* The same, with SS_NO_SUCH_KEY for a key that the table lacks. */
void ss_keytable_find(const ss_keytable *table, const ss_value *const *columns, uint32_t rows, uint32_t *ids);

/* `key` is `width` values side by side. */
uint32_t ss_keytable_add_one(ss_keytable *table, const ss_value *key);
uint32_t ss_keytable_find_one(const ss_keytable *table, const ss_value *key);

/* Valid until the next key is added; its strings, until the table is freed. */
static inline const ss_value *ss_keytable_key(const ss_keytable *table, uint32_t id)
{
    return table->keys + (size_t)id * table->width;
}
