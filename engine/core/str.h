/* Borrowed byte strings. They are not NUL-terminated, and may hold any byte. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t len;
} ss_str;

#define SS_STR(literal) ((ss_str){"" literal, sizeof(literal) - 1})
#define SS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SS_MAX(a, b) ((a) > (b) ? (a) : (b))

/* The two arguments of printf's "%.*s". */
#define SS_FMT(s) (int)(s).len, ((s).data ? (s).data : "")
/* The same for users' text in a message, which must stay short. */
#define SS_BRIEF(s) (int)ss_str_clip((s), 120).len, ((s).data ? (s).data : "")

static inline ss_str ss_str_of(const char *text)
{
    return (ss_str){text, strlen(text)};
}

static inline bool ss_str_equal(ss_str a, ss_str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool ss_str_is(ss_str s, const char *text)
{
    return ss_str_equal(s, ss_str_of(text));
}

/* By byte, which for UTF-8 is by code point. */
static inline int ss_str_compare(ss_str a, ss_str b)
{
    size_t shared = SS_MIN(a.len, b.len);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static inline ss_str ss_str_slice(ss_str s, size_t from, size_t to)
{
    return (ss_str){from ? s.data + from : s.data, to - from};
}

static inline bool ss_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool ss_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Both ignore the case of ASCII letters only. */
bool ss_str_equal_nocase(ss_str a, ss_str b);
bool ss_str_is_nocase(ss_str s, const char *text);

bool ss_str_starts(ss_str s, const char *prefix);
bool ss_str_has(ss_str s, char c);
ss_str ss_str_trim(ss_str s);

/* Its length as Java, and so Solr, counts it. */
size_t ss_str_utf16_length(ss_str s);

/* At most `limit` bytes, cut between UTF-8 characters. */
ss_str ss_str_clip(ss_str s, size_t limit);

/*
 * Takes the next piece off *rest, and is false when none is left. "a," gives "a" and "".
 *     for (ss_str rest = list, item; ss_str_split(&rest, ',', &item);)
 */
bool ss_str_split(ss_str *rest, char separator, ss_str *piece);

/* Whether `word` is one of the space-separated `words`. */
bool ss_str_among(ss_str word, const char *words);

/* In `pattern`, * stands for any run of bytes and ? for one. */
bool ss_str_glob(ss_str pattern, ss_str text);

/* The length of the longest prefix that is well-formed UTF-8. */
size_t ss_str_valid_utf8(ss_str s);
