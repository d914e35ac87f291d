/* One collection's fields, from the Luke handler, which needs no more than the permission to read. */
#pragma once

#include "engine/solr/source.h"

struct ss_schema {
    SS_LIST(ss_field) fields;   /* by name */
    SS_LIST(ss_field) patterns; /* the dynamic fields, longest first, as Solr tries them */
    ss_str unique_key;
    int64_t shard_rows; /* of the shard that was asked */
};

/* Of the collection that `shard` is part of; with `current`, as ss_catalog_get() says. NULL on failure. */
const ss_schema *ss_get_schema(ss_query *query, const ss_shard *shard, bool current);

/* The declared field, or the pattern that covers the name. NULL if there is none. */
const ss_field *ss_schema_find(const ss_schema *schema, ss_str name);
