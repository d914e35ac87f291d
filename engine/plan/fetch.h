/* Adds to each row the fields of the document that has its key. */
#pragma once

#include "engine/plan/plan.h"

/* Of several documents with the key, the one that was written first. A row with none passes as it is. */
struct ss_lookup {
    ss_scan scan; /* the source, and the columns to add */
    const ss_name *key;
    const ss_field *field;
    int64_t least_rows; /* to look up at once */
};

ss_plan *ss_plan_fetch(ss_query *query, const ss_plan *input, const ss_lookup *fetch);

/* The documents that pass `filter`, oldest first. `found_key` is the column of their keys. */
const ss_plan *ss_plan_lookup(ss_query *query, const ss_lookup *fetch, ss_key_filter *filter,
                              const ss_name *found_key);
