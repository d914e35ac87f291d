#include "engine/core/value.h"

#include "engine/core/date.h"
#include "engine/core/number.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

const ss_value *ss_get_str(const ss_value *tuple, ss_str name)
{
    static const ss_value null;
    for (uint32_t i = 0; tuple->type == SS_TUPLE && i < tuple->len; i++)
        if (ss_str_equal(tuple->entries[i].name, name))
            return &tuple->entries[i].value;
    return &null;
}

const ss_value *ss_get(const ss_value *tuple, const char *name)
{
    return ss_get_str(tuple, ss_str_of(name));
}

void ss_entries_add(ss_arena *arena, ss_entries *entries, const char *name, ss_value value)
{
    ss_push(arena, entries, (ss_entry){ss_str_of(name), value});
}

static ss_value copy_container(ss_arena *arena, ss_value value)
{
    ss_check_stack(arena->query);
    ss_tick(arena->query, value.len);
    if (value.type == SS_VECTOR) {
        double *numbers = ss_new_array(arena, double, value.len);
        if (value.len)
            memcpy(numbers, value.numbers, value.len * sizeof *numbers);
        value.numbers = numbers;
    } else if (value.type == SS_ARRAY) {
        ss_value *items = ss_new_array(arena, ss_value, value.len);
        for (uint32_t i = 0; i < value.len; i++)
            items[i] = ss_value_copy(arena, &value.items[i]);
        value.items = items;
    } else {
        ss_entry *entries = ss_new_array(arena, ss_entry, value.len);
        for (uint32_t i = 0; i < value.len; i++) {
            entries[i].name = ss_str_copy(arena, value.entries[i].name);
            entries[i].value = ss_value_copy(arena, &value.entries[i].value);
        }
        value.entries = entries;
    }
    return value;
}

