#pragma once

#include "engine/core/query.h"

/* qsort(), on another thread if it would hold the worker. `compare` must not allocate, tick or fail. */
void ss_sort_items(ss_query *query, void *items, size_t count, size_t size,
                   int (*compare)(const void *, const void *));
