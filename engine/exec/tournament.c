#include "engine/exec/tournament.h"

void ss_tournament_init(ss_tournament *tournament, ss_query *query, size_t count)
{
    tournament->count = (uint32_t)count;
    tournament->contenders = ss_alloc(query, count, sizeof(ss_contender));
    tournament->losers = ss_alloc(query, count, sizeof(uint32_t));
}

void ss_tournament_free(ss_tournament *tournament, ss_query *query)
{
    ss_free(query, tournament->contenders);
    ss_free(query, tournament->losers);
    *tournament = (ss_tournament){0};
}

/* Match n is between the winners of 2n and 2n + 1; the sources are the numbers from `count` on. */
static uint32_t play(ss_tournament *tournament, uint32_t match)
{
    if (match >= tournament->count)
        return match - tournament->count;
    uint32_t a = play(tournament, 2 * match), b = play(tournament, 2 * match + 1);
    bool first_wins = ss_tournament_beats(tournament, a, b);
    tournament->losers[match] = first_wins ? b : a;
    return first_wins ? a : b;
}

void ss_tournament_begin(ss_tournament *tournament)
{
    if (tournament->count)
        tournament->losers[0] = play(tournament, 1);
}
