/* Random numbers for results. The request parameter `seed` makes them repeatable. */
#pragma once

#include "engine/core/query.h"

#include <gsl/gsl_rng.h>

/* At least 0 and below 1. */
static inline double ss_draw_uniform(ss_query *query)
{
    return (double)(ss_draw(query) >> 11) * 0x1p-53;
}

/* From 0 to count - 1. */
static inline uint64_t ss_draw_below(ss_query *query, uint64_t count)
{
    return (uint64_t)((unsigned __int128)ss_draw(query) * count >> 64);
}

/* The same source for gsl_ran_*(). It needs no freeing. */
gsl_rng ss_draw_generator(ss_query *query);
