#include "engine/exec/neighbours.h"

void ss_neighbours_init(ss_neighbours *neighbours, ss_query *query, const ss_order *keys)
{
    neighbours->keys = keys;
    neighbours->arena = (ss_arena){.query = query};
    neighbours->last = NULL;
}

void ss_neighbours_free(ss_neighbours *neighbours)
{
    ss_arena_free(&neighbours->arena);
}

void ss_neighbours_compare(ss_neighbours *neighbours, const ss_batch *batch)
{
    int8_t *steps = neighbours->steps;
    memset(steps, 0, batch->rows);
    steps[0] = neighbours->last ? 0 : -1;
    for (size_t i = 0; i < neighbours->keys->count; i++) {
        const ss_sort_key *key = &neighbours->keys->items[i];
        const ss_value *column = ss_batch_column(batch, key->name);
        for (uint32_t row = 0; row < batch->rows; row++) {
            if (steps[row])
                continue;
            int order =
                ss_compare_in_stream(key, row ? &column[row - 1] : &neighbours->last[i], &column[row]);
            steps[row] = (int8_t)((order > 0) - (order < 0));
        }
        ss_tick(neighbours->arena.query, batch->rows);
    }
}

void ss_neighbours_leave(ss_neighbours *neighbours, const ss_batch *batch)
{
    const ss_order *keys = neighbours->keys;
    ss_arena_reset(&neighbours->arena);
    neighbours->last = ss_new_array(&neighbours->arena, ss_value, keys->count);
    for (size_t i = 0; i < keys->count; i++)
        neighbours->last[i] =
            ss_value_copy(&neighbours->arena, &ss_batch_column(batch, keys->items[i].name)[batch->rows - 1]);
}
