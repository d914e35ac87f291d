/* What the files of this folder share to check users' text. */
#pragma once

#include "engine/solr/query/search.h"

static inline bool ss_allows_solr_syntax(const ss_query *query)
{
    return query->policy->allow & SS_ALLOW_SOLR_SYNTAX;
}

/* It reads the text up to `offset`, so it is for errors only. */
static inline ss_position ss_place(ss_placed_text text, size_t offset)
{
    return text.at.line ? ss_position_after(text.at, ss_str_slice(text.text, 0, offset)) : SS_NOWHERE;
}

/* A part of a text, to be quoted in an error. */
typedef struct {
    ss_placed_text whole;
    size_t from, to;
} ss_span;

static inline ss_span ss_whole_span(ss_placed_text text)
{
    return (ss_span){text, 0, text.text.len};
}

static inline ss_str ss_span_text(ss_span span)
{
    return ss_str_slice(span.whole.text, span.from, span.to);
}

static inline ss_position ss_span_place(ss_span span)
{
    return ss_place(span.whole, span.from);
}

/* True if the policy allows solr_syntax. Otherwise it refuses `span`, which is `what`: "a fuzzy term". */
bool ss_needs_solr_syntax(ss_query *query, const char *what, ss_span span);

/* The same for text that then reaches the shards unparsed, and so must name no host. */
bool ss_passes_unparsed(ss_query *query, const char *what, ss_span span);

/* Whether a parameter of this name would tell Solr where to connect. */
bool ss_names_a_host(ss_str name);

/* Refuses {!, _query_ and _val_ in text that is not parsed here, however deeply they are escaped. */
bool ss_check_no_parser_switch(ss_query *query, ss_placed_text text);

/* The pseudo-fields whose value is another query. */
static inline bool ss_is_magic_field(ss_str name)
{
    return ss_str_among(name, "_query_ _val_");
}

/* The field of that name, which is spelled at `span`. */
const ss_field *ss_checked_field(ss_query *query, const ss_source *source, ss_str name, ss_span span);
