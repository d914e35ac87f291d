/* What a field's values lately looked like. It only guides the choice between plans that are all exact. */
#pragma once

#include "engine/solr/source.h"

typedef struct {
    double distinct;       /* an estimate, over all shards */
    double shard_distinct; /* the most that one shard has */
    bool has_gaps;
    ss_value least, greatest; /* of a number or date with one value; else null */
} ss_profile;

/* Of a columnar field. NULL, with no error, if the shards do not tell. */
const ss_profile *ss_field_profile(ss_query *query, const ss_source *source, const ss_field *field);
