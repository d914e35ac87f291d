#include "engine/core/memory.h"

#include "engine/core/query.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { ALIGNMENT = 16, FIRST_CHUNK = 4096, LARGEST_CHUNK = 256 * 1024, PAGE = 4096 };

/* Touching and freeing memory a small page at a time would be a third of a large sort. */
enum { HUGE_BLOCK = 4 * 1024 * 1024, HUGE_ARENA = 4 * HUGE_BLOCK };

struct ss_block {
    _Alignas(ALIGNMENT) ss_block *next;
    ss_block **link;
    size_t size;
};

struct ss_chunk {
    ss_chunk *previous;
    size_t size;
};

static void attach(ss_heap *heap, ss_block *block)
{
    block->next = heap->blocks;
    block->link = &heap->blocks;
    if (block->next)
        block->next->link = &block->next;
    heap->blocks = block;
    heap->used += block->size;
}

static void detach(ss_heap *heap, const ss_block *block)
{
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    heap->used -= block->size;
}

static void require_room(ss_query *query, size_t bytes)
{
    const ss_heap *heap = &query->heap;
    if (heap->used > heap->limit || bytes > heap->limit - heap->used)
        ss_abort(query, "the query needs more than its %zu bytes of memory (solrstream_max_memory)",
                 heap->limit);
}

/* Saturates at a size that no budget allows, with room left to add a header. */
static size_t product(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2 ? SIZE_MAX / 2 : bytes;
}

void *ss_realloc(ss_query *query, void *memory, size_t count, size_t size)
{
    ss_block *old = memory ? (ss_block *)memory - 1 : NULL;
    size_t bytes = product(count, size) + sizeof(ss_block);
    size_t before = old ? old->size : 0;
    require_room(query, bytes > before ? bytes - before : 0);
    if (old)
        detach(&query->heap, old);
    ss_block *block = realloc(old, bytes); // NOLINT(clang-analyzer-optin.portability.UnixAPI): never 0
    if (!block) {
        if (old)
            attach(&query->heap, old);
        ss_abort(query, "the gateway is out of memory");
    }
    if (bytes >= HUGE_BLOCK)
        (void)madvise((char *)block - (uintptr_t)block % PAGE, bytes + (uintptr_t)block % PAGE,
                      MADV_HUGEPAGE);
    block->size = bytes;
    attach(&query->heap, block);
    return block + 1;
}

void *ss_alloc(ss_query *query, size_t count, size_t size)
{
    return ss_realloc(query, NULL, count, size);
}

void ss_free(ss_query *query, void *memory)
{
    if (!memory)
        return;
    ss_block *block = (ss_block *)memory - 1;
    detach(&query->heap, block);
    free(block);
}

void ss_charge(ss_query *query, size_t bytes)
{
    require_room(query, bytes);
    query->heap.used += bytes;
}

void ss_refund(ss_query *query, size_t bytes)
{
    query->heap.used -= bytes;
}

void ss_heap_destroy(ss_heap *heap)
{
    for (ss_block *block = heap->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    heap->blocks = NULL;
    heap->used = 0;
}

/* Only an arena that is large already, and only where the budget has room to spare, takes huge chunks. */
static size_t usual_chunk(const ss_arena *arena)
{
    const ss_heap *heap = &arena->query->heap;
    if (arena->size >= HUGE_ARENA && heap->limit - heap->used >= HUGE_ARENA)
        return HUGE_BLOCK * (arena->size >= 4 * (size_t)HUGE_ARENA ? (size_t)2 : 1);
    return SS_MIN(SS_MAX(arena->size, (size_t)FIRST_CHUNK), (size_t)LARGEST_CHUNK);
}

void ss_arena_extend(ss_arena *arena, size_t size)
{
    size_t room = SS_MAX(usual_chunk(arena), product(size, 1) + ALIGNMENT);
    ss_chunk *chunk = ss_alloc(arena->query, 1, sizeof(ss_chunk) + room);
    *chunk = (ss_chunk){arena->chunks, room};
    arena->chunks = chunk;
    arena->size += room;
    arena->next = (char *)(chunk + 1);
    arena->room = room;
}

void *ss_arena_alloc(ss_arena *arena, size_t count, size_t size)
{
    size_t bytes = product(count, size);
    if (bytes + ALIGNMENT > arena->room)
        ss_arena_extend(arena, bytes);
    size_t padding = -(uintptr_t)arena->next & (ALIGNMENT - 1);
    char *memory = ss_arena_bytes(arena, padding + bytes) + padding;
    for (size_t done = 0; done < bytes; done += LARGEST_CHUNK) {
        size_t step = SS_MIN(bytes - done, (size_t)LARGEST_CHUNK);
        memset(memory + done, 0, step);
        ss_tick(arena->query, step / 64);
    }
    return memory;
}

static void free_chunks(ss_query *query, ss_chunk *chunk)
{
    for (ss_chunk *previous; chunk; chunk = previous) {
        size_t size = chunk->size;
        previous = chunk->previous;
        ss_free(query, chunk);
        ss_tick(query, size / 256);
    }
}

void ss_arena_reset(ss_arena *arena)
{
    ss_chunk *kept = arena->chunks;
    if (!kept || kept->size > LARGEST_CHUNK) {
        ss_arena_free(arena);
        return;
    }
    free_chunks(arena->query, kept->previous);
    kept->previous = NULL;
    arena->next = (char *)(kept + 1);
    arena->size = arena->room = kept->size;
}

void ss_arena_free(ss_arena *arena)
{
    ss_chunk *chunks = arena->chunks;
    *arena = (ss_arena){.query = arena->query};
    free_chunks(arena->query, chunks);
}

void ss_arena_hand_over(ss_arena *arena, ss_heap *heap)
{
    for (ss_chunk *chunk = arena->chunks; chunk; chunk = chunk->previous) {
        ss_block *block = (ss_block *)chunk - 1;
        detach(&arena->query->heap, block);
        attach(heap, block);
    }
    *arena = (ss_arena){.query = arena->query};
}

ss_str ss_str_copy(ss_arena *arena, ss_str s)
{
    char *copy = ss_arena_bytes(arena, s.len + 1);
    if (s.len)
        memcpy(copy, s.data, s.len);
    copy[s.len] = '\0';
    return (ss_str){copy, s.len};
}

ss_str ss_vsprintf(ss_arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int measured = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t len = (size_t)SS_MAX(measured, 0);
    char *text = ss_arena_bytes(arena, len + 1);
    (void)vsnprintf(text, len + 1, format, arguments);
    return (ss_str){text, len};
}

ss_str ss_sprintf(ss_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ss_str text = ss_vsprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *ss_list_grow(ss_arena *arena, const void *items, size_t count, size_t size, size_t *capacity)
{
    size_t wanted = SS_MAX(2 * count, (size_t)4);
    void *grown = ss_arena_alloc(arena, wanted, size);
    if (count)
        memcpy(grown, items, count * size);
    *capacity = wanted;
    return grown;
}
