#include "engine/solr/ask.h"

#include "engine/solr/answer.h"

static bool receive(ss_arena *arena, ss_fetch *fetch, ss_value *answer)
{
    if (!ss_failed(arena->query)) {
        *answer = ss_answer_read_whole(arena, fetch);
        ss_answer_check(fetch, answer);
    }
    ss_fetch_close(fetch);
    return !ss_failed(arena->query);
}

const ss_value *ss_ask_shards(ss_arena *arena, const ss_shards *shards, const char *handler,
                              const ss_params *params)
{
    ss_params local = ss_list_copy(*params);
    ss_params_add(arena, &local, "distrib", SS_STR("false"));
    ss_fetch **fetches = ss_new_array(arena, ss_fetch *, shards->count);
    ss_value *answers = ss_new_array(arena, ss_value, shards->count);
    for (size_t i = 0; i < shards->count; i++)
        fetches[i] = ss_fetch_open(arena->query, shards->items[i], handler, &local);
    for (size_t i = 0; i < shards->count; i++)
        receive(arena, fetches[i], &answers[i]);
    return ss_failed(arena->query) ? NULL : answers;
}

const ss_value *ss_ask_many(ss_arena *arena, const ss_shard *shard, const char *handler,
                            const ss_params *requests, size_t count)
{
    ss_fetch **fetches = ss_new_array(arena, ss_fetch *, count);
    ss_value *answers = ss_new_array(arena, ss_value, count);
    for (size_t i = 0; i < count; i++)
        fetches[i] = ss_fetch_open(arena->query, shard, handler, &requests[i]);
    for (size_t i = 0; i < count; i++)
        receive(arena, fetches[i], &answers[i]);
    return ss_failed(arena->query) ? NULL : answers;
}

const ss_value *ss_ask(ss_arena *arena, const ss_shard *shard, const char *handler, const ss_params *params)
{
    return ss_ask_many(arena, shard, handler, params, 1);
}
