/* The tokens of Solr's standard query syntax. As in Solr, the longest match wins. */
#pragma once

#include "engine/solr/query/guard.h"

typedef enum {
    SS_LUCENE_END,
    SS_LUCENE_AND,
    SS_LUCENE_OR,
    SS_LUCENE_PLUS,
    SS_LUCENE_MINUS,     /* also NOT and ! */
    SS_LUCENE_LONE_SIGN, /* +, - or ! before a space, which is a word */
    SS_LUCENE_OPEN,
    SS_LUCENE_FILTER, /* filter( */
    SS_LUCENE_CLOSE,
    SS_LUCENE_COLON,
    SS_LUCENE_BOOST, /* ^2, ^=2 */
    SS_LUCENE_TILDE, /* ~, ~2 */
    SS_LUCENE_STAR,
    SS_LUCENE_WORD,
    SS_LUCENE_PREFIX, /* ab* */
    SS_LUCENE_WILDCARD,
    SS_LUCENE_PHRASE,
    SS_LUCENE_REGEX,
    SS_LUCENE_RANGE,
    SS_LUCENE_PARSER, /* {!...}text */
} ss_lucene_kind;

typedef struct {
    ss_lucene_kind kind;
    ss_span span;
    ss_str bounds[2]; /* of a range, with their quotes */
} ss_lucene_token;

/* The token that follows `offset`. */
bool ss_lucene_token_after(ss_query *query, ss_placed_text text, size_t offset, ss_lucene_token *token);

/* Fails, saying what is at `span` instead. */
bool ss_lucene_expected(ss_query *query, const char *what, ss_span span);

/* The offset past the quote that closes the one at `at`; 0 if none does. */
size_t ss_closing_quote(ss_query *query, ss_str text, size_t at);
