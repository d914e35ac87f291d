/* The few best of many candidates: those with the least score, and of equals the earliest. */
#pragma once

#include "engine/core/query.h"

typedef struct {
    double score; /* NaN counts as the worst */
    size_t index;
} ss_candidate;

typedef struct {
    ss_candidate *items; /* a heap with the worst on top, until it is sorted */
    size_t count, limit;
} ss_shortlist;

static inline ss_shortlist ss_new_shortlist(ss_arena *arena, size_t limit)
{
    return (ss_shortlist){.items = ss_new_array(arena, ss_candidate, limit), .limit = limit};
}

static inline bool ss_candidate_precedes(ss_candidate a, ss_candidate b)
{
    if (a.score < b.score || a.score > b.score)
        return a.score < b.score;
    bool a_is_number = !__builtin_isnan(a.score);
    bool b_is_number = !__builtin_isnan(b.score);
    return a_is_number == b_is_number ? a.index < b.index : a_is_number;
}

static inline bool ss_shortlist_wants(const ss_shortlist *list, ss_candidate candidate)
{
    return list->count < list->limit || (list->limit && ss_candidate_precedes(candidate, list->items[0]));
}

/* The list must want it. */
void ss_shortlist_add(ss_shortlist *list, ss_candidate candidate);

static inline void ss_shortlist_offer(ss_shortlist *list, ss_candidate candidate)
{
    if (ss_shortlist_wants(list, candidate))
        ss_shortlist_add(list, candidate);
}

/* Puts the best first. Set `count` to 0 to use the list again. */
void ss_shortlist_sort(ss_query *query, ss_shortlist *list);
