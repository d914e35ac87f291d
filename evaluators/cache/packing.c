/*
 * Each value is its ss_value without the pointer, and then what that pointed to, padded to 8 bytes. A matrix
 * is an array of its parts. Any other object is the call that made it: see engine/core/origin.h.
 */
#include "evaluators/cache/packing.h"

#include "engine/core/origin.h"
#include "engine/core/table.h"
#include "evaluators/numeric/matrix.h"

/* The `flags` of a packed object, and the parts that follow it. */
enum { MATRIX, CALL };
enum { ROWS, COLUMNS, CELLS, ROW_LABELS, COLUMN_LABELS, ATTRIBUTES, MATRIX_PARTS };
enum { FUNCTION, ARGS, OPTIONS, DRAW_STATE, CALL_PARTS };

typedef struct {
    ss_call *call;
    ss_buffer *bytes;
    size_t limit;
} packer;

static size_t padded(size_t size)
{
    return (size + 7) / 8 * 8;
}

static bool put_bytes(const packer *p, const void *data, size_t size)
{
    if (padded(size) > p->limit - p->bytes->len)
        return ss_call_fail(p->call, "the value is larger than %zu bytes", p->limit);
    ss_put(p->bytes, (ss_str){data, size});
    ss_put(p->bytes, (ss_str){"\0\0\0\0\0\0\0", padded(size) - size});
    ss_tick(p->call->query, 1 + size / 64);
    return true;
}

static bool pack(const packer *p, ss_value value);

static bool pack_parts(const packer *p, uint8_t kind, const ss_value *parts, size_t count)
{
    return put_bytes(p, &(ss_value){.type = SS_OBJECT, .flags = kind}, sizeof(ss_value)) &&
           pack(p, ss_array(parts, count));
}

static bool pack_matrix(const packer *p, const ss_matrix *matrix)
{
    ss_value parts[] = {
        [ROWS] = ss_int((int64_t)matrix->rows),
        [COLUMNS] = ss_int((int64_t)matrix->columns),
        [CELLS] = ss_vector(matrix->cells, ss_matrix_cells(matrix).count),
        [ROW_LABELS] = matrix->row_labels,
        [COLUMN_LABELS] = matrix->column_labels,
        [ATTRIBUTES] = matrix->attributes,
    };
    return pack_parts(p, MATRIX, parts, MATRIX_PARTS);
}

static bool pack_origin(const packer *p, const ss_object *object)
{
    const ss_origin *origin = ss_find_origin(p->call->query, object);
    if (!origin)
        return ss_call_fail(p->call, "%s can only be stored by the expression that makes it",
                            object->class->name);
    ss_entries options = {0};
    SS_EACH (option, origin->call->options)
        ss_push(p->call->arena, &options, (ss_entry){option->name, ss_string(option->value)});
    ss_value parts[] = {
        [FUNCTION] = ss_string(ss_str_of(origin->call->function->doc.name)),
        [ARGS] = origin->args,
        [OPTIONS] = ss_tuple(options.items, options.count),
        [DRAW_STATE] = ss_int((int64_t)origin->draw_state),
    };
    return pack_parts(p, CALL, parts, CALL_PARTS);
}

static bool pack(const packer *p, ss_value value)
{
    ss_check_stack(p->call->query);
    value = *ss_without_table(&value);
    if (value.type == SS_OBJECT)
        return ss_as_matrix(&value) ? pack_matrix(p, ss_as_matrix(&value)) : pack_origin(p, value.object);
    ss_value head = value;
    if (value.type >= SS_STRING)
        head.integer = 0;
    bool packed = put_bytes(p, &head, sizeof head);
    if (value.type == SS_STRING)
        return packed && put_bytes(p, value.text, value.len);
    if (value.type == SS_VECTOR)
        return packed && put_bytes(p, value.numbers, value.len * sizeof(double));
    for (uint32_t i = 0; packed && value.type == SS_ARRAY && i < value.len; i++)
        packed = pack(p, value.items[i]);
    for (uint32_t i = 0; packed && value.type == SS_TUPLE && i < value.len; i++)
        packed = pack(p, ss_string(value.entries[i].name)) && pack(p, value.entries[i].value);
    return packed;
}