ss_value ss_value_copy(ss_arena *arena, const ss_value *value)
{
    ss_value copy = *value;
    if (copy.type == SS_STRING) {
        copy.text = ss_str_copy(arena, ss_as_str(value)).data;
        ss_tick(arena->query, 1 + copy.len / 64);
    } else if (ss_is_list(&copy) || copy.type == SS_TUPLE) {
        copy = copy_container(arena, copy);
    }
    return copy;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_doubles(double a, double b)
{
    return isunordered(a, b) ? ORDER(isnan(a) != 0, isnan(b) != 0) : ORDER(a, b);
}

/* Exact, although no double holds every integer. */
static int compare_int_with_double(int64_t integer, double number)
{
    int order = compare_doubles((double)integer, number);
    if (order)
        return order;
    return number >= 0x1p63 ? -1 : ORDER(integer, (int64_t)number);
}

static int rank_of(const ss_value *value)
{
    return value->type == SS_DOUBLE ? SS_INT : value->type == SS_VECTOR ? SS_ARRAY : value->type;
}

static ss_value member(const ss_value *container, uint32_t index)
{
    return container->type == SS_TUPLE ? container->entries[index].value : ss_item(container, index);
}

static int compare_containers(const ss_value *a, const ss_value *b)
{
    for (uint32_t i = 0; i < a->len && i < b->len; i++) {
        ss_value left = member(a, i), right = member(b, i);
        int order = a->type == SS_TUPLE ? ss_str_compare(a->entries[i].name, b->entries[i].name) : 0;
        if (order || (order = ss_value_compare(&left, &right)))
            return order;
    }
    return ORDER(a->len, b->len);
}

int ss_value_compare(const ss_value *a, const ss_value *b)
{
    if (rank_of(a) != rank_of(b))
        return ORDER(rank_of(a), rank_of(b));
    switch (a->type) {
    case SS_NULL:
        return 0;
    case SS_STRING:
        return ss_str_compare(ss_as_str(a), ss_as_str(b));
    case SS_DOUBLE:
        return b->type == SS_INT ? -compare_int_with_double(b->integer, a->number)
                                 : compare_doubles(a->number, b->number);
    case SS_ARRAY:
    case SS_VECTOR:
    case SS_TUPLE:
        return compare_containers(a, b);
    case SS_OBJECT:
        return ORDER((uintptr_t)a->object, (uintptr_t)b->object);
    default:
        return b->type == SS_DOUBLE ? compare_int_with_double(a->integer, b->number)
                                    : ORDER(a->integer, b->integer);
    }
}

uint64_t ss_value_hash(const ss_value *value, uint64_t seed)
{
    int64_t bits = value->integer;
    switch (value->type) {
    case SS_STRING:
        return XXH3_64bits_withSeed(value->text, value->len, seed);
    case SS_ARRAY:
    case SS_VECTOR:
    case SS_TUPLE:
        for (uint32_t i = 0; i < value->len; i++) {
            ss_value item = member(value, i);
            seed = ss_value_hash(&item, seed);
        }
        return seed;
    case SS_DOUBLE:
        if (isnan(value->number))
            bits = 0;
        else
            ss_double_to_int(value->number, &bits);
        break;
    case SS_NULL:
        bits = INT64_MIN;
        break;
    default:
        break;
    }
    return XXH3_64bits_withSeed(&bits, sizeof bits, seed);
}

static void put_container(ss_buffer *buffer, const ss_value *value)
{
    bool named = value->type == SS_TUPLE;
    ss_check_stack(buffer->query);
    ss_put_char(buffer, named ? '{' : '[');
    for (uint32_t i = 0; i < value->len; i++) {
        ss_value item = member(value, i);
        ss_put_text(buffer, i ? ", " : "");
        if (named) {
            ss_put(buffer, value->entries[i].name);
            ss_put_char(buffer, '=');
        }
        ss_put_value(buffer, &item);
        ss_tick(buffer->query, 1);
    }
    ss_put_char(buffer, named ? '}' : ']');
}

void ss_put_value(ss_buffer *buffer, const ss_value *value)
{
    char *text = ss_buffer_reserve(buffer, SS_MAX((size_t)SS_NUMBER_TEXT, (size_t)SS_DATE_TEXT));
    switch (value->type) {
    case SS_NULL:
        ss_put_text(buffer, "null");
        break;
    case SS_BOOL:
        ss_put_text(buffer, value->integer ? "true" : "false");
        break;
    case SS_INT:
        buffer->len += ss_format_int(text, value->integer);
        break;
    case SS_DOUBLE:
        buffer->len += ss_format_double(text, value->number);
        break;
    case SS_DATE:
        buffer->len += ss_format_date(text, value->integer, value->flags & SS_DATE_ONLY);
        break;
    case SS_STRING:
        ss_put(buffer, ss_as_str(value));
        break;
    case SS_OBJECT: {
        ss_arena scratch = {.query = buffer->query};
        ss_value plain = value->object->class->plain(value->object, &scratch);
        ss_put_value(buffer, &plain);
        ss_arena_free(&scratch);
        break;
    }
    default:
        put_container(buffer, value);
    }
}

ss_str ss_value_text(ss_arena *arena, const ss_value *value)
{
    if (value->type == SS_STRING)
        return ss_as_str(value);
    ss_buffer text = {.query = arena->query};
    ss_put_value(&text, value);
    return ss_buffer_finish(&text, arena);
}

const char *ss_value_describe(ss_query *query, const ss_value *value)
{
    ss_arena *arena = &query->arena;
    switch (value->type) {
    case SS_NULL:
        return "null";
    case SS_STRING:
        return ss_sprintf(arena, "the string \"%.*s\"", SS_BRIEF(ss_as_str(value))).data;
    case SS_ARRAY:
    case SS_VECTOR:
        return ss_sprintf(arena, "an array of %u", value->len).data;
    case SS_TUPLE:
        return "a tuple";
    case SS_OBJECT:
        return value->object->class->name;
    default: {
        const char *kind = value->type == SS_BOOL ? "boolean" : value->type == SS_DATE ? "date" : "number";
        return ss_sprintf(arena, "the %s %s", kind, ss_value_text(arena, value).data).data;
    }
    }
}
