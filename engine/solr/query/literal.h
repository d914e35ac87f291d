/*
 * Puts values into queries as data: whatever a value holds, it is never read as syntax. Each ss_put_ function
 * appends one clause, which can be a whole q or fq, or follow + or - inside parentheses.
 *
 * Values are converted to the field's type: the string "3" finds the integer 3, and the reverse. A value
 * that no document can have there (null, 2.5 or "x" for an integer) gives a clause that matches nothing.
 */
#pragma once

#include "engine/solr/source.h"

#define SS_ALL_DOCUMENTS "*:*"
#define SS_NO_DOCUMENTS "(*:* -*:*)"

/* `value` as the field would hold it, in *converted; false if it cannot. New text goes in `arena`. */
bool ss_field_value(ss_arena *arena, const ss_field *field, const ss_value *value, ss_value *converted);

/* The field's name and a colon. */
void ss_put_field(ss_buffer *out, const ss_field *field);

/* The documents that have any value in the field. */
void ss_put_presence(ss_buffer *out, const ss_field *field);

/* The documents with exactly this value; on a text field, with this phrase. */
void ss_put_term(ss_buffer *out, const ss_field *field, const ss_value *value);

typedef struct {
    ss_value value; /* null for no bound */
    bool inclusive;
} ss_bound;

/*
 * The documents with a value in the range, as ss_value_compare() orders what the gateway reads from the
 * field. Bounds are rounded and clamped to the field's type so that this is exact, except that NaN is in no
 * range.
 */
void ss_put_range(ss_buffer *out, const ss_field *field, ss_bound low, ss_bound high);

/* How a pattern spells its wildcards. */
typedef struct {
    char any_run;  /* % in LIKE */
    char any_one;  /* _ in LIKE: one code point */
    ss_str escape; /* one character that makes the next an ordinary one; or empty */
} ss_wildcards;

/* Whether the pattern begins with a wildcard and has more to it, so that a shard must try every term. */
bool ss_pattern_scans_terms(ss_str pattern, const ss_wildcards *wildcards);

/*
 * The documents with a term that matches, in a string or text field. It checks no policy: a caller that
 * cannot filter the rows itself refuses a pattern that scans terms, unless solr_syntax is allowed.
 */
void ss_put_pattern(ss_buffer *out, const ss_field *field, ss_str pattern, const ss_wildcards *wildcards);

/* The pattern alone, without a field. It must not be empty. */
void ss_put_wildcards(ss_buffer *out, ss_str pattern, const ss_wildcards *wildcards);

/* Lucene's own: * and ?, and the backslash. */
#define SS_LUCENE_WILDCARDS (&(const ss_wildcards){'*', '?', {"\\", 1}})

/* How many keys one call of ss_keys_filter() may be given. */
size_t ss_max_filter_keys(const ss_field *field);

/*
 * A whole fq for the documents whose field has exactly one of the keys; on a text field, as one
 * indexed word. It is no clause. Empty if no document can match: there is then nothing to ask.
 */
ss_str ss_keys_filter(ss_arena *arena, const ss_field *field, const ss_value *keys, size_t count);
