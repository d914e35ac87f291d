/* Sort keys as bytes that memcmp() puts in order, so that sorting and merging need not know types. */
#pragma once

#include "engine/core/batch.h"
#include "engine/core/order.h"

#include <endian.h>

/* The keys of one batch's rows. Empty is `{.bytes = {.query = query}}`. */
typedef struct {
    ss_buffer bytes;
    size_t starts[SS_BATCH_ROWS + 1];
    bool no_key_is_null; /* rollup's "NULL" stands where a null would */
} ss_sort_keys;

void ss_sort_keys_encode(ss_sort_keys *keys, const ss_order *order, const ss_batch *batch);

static inline ss_str ss_sort_key_of(const ss_sort_keys *keys, uint32_t row)
{
    return ss_str_slice(ss_buffer_str(&keys->bytes), keys->starts[row], keys->starts[row + 1]);
}

/* Eight bytes of a key as a number, with zeros past its end. No key is a prefix of another. */
static inline uint64_t ss_sort_key_word(ss_str key, size_t offset)
{
    uint64_t word = 0;
    if (offset >= key.len)
        return 0;
    if (key.len < sizeof word) {
        memcpy(&word, key.data + offset, key.len - offset);
        return be64toh(word);
    }
    size_t from = SS_MIN(offset, key.len - sizeof word);
    memcpy(&word, key.data + from, sizeof word);
    return be64toh(word) << 8 * (offset - from);
}
