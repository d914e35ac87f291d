/* One whole q or fq, for whichever of Solr's query parsers it asks for. */
#pragma once

#include "engine/solr/query/guard.h"

/* What the queries of one source share. */
typedef struct {
    ss_query *query;
    const ss_source *source;
    ss_source_params *params;
    ss_source_params defaults; /* of the collection's /select, once a query has lacked a field to search */
    bool knows_defaults;
    unsigned depth;
    size_t bytes_read;
} ss_search_context;

typedef enum {
    SS_AS_MAIN_QUERY, /* defType applies */
    SS_AS_FILTER,
    SS_AS_PART, /* of another parser's query, such as bq */
} ss_query_role;

/*
 * Writes a text that needs no other parameter: those that it depends on become local ones. It is empty for
 * an empty query.
 */
bool ss_rewrite_query(ss_buffer *out, ss_search_context *context, ss_query_role role, ss_placed_text text);

/* Whether some parser that needs no solr_syntax reads a request parameter of this name. */
bool ss_is_parser_setting(ss_str name);
