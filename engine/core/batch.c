#include "engine/core/batch.h"

const ss_batch ss_unit_batch = {.rows = 1};

const ss_value *ss_batch_find(const ss_batch *batch, const ss_name *name)
{
    for (uint32_t i = 0; i < batch->width; i++)
        if (batch->names[i] == name)
            return batch->columns[i];
    return NULL;
}

const ss_value *ss_batch_column(const ss_batch *batch, const ss_name *name)
{
    static const ss_value nulls[SS_BATCH_ROWS];
    const ss_value *column = ss_batch_find(batch, name);
    return column ? column : nulls;
}

ss_value ss_batch_tuple(const ss_batch *batch, uint32_t row, ss_arena *arena)
{
    ss_entry *entries = ss_new_array(arena, ss_entry, batch->width);
    size_t count = 0;
    for (uint32_t i = 0; i < batch->width; i++)
        if (batch->columns[i][row].type != SS_NULL && !batch->names[i]->hidden)
            entries[count++] =
                (ss_entry){batch->names[i]->text, ss_value_copy(arena, &batch->columns[i][row])};
    ss_tick(arena->query, 1 + batch->width);
    return ss_tuple(entries, count);
}

ss_selection ss_all_rows(const ss_batch *batch)
{
    static uint16_t identity[SS_BATCH_ROWS];
    for (uint16_t row = 1; !identity[SS_BATCH_ROWS - 1]; row++)
        identity[row] = row;
    return (ss_selection){identity, batch->rows};
}

void ss_builder_init(ss_builder *builder, ss_query *query)
{
    *builder = (ss_builder){.arena = {.query = query}, .max_rows = SS_BATCH_ROWS};
}

void ss_builder_free(ss_builder *builder)
{
    ss_query *query = builder->arena.query;
    for (uint32_t i = 0; i < builder->capacity; i++)
        ss_free(query, builder->storage[i]);
    ss_free(query, builder->storage);
    ss_free(query, builder->batch.names);
    ss_free(query, builder->batch.columns);
    ss_arena_free(&builder->arena);
    ss_builder_init(builder, query);
}

void ss_builder_reset(ss_builder *builder)
{
    builder->batch.rows = builder->batch.width = 0;
    ss_arena_reset(&builder->arena);
}

static void widen(ss_builder *builder)
{
    ss_query *query = builder->arena.query;
    ss_batch *batch = &builder->batch;
    if (builder->capacity == SS_MAX_COLUMNS)
        ss_abort(query, "a stream may have at most %d fields", SS_MAX_COLUMNS);
    uint32_t capacity = builder->capacity ? 2 * builder->capacity : 8;
    batch->names = ss_realloc(query, batch->names, capacity, sizeof(void *));
    batch->columns = ss_realloc(query, batch->columns, capacity, sizeof(void *));
    builder->storage = ss_realloc(query, builder->storage, capacity, sizeof(void *));
    while (builder->capacity < capacity)
        builder->storage[builder->capacity++] = NULL;
}

static uint32_t append_slot(ss_builder *builder, const ss_name *name, const ss_value *column)
{
    ss_batch *batch = &builder->batch;
    if (batch->width == builder->capacity)
        widen(builder);
    batch->names[batch->width] = name;
    batch->columns[batch->width] = column;
    return batch->width++;
}

static uint32_t slot_of(ss_builder *builder, const ss_name *name)
{
    const ss_batch *batch = &builder->batch;
    ss_tick(builder->arena.query, 1 + batch->width / 32);
    for (uint32_t i = 0; i < batch->width; i++)
        if (batch->names[i] == name)
            return i;
    return append_slot(builder, name, ss_batch_column(&ss_unit_batch, name));
}

static ss_value *own(ss_builder *builder, uint32_t slot)
{
    ss_batch *batch = &builder->batch;
    if (!builder->storage[slot])
        builder->storage[slot] = ss_alloc(builder->arena.query, builder->max_rows, sizeof(ss_value));
    ss_value *column = builder->storage[slot];
    if (batch->columns[slot] != column)
        memcpy(column, batch->columns[slot], batch->rows * sizeof(ss_value));
    batch->columns[slot] = column;
    return column;
}

ss_value *ss_builder_column(ss_builder *builder, const ss_name *name)
{
    return own(builder, slot_of(builder, name));
}

void ss_builder_borrow(ss_builder *builder, const ss_name *name, const ss_value *column)
{
    uint32_t slot = slot_of(builder, name);
    builder->batch.columns[slot] = column;
}

void ss_builder_slice(ss_builder *builder, const ss_batch *source, uint32_t from, uint32_t to)
{
    ss_builder_reset(builder);
    for (uint32_t i = 0; i < source->width; i++)
        append_slot(builder, source->names[i], source->columns[i] + from);
    builder->batch.rows = to - from;
}

void ss_builder_view(ss_builder *builder, const ss_batch *source)
{
    ss_builder_slice(builder, source, 0, source->rows);
}

void ss_builder_gather(ss_builder *builder, const ss_batch *source, const uint16_t *index, uint32_t count)
{
    ss_builder_reset(builder);
    for (uint32_t i = 0; i < source->width; i++) {
        const ss_value *from = source->columns[i];
        ss_value *to = own(builder, append_slot(builder, source->names[i], from));
        for (uint32_t row = 0; row < count; row++)
            to[row] = from[index[row]];
        ss_tick(builder->arena.query, 1 + count / 8);
    }
    builder->batch.rows = count;
}

void ss_builder_add_row(ss_builder *builder)
{
    for (uint32_t i = 0; i < builder->batch.width; i++)
        builder->storage[i][builder->batch.rows] = SS_NULL_VALUE;
    builder->batch.rows++;
}

void ss_builder_set(ss_builder *builder, const ss_name *name, ss_value value)
{
    ss_builder_column(builder, name)[builder->batch.rows - 1] = value;
}

void ss_builder_add_tuple(ss_builder *builder, const ss_value *tuple)
{
    ss_builder_add_row(builder);
    for (uint32_t i = 0; i < tuple->len; i++)
        ss_builder_set(builder, ss_intern(builder->arena.query, tuple->entries[i].name),
                       tuple->entries[i].value);
}