bool ss_pack(ss_call *call, const ss_value *value, size_t limit, ss_buffer *bytes)
{
    return pack(&(packer){call, bytes, limit}, *value);
}

static const void *take(const char **at, size_t size)
{
    const char *taken = *at;
    *at += padded(size);
    return taken;
}

static void rebuild_matrix(ss_call *call, const ss_value *parts, ss_value *value)
{
    /* getCache() remembers it, even where the evaluation would not. */
    ss_matrix *matrix = ss_new(&call->query->arena, ss_matrix);
    *matrix = *ss_result_matrix(call, 0, 0, value);
    *value = ss_object_value(&matrix->object);
    matrix->rows = (size_t)parts[ROWS].integer;
    matrix->columns = (size_t)parts[COLUMNS].integer;
    matrix->cells = (double *)parts[CELLS].numbers;
    matrix->row_labels = parts[ROW_LABELS];
    matrix->column_labels = parts[COLUMN_LABELS];
    matrix->attributes = parts[ATTRIBUTES];
}

/* With the same random numbers, so that a clustering comes out as it was stored. */
static bool repeat_call(ss_call *call, const ss_value *parts, ss_value *value)
{
    ss_query *query = call->query;
    ss_scalars args = {0};
    ss_params options = {0};
    SS_TICKING (query, i, parts[ARGS].len)
        ss_push(&query->arena, &args, ss_scalar_constant(query, parts[ARGS].items[i]));
    SS_TICKING (query, i, parts[OPTIONS].len) {
        const ss_entry *option = &parts[OPTIONS].entries[i];
        ss_push(&query->arena, &options, (ss_param){option->name, ss_as_str(&option->value)});
    }
    const ss_function *function = ss_find_function(query->library->evaluators, ss_as_str(&parts[FUNCTION]));
    const ss_scalar *maker = ss_scalar_call(query, function, args, options, call->scalar->position);
    uint64_t draw_state = query->draw_state;
    query->draw_state = (uint64_t)parts[DRAW_STATE].integer;
    bool made = maker && ss_evaluate_once(maker, &query->arena, value);
    query->draw_state = draw_state;
    return made;
}

static bool unpack(ss_call *call, const char **at, ss_value *value)
{
    ss_arena *arena = &call->query->arena;
    ss_check_stack(call->query);
    ss_tick(call->query, 1);
    *value = *(const ss_value *)take(at, sizeof *value);
    bool unpacked = true;
    if (value->type == SS_STRING) {
        value->text = take(at, value->len);
    } else if (value->type == SS_VECTOR) {
        value->numbers = take(at, value->len * sizeof(double));
    } else if (value->type == SS_ARRAY) {
        ss_value *items = ss_new_array(arena, ss_value, value->len);
        for (uint32_t i = 0; unpacked && i < value->len; i++)
            unpacked = unpack(call, at, &items[i]);
        value->items = items;
    } else if (value->type == SS_TUPLE) {
        ss_entry *entries = ss_new_array(arena, ss_entry, value->len);
        for (uint32_t i = 0; unpacked && i < value->len; i++) {
            ss_value name;
            unpacked = unpack(call, at, &name) && unpack(call, at, &entries[i].value);
            entries[i].name = ss_as_str(&name);
        }
        value->entries = entries;
    } else if (value->type == SS_OBJECT) {
        ss_value parts;
        if (!unpack(call, at, &parts))
            return false;
        if (value->flags == CALL)
            return repeat_call(call, parts.items, value);
        rebuild_matrix(call, parts.items, value);
    }
    return unpacked;
}

bool ss_unpack(ss_call *call, const char *bytes, ss_value *value)
{
    return unpack(call, &bytes, value);
}
