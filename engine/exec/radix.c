#include "engine/exec/radix.h"

#include "engine/exec/sortkey.h"

enum { FEW = 24, MOST_BITS = 11, PREFETCH_AHEAD = 24 };

/* Items whose keys agree before `offset`, and whose words hold the eight bytes from there. */
typedef struct {
    ss_sort_item *items;
    size_t count;
    size_t offset;
} range;

typedef struct {
    ss_query *query;
    ss_sort_item *spare;
    ss_arena arena;
    SS_LIST(range) pending; /* not recursion: keys can be long */
} sort_state;

static bool comes_before(const ss_sort_item *a, const ss_sort_item *b)
{
    if (a->word != b->word)
        return a->word < b->word;
    return ss_str_compare(ss_packed_row_head(a->row), ss_packed_row_head(b->row)) < 0;
}

static void insertion_sort(ss_query *query, range part)
{
    for (size_t i = 1; i < part.count; i++) {
        ss_sort_item item = part.items[i];
        size_t at = i;
        for (; at && comes_before(&item, &part.items[at - 1]); at--)
            part.items[at] = part.items[at - 1];
        part.items[at] = item;
        ss_tick(query, 1 + (i - at) * (1 + part.offset / 64));
    }
}

static void schedule(sort_state *state, range part)
{
    if (part.count <= FEW)
        insertion_sort(state->query, part);
    else
        ss_push(&state->arena, &state->pending, part);
}

static void load_next_words(sort_state *state, range part)
{
    part.offset += sizeof(uint64_t);
    if (part.offset >= part.items[0].row->head_size)
        return;
    for (size_t i = 0; i < SS_MIN(part.count, (size_t)PREFETCH_AHEAD); i++)
        __builtin_prefetch(part.items[i].row->bytes + part.offset);
    for (size_t i = 0; i < part.count; i++) {
        if (i + PREFETCH_AHEAD < part.count)
            __builtin_prefetch(part.items[i + PREFETCH_AHEAD].row->bytes + part.offset);
        part.items[i].word = ss_sort_key_word(ss_packed_row_head(part.items[i].row), part.offset);
        ss_tick(state->query, 1);
    }
    schedule(state, part);
}

/* Distributes the items by the highest bits in which their words differ. */
static void distribute(sort_state *state, range part, uint64_t differing)
{
    int bits = SS_MIN(MOST_BITS, 61 - __builtin_clzll(part.count));
    int shift = SS_MAX(0, 64 - __builtin_clzll(differing) - bits);
    size_t mask = ((size_t)1 << bits) - 1, ends[(1 << MOST_BITS) + 1];
    memset(ends, 0, (mask + 2) * sizeof *ends);
    for (size_t i = 0; i < part.count; i++) {
        ends[(part.items[i].word >> shift & mask) + 1]++;
        state->spare[i] = part.items[i];
        ss_tick(state->query, 1);
    }
    for (size_t digit = 1; digit <= mask; digit++)
        ends[digit] += ends[digit - 1];
    for (size_t i = 0; i < part.count; i++) {
        part.items[ends[state->spare[i].word >> shift & mask]++] = state->spare[i];
        ss_tick(state->query, 1);
    }
    for (size_t digit = 0, start = 0; digit <= mask; start = ends[digit++])
        schedule(state, (range){part.items + start, ends[digit] - start, part.offset});
}

void ss_radix_sort(ss_query *query, ss_sort_item *items, size_t count)
{
    sort_state state = {query, ss_alloc(query, count, sizeof *items), {.query = query}, {0}};
    schedule(&state, (range){items, count, 0});
    while (state.pending.count) {
        range part = state.pending.items[--state.pending.count];
        uint64_t differing = 0;
        for (size_t i = 1; i < part.count; i++) {
            differing |= part.items[i].word ^ part.items[0].word;
            if (i % 1024 == 0)
                ss_tick(query, 128);
        }
        if (differing)
            distribute(&state, part, differing);
        else
            load_next_words(&state, part);
    }
    ss_arena_free(&state.arena);
    ss_free(query, state.spare);
}
