/* Text into and out of the escapes of Solr's syntax. */
#pragma once

#include "engine/core/buffer.h"

/* As one bare word of a query, or a part of one. */
void ss_put_escaped(ss_buffer *out, ss_str text);

/* In double quotes: a phrase, or the value of a local parameter. */
void ss_put_quoted(ss_buffer *out, ss_str text);

/* As a bound of a range. It must not be empty. */
void ss_put_bound(ss_buffer *out, ss_str text);

/*
 * Drops the backslash of each escape, and decodes \uXXXX. With `controls`, \n and its kin are control
 * characters, as in local parameters. False if an escape is malformed; the rest is still written.
 */
bool ss_put_unescaped(ss_buffer *out, ss_str text, bool controls);

/* The bytes of the white space character at `at`, or 0. Lucene's lexer knows fewer of them than Java does. */
size_t ss_lucene_space(ss_str text, size_t at);
size_t ss_java_space(ss_str text, size_t at);

/* strchr(), but false for NUL. */
static inline bool ss_char_among(char c, const char *characters)
{
    return c && strchr(characters, c);
}
