#include "engine/exec/sorter.h"

#include "engine/exec/radix.h"
#include "engine/exec/spill.h"
#include "engine/exec/tournament.h"

enum { FAN_IN = 32, LEAST_SURPLUS = 2048, FRUGAL_BYTES = 3 * 1024 * 1024 };

typedef struct {
    ss_run run;
    int generation; /* how often its rows have been merged */
    const ss_packed_row *row;
} sorted_run;

/* Some neighbouring runs, being read as one. */
typedef struct {
    sorted_run *runs;
    ss_tournament tournament;
    bool winner_is_drained;
} run_merge;

struct ss_sorter {
    ss_query *query;
    ss_order order;
    uint64_t limit;
    size_t most_held; /* bytes */
    ss_sort_keys keys;
    ss_rowstore store;
    ss_sort_item *items;
    size_t count, capacity;
    ss_buffer cutoff; /* once `limit` rows are held, the key of the last */

    ss_spill_file *file;
    SS_LIST(sorted_run) runs;
    run_merge merge;

    bool is_reading;
    uint64_t given;
    ss_builder out;
};

ss_sorter *ss_sorter_create(ss_query *query, ss_order order, int64_t limit)
{
    ss_sorter *sorter = ss_alloc(query, 1, sizeof *sorter);
    *sorter = (ss_sorter){
        .query = query,
        .order = order,
        .limit = limit < 0 ? UINT64_MAX : (uint64_t)limit,
        .most_held = SIZE_MAX,
        .keys = {.bytes = {.query = query}},
        .cutoff = {.query = query},
    };
    ss_rowstore_init(&sorter->store, query);
    ss_builder_init(&sorter->out, query);
    return sorter;
}

void ss_sorter_unmask_nulls(ss_sorter *sorter)
{
    sorter->keys.no_key_is_null = true;
}

void ss_sorter_be_frugal(ss_sorter *sorter)
{
    sorter->most_held = FRUGAL_BYTES;
}

static void enter_row(run_merge *merge, uint32_t index, const ss_packed_row *row)
{
    merge->runs[index].row = row;
    if (row)
        ss_tournament_enter(&merge->tournament, index, ss_packed_row_head(row));
    else
        ss_tournament_retire(&merge->tournament, index);
}

static void begin_merge(ss_sorter *sorter, sorted_run *runs, size_t count)
{
    run_merge *merge = &sorter->merge;
    *merge = (run_merge){.runs = runs};
    ss_tournament_init(&merge->tournament, sorter->query, count);
    for (uint32_t i = 0; i < count; i++) {
        runs[i].run.block_size = SS_MIN(runs[i].run.block_size, sorter->most_held / count);
        enter_row(merge, i, ss_run_refill(&runs[i].run));
    }
    ss_tournament_begin(&merge->tournament);
}

/* The next rows, at most SS_BATCH_ROWS, and fewer where a run must be refilled, which would move them. */
static uint32_t merge_rows(run_merge *merge, const ss_packed_row **rows)
{
    ss_tournament *tournament = &merge->tournament;
    if (merge->winner_is_drained) {
        enter_row(merge, tournament->losers[0], ss_run_refill(&merge->runs[tournament->losers[0]].run));
        ss_tournament_replay(tournament);
        merge->winner_is_drained = false;
    }
    uint32_t count = 0;
    while (count < SS_BATCH_ROWS && !merge->winner_is_drained && !ss_tournament_is_over(tournament)) {
        uint32_t winner = tournament->losers[0];
        const ss_packed_row *next = ss_run_take(&merge->runs[winner].run);
        rows[count++] = merge->runs[winner].row;
        merge->winner_is_drained = !next;
        if (next) {
            enter_row(merge, winner, next);
            ss_tournament_replay(tournament);
        }
    }
    return count;
}

static void end_merge(ss_query *query, run_merge *merge)
{
    for (uint32_t i = 0; i < merge->tournament.count; i++)
        ss_run_free(&merge->runs[i].run);
    ss_tournament_free(&merge->tournament, query);
}

/* Keeps the runs few, as a counter carries: FAN_IN of one generation become one of the next. */
static bool combine_runs(ss_sorter *sorter)
{
    while (sorter->runs.count >= FAN_IN && !ss_failed(sorter->query)) {
        sorted_run *first = sorter->runs.items + sorter->runs.count - FAN_IN;
        if (first->generation != first[FAN_IN - 1].generation)
            break;
        sorted_run combined = {ss_run_begin(sorter->file), first->generation + 1, NULL};
        const ss_packed_row *rows[SS_BATCH_ROWS];
        begin_merge(sorter, first, FAN_IN);
        for (uint32_t count; (count = merge_rows(&sorter->merge, rows));)
            for (uint32_t i = 0; i < count; i++)
                if (!ss_run_write(&combined.run, rows[i]))
                    return false;
        end_merge(sorter->query, &sorter->merge);
        ss_run_end(&combined.run);
        *first = combined;
        sorter->runs.count -= FAN_IN - 1;
    }
    return !ss_failed(sorter->query);
}

