#include "engine/exec/rowstore.h"

/* A value is a byte for its type and flags, then a length for what has one, then its contents. */
enum { FLAG_SHIFT = 4, TYPE_MASK = 15, LONG_LENGTH = 255, LONGEST_PREAMBLE = 9 };

/* Rows are not aligned, so even a short one mostly lies in two cache lines. */
enum { PREFETCH_AHEAD = 24, USUAL_ROW_END = 48 };

void ss_rowstore_init(ss_rowstore *store, ss_query *query)
{
    *store = (ss_rowstore){.arena = {.query = query}, .scratch = {.query = query}};
}

void ss_rowstore_clear(ss_rowstore *store)
{
    ss_arena_reset(&store->arena);
}

void ss_rowstore_free(ss_rowstore *store)
{
    ss_query *query = store->arena.query;
    ss_arena_free(&store->arena);
    ss_buffer_free(&store->scratch);
    ss_free(query, store->columns);
    ss_rowstore_init(store, query);
}

void ss_rowstore_begin(ss_rowstore *store, const ss_batch *batch)
{
    ss_query *query = store->arena.query;
    for (uint32_t i = 0; i < batch->width; i++) {
        if (!ss_names_contain(&store->names, batch->names[i]))
            ss_push(&query->arena, &store->names, batch->names[i]);
        ss_tick(query, 1 + store->names.count / 16);
    }
    if (store->column_capacity < store->names.count) {
        store->column_capacity = store->names.capacity;
        store->columns = ss_realloc(query, store->columns, store->column_capacity, sizeof(void *));
    }
    for (size_t i = 0; i < store->names.count; i++) {
        store->columns[i] = ss_batch_column(batch, store->names.items[i]);
        ss_tick(query, 1 + batch->width / 16);
    }
}

static void pack_items(ss_buffer *out, const ss_value *value);

static inline void pack(ss_buffer *out, const ss_value *value)
{
    char *to = ss_buffer_reserve(out, LONGEST_PREAMBLE);
    *to++ = (char)(value->type | value->flags << FLAG_SHIFT);
    if (value->type == SS_NULL) {
        out->len++;
    } else if (value->type < SS_STRING || value->type == SS_OBJECT) {
        memcpy(to, &value->integer, sizeof value->integer);
        out->len += 1 + sizeof value->integer;
    } else {
        *to++ = (char)SS_MIN(value->len, (uint32_t)LONG_LENGTH);
        memcpy(to, &value->len, sizeof value->len);
        out->len += value->len < LONG_LENGTH ? 2 : 2 + sizeof value->len;
        if (value->type == SS_STRING)
            ss_put(out, ss_as_str(value));
        else
            pack_items(out, value);
    }
}

static void pack_items(ss_buffer *out, const ss_value *value)
{
    ss_check_stack(out->query);
    if (value->type == SS_VECTOR) {
        ss_put(out, (ss_str){(const char *)value->numbers, value->len * sizeof(double)});
        return;
    }
    for (uint32_t i = 0; i < value->len; i++) {
        if (value->type == SS_TUPLE) {
            ss_value name = ss_string(value->entries[i].name);
            pack(out, &name);
        }
        pack(out, value->type == SS_TUPLE ? &value->entries[i].value : &value->items[i]);
        ss_tick(out->query, 1);
    }
}

const ss_packed_row *ss_rowstore_add(ss_rowstore *store, uint32_t row, ss_str head)
{
    ss_buffer *values = &store->scratch;
    values->len = 0;
    for (size_t i = 0; i < store->names.count; i++)
        pack(values, &store->columns[i][row]);
    size_t size = sizeof(ss_packed_row) + head.len + values->len;
    if (size > UINT32_MAX)
        ss_abort(values->query, "a row may hold at most 4 GB");
    ss_packed_row *packed = (ss_packed_row *)ss_arena_bytes(&store->arena, size);
    *packed = (ss_packed_row){(uint32_t)size, (uint32_t)head.len};
    if (head.len)
        memcpy(packed->bytes, head.data, head.len);
    if (values->len)
        memcpy(packed->bytes + head.len, values->data, values->len);
    ss_tick(values->query, 1 + store->names.count / 2 + size / 64);
    return packed;
}

const ss_packed_row *ss_packed_row_move(const ss_packed_row *row, ss_arena *arena)
{
    ss_tick(arena->query, 1 + row->size / 64);
    return memcpy(ss_arena_bytes(arena, row->size), row, row->size);
}

static const char *unpack_items(const char *at, ss_value *value, ss_arena *arena);

/* Returns where the value ends. */
static inline const char *unpack(const char *at, ss_value *value, ss_arena *arena)
{
    uint8_t lead = (uint8_t)*at++;
    *value = (ss_value){.type = lead & TYPE_MASK, .flags = lead >> FLAG_SHIFT};
    if (value->type == SS_NULL)
        return at;
    if (value->type < SS_STRING || value->type == SS_OBJECT) {
        memcpy(&value->integer, at, sizeof value->integer);
        return at + sizeof value->integer;
    }
    value->len = (uint8_t)*at++;
    if (value->len == LONG_LENGTH) {
        memcpy(&value->len, at, sizeof value->len);
        at += sizeof value->len;
    }
    value->text = at;
    return value->type == SS_STRING ? at + value->len : unpack_items(at, value, arena);
}

static const char *unpack_items(const char *at, ss_value *value, ss_arena *arena)
{
    ss_check_stack(arena->query);
    if (value->type == SS_VECTOR) {
        value->numbers = memcpy(ss_new_array(arena, double, value->len), at, value->len * sizeof(double));
        return at + value->len * sizeof(double);
    }
    if (value->type == SS_ARRAY) {
        ss_value *items = ss_new_array(arena, ss_value, value->len);
        for (uint32_t i = 0; i < value->len; i++, ss_tick(arena->query, 1))
            at = unpack(at, &items[i], arena);
        value->items = items;
        return at;
    }
    ss_entry *entries = ss_new_array(arena, ss_entry, value->len);
    for (uint32_t i = 0; i < value->len; i++, ss_tick(arena->query, 1)) {
        ss_value name;
        at = unpack(unpack(at, &name, arena), &entries[i].value, arena);
        entries[i].name = ss_as_str(&name);
    }
    value->entries = entries;
    return at;
}

void ss_rowstore_unpack(ss_rowstore *store, const ss_packed_row *const *rows, uint32_t count, ss_builder *out)
{
    ss_query *query = store->arena.query;
    ss_value **columns = ss_alloc(query, store->names.count, sizeof(void *));
    for (size_t i = 0; i < store->names.count; i++)
        columns[i] = ss_builder_column(out, store->names.items[i]);
    for (uint32_t row = 0; row < count; row++) {
        if (row + PREFETCH_AHEAD < count && rows[row + PREFETCH_AHEAD]) {
            __builtin_prefetch(rows[row + PREFETCH_AHEAD]);
            __builtin_prefetch(rows[row + PREFETCH_AHEAD]->bytes + USUAL_ROW_END);
        }
        if (!rows[row])
            continue;
        const char *at = rows[row]->bytes + rows[row]->head_size;
        for (ss_value **column = columns; at < (const char *)rows[row] + rows[row]->size; column++)
            at = *at == SS_NULL ? at + 1 : unpack(at, &(*column)[row], &out->arena);
        ss_tick(query, 1 + store->names.count / 2);
    }
    ss_free(query, columns);
}
