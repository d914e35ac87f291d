/* Text under construction. An empty buffer is `(ss_buffer){.query = query}`. */
#pragma once

#include "engine/core/memory.h"

typedef struct {
    ss_query *query;
    char *data;
    size_t len;
    size_t capacity;
} ss_buffer;

void ss_buffer_grow(ss_buffer *buffer, size_t extra);

/* Where up to `size` more bytes can go. The caller then adds what it wrote to `len`. */
static inline char *ss_buffer_reserve(ss_buffer *buffer, size_t size)
{
    if (size >= buffer->capacity - buffer->len)
        ss_buffer_grow(buffer, size);
    return buffer->data + buffer->len;
}

static inline void ss_put(ss_buffer *buffer, ss_str s)
{
    if (s.len)
        memcpy(ss_buffer_reserve(buffer, s.len), s.data, s.len);
    buffer->len += s.len;
}

static inline void ss_put_char(ss_buffer *buffer, char c)
{
    *ss_buffer_reserve(buffer, 1) = c;
    buffer->len++;
}

static inline void ss_put_text(ss_buffer *buffer, const char *text)
{
    ss_put(buffer, ss_str_of(text));
}

void ss_put_format(ss_buffer *buffer, const char *format, ...) SS_PRINTF(2);

static inline ss_str ss_buffer_str(const ss_buffer *buffer)
{
    return (ss_str){buffer->data, buffer->len};
}

/* Moves the text to `arena`, NUL-terminated, and frees the buffer. */
ss_str ss_buffer_finish(ss_buffer *buffer, ss_arena *arena);
void ss_buffer_free(ss_buffer *buffer);
