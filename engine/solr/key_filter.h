/* A filter of a scan that is known only once another stream of the query has been read. */
#pragma once

#include "engine/solr/source.h"

/* The most rows that are held back to learn their keys. */
enum { SS_KEY_FILTER_ROWS = 200000 };

typedef struct {
    const ss_name *column; /* of the other stream */
    const ss_field *field;
    size_t max_keys; /* more would not be worth sending */

    struct ss_op *collector; /* reads the other stream */
    ss_str query;            /* what it has found; empty for no filter */
} ss_key_filter;

typedef SS_LIST(ss_key_filter *) ss_key_filters;

static inline ss_params ss_with_key_filters(ss_arena *arena, ss_params params, const ss_key_filters *filters)
{
    params = ss_list_copy(params);
    SS_EACH (filter, *filters)
        if ((*filter)->query.len)
            ss_params_add(arena, &params, "fq", (*filter)->query);
    return params;
}
