/* Reads a query in Solr's standard syntax, and writes the same clauses anew. */
#pragma once

#include "engine/solr/query/guard.h"

typedef struct {
    const ss_source *source;
    const ss_field *default_field; /* or NULL */
    bool confined;                 /* the query may name no field */
    bool requires_all;             /* q.op is AND */
    /* A purely negative query gets the *:* that /select supplies, and /export does not. */
    bool stands_alone;

    bool lacks_field; /* a result: some term has no field, and there is no default */
} ss_lucene_rewrite;

/* What is written never begins with local parameters. */
bool ss_rewrite_lucene(ss_buffer *out, ss_lucene_rewrite *rewrite, ss_placed_text text);
