/* A stable radix sort of packed rows by their heads, which are sort keys. */
#pragma once

#include "engine/exec/rowstore.h"

typedef struct {
    uint64_t word; /* the first eight bytes of the key, to begin with; the sort overwrites it */
    const ss_packed_row *row;
} ss_sort_item;

void ss_radix_sort(ss_query *query, ss_sort_item *items, size_t count);