static void sort_held_rows(ss_sorter *sorter)
{
    ss_radix_sort(sorter->query, sorter->items, sorter->count);
    if (sorter->count < sorter->limit)
        return;
    sorter->count = sorter->limit;
    sorter->cutoff.len = 0;
    if (sorter->count)
        ss_put(&sorter->cutoff, ss_packed_row_head(sorter->items[sorter->count - 1].row));
}

static void drop_held_rows(ss_sorter *sorter)
{
    ss_rowstore_clear(&sorter->store);
    ss_free(sorter->query, sorter->items);
    sorter->items = NULL;
    sorter->count = sorter->capacity = 0;
}

bool ss_sorter_set_aside(ss_sorter *sorter)
{
    if (!sorter->file && !(sorter->file = ss_spill_file_open(sorter->query)))
        return false;
    sort_held_rows(sorter);
    ss_run run = ss_run_begin(sorter->file);
    for (size_t i = 0; i < sorter->count; i++) {
        __builtin_prefetch(sorter->items[SS_MIN(i + 8, sorter->count - 1)].row);
        if (!ss_run_write(&run, sorter->items[i].row))
            return false;
    }
    if (!ss_run_end(&run))
        return false;
    drop_held_rows(sorter);
    ss_push(&sorter->query->arena, &sorter->runs, (sorted_run){.run = run});
    return combine_runs(sorter);
}

static void drop_surplus(ss_sorter *sorter)
{
    sort_held_rows(sorter);
    ss_arena kept = {.query = sorter->query};
    for (ss_sort_item *item = sorter->items; item < sorter->items + sorter->count; item++) {
        item->row = ss_packed_row_move(item->row, &kept);
        item->word = ss_sort_key_word(ss_packed_row_head(item->row), 0);
    }
    ss_arena_free(&sorter->store.arena);
    sorter->store.arena = kept;
}

bool ss_sorter_add(ss_sorter *sorter, const ss_batch *batch)
{
    if (sorter->count + batch->rows > sorter->capacity) {
        sorter->capacity += sorter->capacity / 2 + batch->rows;
        sorter->items = ss_realloc(sorter->query, sorter->items, sorter->capacity, sizeof(ss_sort_item));
    }
    ss_sort_keys_encode(&sorter->keys, &sorter->order, batch);
    ss_rowstore_begin(&sorter->store, batch);
    for (uint32_t row = 0; row < batch->rows; row++) {
        ss_str key = ss_sort_key_of(&sorter->keys, row);
        if (!sorter->cutoff.len || ss_str_compare(key, ss_buffer_str(&sorter->cutoff)) < 0)
            sorter->items[sorter->count++] =
                (ss_sort_item){ss_sort_key_word(key, 0), ss_rowstore_add(&sorter->store, row, key)};
    }
    if (sorter->count / 2 > sorter->limit && sorter->count > LEAST_SURPLUS)
        drop_surplus(sorter);
    size_t held = sorter->store.arena.size + sorter->capacity * sizeof(ss_sort_item);
    return (held <= sorter->most_held && !ss_should_spill(sorter->query, held)) ||
           ss_sorter_set_aside(sorter);
}

bool ss_sorter_finish(ss_sorter *sorter)
{
    sorter->is_reading = true;
    ss_buffer_free(&sorter->keys.bytes);
    if (!sorter->file)
        sort_held_rows(sorter);
    else if (ss_sorter_set_aside(sorter))
        begin_merge(sorter, sorter->runs.items, sorter->runs.count);
    return !ss_failed(sorter->query);
}

/* Lists are unpacked into new memory, so a batch of large rows is short. */
static uint32_t held_rows(const ss_sorter *sorter, const ss_packed_row **rows)
{
    uint32_t count = 0;
    size_t average = sorter->store.arena.size / (sorter->count + 1) + 1;
    size_t most = SS_MIN((size_t)SS_BATCH_ROWS, SS_BATCH_BYTES / average + 1);
    for (; count < most && sorter->given + count < sorter->count; count++)
        rows[count] = sorter->items[sorter->given + count].row;
    return count;
}

const ss_batch *ss_sorter_next(ss_sorter *sorter)
{
    if (!sorter->is_reading && !ss_sorter_finish(sorter))
        return NULL;
    const ss_packed_row *rows[SS_BATCH_ROWS];
    uint32_t count = sorter->file ? merge_rows(&sorter->merge, rows) : held_rows(sorter, rows);
    count = (uint32_t)SS_MIN((uint64_t)count, sorter->limit - sorter->given);
    if (!count || ss_failed(sorter->query))
        return NULL;
    sorter->given += count;
    ss_builder_reset(&sorter->out);
    sorter->out.batch.rows = count;
    ss_rowstore_unpack(&sorter->store, rows, count, &sorter->out);
    return &sorter->out.batch;
}

void ss_sorter_free(ss_sorter *sorter)
{
    if (!sorter)
        return;
    end_merge(sorter->query, &sorter->merge);
    ss_spill_file_close(sorter->file);
    ss_buffer_free(&sorter->keys.bytes);
    ss_buffer_free(&sorter->cutoff);
    ss_rowstore_free(&sorter->store);
    ss_builder_free(&sorter->out);
    ss_free(sorter->query, sorter->items);
    ss_free(sorter->query, sorter);
}
