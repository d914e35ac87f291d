#include "evaluators/unicode.h"

#include <unicode/ucasemap.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

/* ICU is given a long text in pieces, with a tick after each. No mapping more than triples the bytes. */
enum { PIECE_BYTES = 16384, MAX_GROWTH = 3 };

typedef int32_t case_mapper(const UCaseMap *map, char *to, int32_t room, const char *from, int32_t len,
                            UErrorCode *status);

static ss_str map_with_icu(ss_arena *arena, ss_str text, case_mapper *mapper)
{
    static UCaseMap *map;
    UErrorCode status = U_ZERO_ERROR;
    ss_buffer mapped = {.query = arena->query};
    if (!map)
        map = ucasemap_open("", 0, &status);
    while (text.len) {
        /* A piece is empty only amid bytes that are no UTF-8. */
        size_t len = SS_MAX(ss_str_clip(text, PIECE_BYTES).len, 1), room = MAX_GROWTH * len + 1;
        char *to = ss_buffer_reserve(&mapped, room);
        mapped.len += (size_t)mapper(map, to, (int32_t)room, text.data, (int32_t)len, &status);
        if (U_FAILURE(status))
            ss_abort(arena->query, "cannot change the case of a text: %s", u_errorName(status));
        text = ss_str_slice(text, len, text.len);
        ss_tick(arena->query, 4 + len / 4);
    }
    return ss_buffer_finish(&mapped, arena);
}

/* Gives the other case to the 26 letters from `first` on. */
static inline ss_str map_case(ss_arena *arena, ss_str text, unsigned char first, case_mapper *mapper)
{
    char *mapped = ss_arena_bytes(arena, text.len);
    ss_tick(arena->query, text.len / 16);
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (!U8_IS_SINGLE(byte))
            return map_with_icu(arena, text, mapper);
        mapped[i] = (char)(byte ^ ((unsigned char)(byte - first) < 26) << 5);
    }
    return (ss_str){mapped, text.len};
}

ss_str ss_upper_case(ss_arena *arena, ss_str text)
{
    return map_case(arena, text, 'a', ucasemap_utf8ToUpper);
}

ss_str ss_lower_case(ss_arena *arena, ss_str text)
{
    return map_case(arena, text, 'A', ucasemap_utf8ToLower);
}

/* Up and then down, as Java does, so that the two small sigmas are alike. */
static UChar32 next_folded(ss_str text, size_t *at)
{
    UChar32 c;
    U8_NEXT_OR_FFFD((const uint8_t *)text.data, *at, text.len, c);
    if (c >= 0x80)
        return u_tolower(u_toupper(c));
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

int ss_compare_ignoring_case(ss_query *query, ss_str a, ss_str b)
{
    size_t in_a = 0, in_b = 0;
    while (in_a < a.len && in_b < b.len) {
        int order = next_folded(a, &in_a) - next_folded(b, &in_b);
        if (order)
            return order;
        ss_tick(query, 1);
    }
    return (in_a < a.len) - (in_b < b.len);
}

ss_str ss_first_characters(ss_query *query, ss_str text, uint64_t count)
{
    size_t end = 0;
    while (end < text.len && (U8_IS_TRAIL(text.data[end]) || count-- > 0))
        end++;
    ss_tick(query, end / 16);
    return ss_str_slice(text, 0, end);
}
