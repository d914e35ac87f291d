/*
 * A query's memory. All of it is charged to solrstream_max_memory, and freed when the query ends.
 *
 * No allocation returns NULL: one that the budget refuses stops the query where it stands, as a deadline
 * or a lost client does (see ss_abort). So nothing here may be called from inside a library's callback.
 */
#pragma once

#include "engine/core/str.h"

#include <stdarg.h>

#define SS_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct ss_query ss_query;
typedef struct ss_block ss_block;

typedef struct {
    ss_block *blocks;
    size_t used;
    size_t limit;
} ss_heap;

/* Blocks that grow or are freed on their own. The bytes are not cleared. */
void *ss_alloc(ss_query *query, size_t count, size_t size) __attribute__((returns_nonnull));
void *ss_realloc(ss_query *query, void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void ss_free(ss_query *query, void *memory);

/* Accounts for memory that a library allocates itself. */
void ss_charge(ss_query *query, size_t bytes);
void ss_refund(ss_query *query, size_t bytes);

void ss_heap_destroy(ss_heap *heap);

/* Many small things that die together. An empty arena is `(ss_arena){.query = query}`. */
typedef struct ss_chunk ss_chunk;
typedef struct {
    ss_query *query;
    char *next;
    size_t room;
    ss_chunk *chunks;
    size_t size; /* of all chunks */
} ss_arena;

void ss_arena_extend(ss_arena *arena, size_t size);

/* Unaligned and not cleared. */
static inline char *ss_arena_bytes(ss_arena *arena, size_t size)
{
    if (size >= arena->room)
        ss_arena_extend(arena, size);
    char *bytes = arena->next;
    arena->next += size;
    arena->room -= size;
    return bytes;
}

/* Aligned and cleared. */
void *ss_arena_alloc(ss_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define ss_new_array(arena, type, count) ((type *)ss_arena_alloc((arena), (count), sizeof(type)))
#define ss_new(arena, type) ss_new_array(arena, type, 1)

/* Forgets the contents, but keeps memory for the next use. */
void ss_arena_reset(ss_arena *arena);
void ss_arena_free(ss_arena *arena);

/* Moves the arena's memory to `heap`, where it outlives the query. */
void ss_arena_hand_over(ss_arena *arena, ss_heap *heap);

/* The results of these three are also NUL-terminated. */
ss_str ss_str_copy(ss_arena *arena, ss_str s);
ss_str ss_sprintf(ss_arena *arena, const char *format, ...) SS_PRINTF(2);
ss_str ss_vsprintf(ss_arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* A list in an arena; {0} is empty. A copy of the struct shares the items: see ss_list_copy. */
#define SS_LIST(type)                                                                                        \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

void *ss_list_grow(ss_arena *arena, const void *items, size_t count, size_t size, size_t *capacity)
    __attribute__((returns_nonnull));

#define ss_push(arena, list, ...)                                                                            \
    do {                                                                                                     \
        __typeof__(*(list)->items) pushed_ = __VA_ARGS__;                                                    \
        if ((list)->count >= (list)->capacity)                                                               \
            (list)->items =                                                                                  \
                ss_list_grow((arena), (list)->items, (list)->count, sizeof pushed_, &(list)->capacity);      \
        (list)->items[(list)->count++] = pushed_;                                                            \
    } while (0)

/* The same items in a list of its own: pushing onto it leaves the original alone. */
#define ss_list_copy(list) ((__typeof__(list)){(list).items, (list).count, 0})

/* SS_EACH(key, plan->order) use(key->name); */
#define SS_EACH(item, list)                                                                                  \
    for (__auto_type item = (list).items; item && item != (list).items + (list).count; item++)

typedef SS_LIST(ss_str) ss_strs;
