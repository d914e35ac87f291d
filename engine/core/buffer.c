#include "engine/core/buffer.h"

void ss_buffer_grow(ss_buffer *buffer, size_t extra)
{
    size_t needed = buffer->len + SS_MIN(extra, SIZE_MAX / 2) + 1;
    size_t capacity = SS_MAX(needed, buffer->capacity + buffer->capacity / 2 + 256);
    buffer->data = ss_realloc(buffer->query, buffer->data, capacity, 1);
    buffer->capacity = capacity;
}

void ss_put_format(ss_buffer *buffer, const char *format, ...)
{
    ss_arena scratch = {.query = buffer->query};
    va_list arguments;
    va_start(arguments, format);
    ss_put(buffer, ss_vsprintf(&scratch, format, arguments));
    va_end(arguments);
    ss_arena_free(&scratch);
}

ss_str ss_buffer_finish(ss_buffer *buffer, ss_arena *arena)
{
    ss_str text = ss_str_copy(arena, ss_buffer_str(buffer));
    ss_buffer_free(buffer);
    return text;
}

void ss_buffer_free(ss_buffer *buffer)
{
    ss_free(buffer->query, buffer->data);
    *buffer = (ss_buffer){.query = buffer->query};
}
