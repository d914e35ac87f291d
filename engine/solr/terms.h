/* How often terms occur, as the shards' indexes know it. */
#pragma once

#include "engine/solr/source.h"

/* How many terms one request should carry. */
enum { SS_TERMS_AT_ONCE = 8192 };

typedef struct {
    int64_t documents; /* all of the shard's */
    int64_t *counts;   /* of those that have each term */
} ss_shard_counts;

/* One for each of the source's shards, in `arena`; NULL on failure. In a text field, a term is one indexed
 * word. */
const ss_shard_counts *ss_count_documents(ss_arena *arena, const ss_source *source, const ss_field *field,
                                          const ss_value *terms, size_t count);

/* Asks each shard's /select for no documents, with `search` and then `more`, a list that ends with {0}. */
const ss_value *ss_ask_about_matches(ss_arena *arena, const ss_source *source, const ss_params *search,
                                     const ss_param *more);
