#include "engine/solr/query/escape.h"

#include "engine/core/query.h"

#include <unicode/uchar.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

static ss_str from(ss_str text, size_t at)
{
    return ss_str_slice(text, at, text.len);
}

size_t ss_lucene_space(ss_str text, size_t at)
{
    if (at >= text.len)
        return 0;
    if (ss_char_among(text.data[at], " \t\n\r"))
        return 1;
    return text.data[at] == '\xe3' && ss_str_starts(from(text, at), "\u3000") ? 3 : 0;
}

size_t ss_java_space(ss_str text, size_t at)
{
    if (at >= text.len)
        return 0;
    int32_t len = 0;
    UChar32 code;
    U8_NEXT(text.data + at, len, (int32_t)SS_MIN(text.len - at, U8_MAX_LENGTH), code);
    return code >= 0 && u_isWhitespace(code) ? (size_t)len : 0;
}

void ss_put_escaped(ss_buffer *out, ss_str text)
{
    if (ss_str_among(text, "AND OR NOT"))
        ss_put_char(out, '\\');
    for (size_t i = 0; i < text.len; i++) {
        ss_tick(out->query, 1);
        if (ss_char_among(text.data[i], "\\+-!():^[]\"{}~*?|&/") || ss_lucene_space(text, i))
            ss_put_char(out, '\\');
        ss_put_char(out, text.data[i]);
    }
}

void ss_put_quoted(ss_buffer *out, ss_str text)
{
    ss_put_char(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        ss_tick(out->query, 1);
        if (ss_char_among(text.data[i], "\\\"{"))
            ss_put_char(out, '\\');
        ss_put_char(out, text.data[i]);
    }
    ss_put_char(out, '"');
}

/* In a range, Solr's lexer would run on past a closing quote that follows an escaped backslash. */
void ss_put_bound(ss_buffer *out, ss_str text)
{
    ss_put_char(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        ss_tick(out->query, 1);
        if (!text.data[i] || ss_char_among(text.data[i], "\\\"{"))
            ss_put_format(out, "\\u%04x", (unsigned)text.data[i]);
        else
            ss_put_char(out, text.data[i]);
    }
    ss_put_char(out, '"');
}

/* The UTF-16 unit of a \uXXXX at `at`, or -1. */
static int32_t unit_at(ss_str text, size_t at)
{
    if (at + 6 > text.len || !ss_str_starts(from(text, at), "\\u"))
        return -1;
    int32_t unit = 0;
    for (size_t i = at + 2; i < at + 6; i++) {
        int digit = u_digit((unsigned char)text.data[i], 16);
        if (digit < 0)
            return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

/* How many bytes the character that is spelled in \uXXXX at `at` takes; 0 if it is malformed. */
static size_t put_unicode_escape(ss_buffer *out, ss_str text, size_t at)
{
    UChar32 code = unit_at(text, at);
    size_t spelled = 6;
    if (U16_IS_LEAD(code) && U16_IS_TRAIL(unit_at(text, at + 6))) {
        code = U16_GET_SUPPLEMENTARY(code, unit_at(text, at + 6));
        spelled = 12;
    }
    if (code < 0 || U_IS_SURROGATE(code))
        return 0;
    uint8_t *bytes = (uint8_t *)ss_buffer_reserve(out, U8_MAX_LENGTH);
    size_t len = 0;
    U8_APPEND_UNSAFE(bytes, len, code);
    out->len += len;
    return spelled;
}

static char control_character(char letter)
{
    static const char letters[] = "ntrbf", controls[] = "\n\t\r\b\f";
    return ss_char_among(letter, letters) ? controls[strchr(letters, letter) - letters] : letter;
}

bool ss_put_unescaped(ss_buffer *out, ss_str text, bool controls)
{
    bool well_formed = true;
    for (size_t i = 0; i < text.len;) {
        ss_tick(out->query, 1);
        if (text.data[i] != '\\') {
            ss_put_char(out, text.data[i++]);
        } else if (i + 1 == text.len) {
            return false;
        } else if (text.data[i + 1] == 'u') {
            size_t spelled = put_unicode_escape(out, text, i);
            well_formed &= spelled > 0;
            i += SS_MAX(spelled, 1);
        } else {
            ss_put_char(out, controls ? control_character(text.data[i + 1]) : text.data[i + 1]);
            i += 2;
        }
    }
    return well_formed;
}
