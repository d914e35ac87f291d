#include "engine/core/str.h"

#include <unicode/utf8.h>

static char lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static bool is_continuation(char c)
{
    return ((unsigned char)c & 0xC0) == 0x80;
}

bool ss_str_equal_nocase(ss_str a, ss_str b)
{
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (lower(a.data[i]) != lower(b.data[i]))
            return false;
    return true;
}

bool ss_str_is_nocase(ss_str s, const char *text)
{
    return ss_str_equal_nocase(s, ss_str_of(text));
}

bool ss_str_starts(ss_str s, const char *prefix)
{
    size_t len = strlen(prefix);
    return s.len >= len && ss_str_equal((ss_str){s.data, len}, (ss_str){prefix, len});
}

bool ss_str_has(ss_str s, char c)
{
    return s.len && memchr(s.data, c, s.len);
}

ss_str ss_str_trim(ss_str s)
{
    while (s.len && ss_is_space(s.data[0]))
        s = ss_str_slice(s, 1, s.len);
    while (s.len && ss_is_space(s.data[s.len - 1]))
        s.len--;
    return s;
}

size_t ss_str_utf16_length(ss_str s)
{
    size_t length = 0;
    for (size_t i = 0; i < s.len; i++)
        length += !is_continuation(s.data[i]) + ((unsigned char)s.data[i] >= 0xF0);
    return length;
}

ss_str ss_str_clip(ss_str s, size_t limit)
{
    if (s.len <= limit)
        return s;
    while (limit && is_continuation(s.data[limit]))
        limit--;
    return (ss_str){s.data, limit};
}

bool ss_str_split(ss_str *rest, char separator, ss_str *piece)
{
    if (!rest->data)
        return false;
    const char *found = memchr(rest->data, separator, rest->len);
    *piece = found ? (ss_str){rest->data, (size_t)(found - rest->data)} : *rest;
    *rest = found ? ss_str_slice(*rest, piece->len + 1, rest->len) : (ss_str){0};
    return true;
}

bool ss_str_among(ss_str word, const char *words)
{
    for (ss_str rest = ss_str_of(words), item; ss_str_split(&rest, ' ', &item);)
        if (item.len && ss_str_equal(item, word))
            return true;
    return false;
}

bool ss_str_glob(ss_str pattern, ss_str text)
{
    size_t p = 0, t = 0, after_star = 0, resume = 0;
    while (t < text.len) {
        if (p < pattern.len && pattern.data[p] == '*') {
            after_star = ++p;
            resume = t;
        } else if (p < pattern.len && (pattern.data[p] == '?' || pattern.data[p] == text.data[t])) {
            p++;
            t++;
        } else if (after_star) {
            p = after_star;
            t = ++resume;
        } else {
            return false;
        }
    }
    while (p < pattern.len && pattern.data[p] == '*')
        p++;
    return p == pattern.len;
}

size_t ss_str_valid_utf8(ss_str s)
{
    const uint8_t *bytes = (const uint8_t *)s.data;
    for (size_t at = 0; at < s.len;) {
        size_t start = at;
        UChar32 character;
        U8_NEXT(bytes, at, s.len, character);
        if (character < 0)
            return start;
    }
    return s.len;
}
