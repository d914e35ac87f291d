/* The order of a stream's rows. */
#pragma once

#include "engine/core/value.h"

typedef enum {
    SS_NULLS_LEAST, /* the product's rule: first ascending, last descending */
    SS_NULLS_GREATEST,
    SS_NULLS_AS_ZERO, /* as Solr's /select sorts a missing number or date */
} ss_nulls;

typedef struct {
    const ss_name *name;
    bool descending;
    ss_nulls nulls;
} ss_sort_key;

typedef SS_LIST(ss_sort_key) ss_order;

/* Negative if `a` comes first. */
int ss_key_compare(const ss_sort_key *key, const ss_value *a, const ss_value *b);

/* Whether rows in order `have` are also in order `want`. */
bool ss_order_satisfies(const ss_order *have, const ss_order *want);

/* Whether rows in this order that agree in `keys` are neighbours. */
bool ss_order_groups(const ss_order *order, const ss_names *keys);

/* "price desc, id asc" */
void ss_put_order(ss_buffer *buffer, const ss_order *order);
