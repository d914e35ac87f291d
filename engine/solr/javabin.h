/*
 * Reads Solr's binary format as it arrives, waiting whenever it needs more. After a failure every read gives
 * zeros and every container ends, so that callers need to look at ss_failed() only when they are done.
 */
#pragma once

#include "engine/core/javabin_tags.h"
#include "engine/core/number.h"
#include "engine/solr/fetch.h"

#include <endian.h>

/* A key of a map. Solr sends each text once, so a reader that notes what it means compares no more text. */
typedef struct {
    ss_str text;
    uint32_t meaning; /* the reader's own; 0 at first */
} ss_javabin_key;

typedef struct {
    const uint8_t *at, *end;
    ss_fetch *fetch;
    ss_arena arena; /* of the keys */
    SS_LIST(ss_javabin_key) keys;
    ss_javabin_key unshared_key;
} ss_javabin;

/* A map or an array that is being read. */
typedef struct {
    int64_t left; /* negative if an END tag closes it */
} ss_javabin_list;

/* Waits for the first byte of an answer. `in` is cleared, or has read an earlier answer. */
bool ss_javabin_begin(ss_javabin *in, ss_query *query, ss_fetch *fetch);

/* Waits for the end of the HTTP answer, after which its connection can be used again. */
bool ss_javabin_end(ss_javabin *in);
void ss_javabin_free(ss_javabin *in);

bool ss_javabin_fail(ss_javabin *in);
void ss_javabin_copy(ss_javabin *in, void *to, size_t size);

static inline uint8_t ss_javabin_byte(ss_javabin *in)
{
    if (__builtin_expect(in->at != in->end, 1))
        return *in->at++;
    uint8_t byte;
    ss_javabin_copy(in, &byte, 1);
    return byte;
}

/* Both fail if `tag` opens something else. */
ss_javabin_list ss_javabin_map(ss_javabin *in, uint8_t tag);
ss_javabin_list ss_javabin_array(ss_javabin *in, uint8_t tag);

/* The tag of the next item or key; false at the end. */
static inline bool ss_javabin_next(ss_javabin *in, ss_javabin_list *list, uint8_t *tag)
{
    if (!list->left)
        return false;
    list->left--;
    *tag = ss_javabin_byte(in);
    if (*tag == SS_TAG_END ? list->left < 0 : *tag == SS_TAG_NULL && ss_failed(in->arena.query)) {
        list->left = 0;
        return false;
    }
    return true;
}

ss_javabin_key *ss_javabin_any_key(ss_javabin *in, uint8_t tag);

/* Valid until the next key or value is read. */
static inline ss_javabin_key *ss_javabin_read_key(ss_javabin *in, uint8_t tag)
{
    size_t index = (size_t)tag - SS_TAG_SHARED_STRING - 1;
    return tag != UINT8_MAX && index < in->keys.count ? &in->keys.items[index] : ss_javabin_any_key(in, tag);
}

/* Maps and documents become tuples, and a document list the tuple {numFound, maxScore, docs}. */
ss_value ss_javabin_any_value(ss_javabin *in, uint8_t tag, ss_arena *arena);

/* The same for the next value, with what fills most documents decoded in line. */
static inline ss_value ss_javabin_value(ss_javabin *in, ss_arena *arena)
{
    enum { SHORT_TEXT = 32 };
    if (in->end - in->at <= SHORT_TEXT || arena->room <= SHORT_TEXT)
        return ss_javabin_any_value(in, ss_javabin_byte(in), arena);
    uint8_t tag = *in->at++;
    if (tag >= SS_TAG_STRING && tag < SS_TAG_STRING + SS_TAG_LONG_SIZE) {
        size_t len = tag - SS_TAG_STRING;
        memcpy(arena->next, in->at, SHORT_TEXT); /* a fixed size needs no call */
        in->at += len;
        return ss_string((ss_str){ss_arena_bytes(arena, len), len});
    }
    if (tag == SS_TAG_DOUBLE || tag == SS_TAG_DATE) {
        uint64_t bits;
        memcpy(&bits, in->at, sizeof bits);
        in->at += sizeof bits;
        return (ss_value){.type = tag == SS_TAG_DATE ? SS_DATE : SS_DOUBLE,
                          .integer = (int64_t)be64toh(bits)};
    }
    if (tag >= SS_TAG_SMALL_INT && tag < SS_TAG_ARRAY) {
        uint32_t more = tag >> 4 & 1, byte = *in->at & -more;
        if (byte < 0x80) {
            in->at += more;
            return ss_int((tag & 15) | byte << 4);
        }
    }
    return ss_javabin_any_value(in, tag, arena);
}
