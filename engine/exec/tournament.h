/* Picks the least of several sources' current sort keys, in a tree of losers. Ties go to the earlier source.
 */
#pragma once

#include "engine/exec/sortkey.h"

typedef struct {
    unsigned __int128 prefix; /* decides most matches */
    ss_str key;
} ss_contender;

typedef struct {
    uint32_t count;
    ss_contender *contenders;
    uint32_t *losers; /* [0] is the winner */
} ss_tournament;

/* No key begins with sixteen bytes 0xFF. */
#define SS_RETIRED (~(unsigned __int128)0)

void ss_tournament_init(ss_tournament *tournament, ss_query *query, size_t count);
void ss_tournament_free(ss_tournament *tournament, ss_query *query);

/* Finds the first winner, once each source has entered or retired. */
void ss_tournament_begin(ss_tournament *tournament);

static inline void ss_tournament_enter(ss_tournament *tournament, uint32_t source, ss_str key)
{
    tournament->contenders[source] =
        (ss_contender){(unsigned __int128)ss_sort_key_word(key, 0) << 64 | ss_sort_key_word(key, 8), key};
}

static inline void ss_tournament_retire(ss_tournament *tournament, uint32_t source)
{
    tournament->contenders[source] = (ss_contender){SS_RETIRED, SS_STR("")};
}

static inline bool ss_tournament_is_over(const ss_tournament *tournament)
{
    return !tournament->count || tournament->contenders[tournament->losers[0]].prefix == SS_RETIRED;
}

static inline bool ss_tournament_beats(const ss_tournament *tournament, uint32_t a, uint32_t b)
{
    const ss_contender *first = &tournament->contenders[a], *second = &tournament->contenders[b];
    if (first->prefix != second->prefix)
        return first->prefix < second->prefix;
    int order = SS_MIN(first->key.len, second->key.len) >= sizeof first->prefix
                    ? ss_str_compare(first->key, second->key)
                    : 0;
    return order ? order < 0 : a < b;
}

/* Finds the next winner, once the last has entered another key or retired. */
static inline void ss_tournament_replay(ss_tournament *tournament)
{
    uint32_t winner = tournament->losers[0];
    for (uint32_t match = (winner + tournament->count) / 2; match; match /= 2) {
        uint32_t rival = tournament->losers[match];
        uint32_t swap = (winner ^ rival) & -(uint32_t)ss_tournament_beats(tournament, rival, winner);
        tournament->losers[match] = rival ^ swap;
        winner ^= swap;
    }
    tournament->losers[0] = winner;
}
