/* The node that finds the first groups of an aggregate without asking for all: see rules/top_groups.c. */
#pragma once

#include "engine/plan/plan.h"

/* Its input is sorted, and reads a scan that has `filter`. Only its first `wanted` rows are right. */
struct ss_top_groups {
    const ss_scan *scan;
    ss_key_filter *filter;
    int64_t wanted;
    bool by_key;            /* the order is that of the groups' key; else by their total, descending */
    const ss_field *summed; /* what the total is of; NULL if it counts documents */
    int64_t first_asked;    /* how many buckets each shard is asked for at first */
    int64_t most_asked;
};
