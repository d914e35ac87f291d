/* The values that fill columns. A value borrows what it points to; a zeroed one is null. */
#pragma once

#include "engine/core/name.h"

typedef enum {
    SS_NULL, /* also a field that a tuple does not have */
    SS_BOOL,
    SS_INT,
    SS_DOUBLE, /* a 32-bit float enters as the double of its shortest decimal */
    SS_DATE,   /* milliseconds since 1970, in `integer` */
    SS_STRING,
    SS_ARRAY,
    SS_VECTOR, /* an array of numbers, packed */
    SS_TUPLE,
    SS_OBJECT, /* a matrix, a model, a distribution */
} ss_type;

typedef enum {
    SS_DATE_ONLY = 1, /* SS_DATE: written without its time, as SQL's DATE */
    SS_WHOLE = 2,     /* SS_VECTOR: the items are integers */
    SS_NO_KEY = 4,    /* SS_STRING: the "NULL" that rollup writes for the group without a key */
    SS_NO_ROW = 8,    /* SS_TUPLE: a mere map, which an answer never sends as a tuple of its own */
} ss_value_flag;

typedef struct ss_entry ss_entry;
typedef struct ss_object ss_object;

struct ss_value {
    uint8_t type;
    uint8_t flags;
    uint32_t len; /* bytes of a string, items of an array or vector, entries of a tuple */
    union {
        int64_t integer; /* also 0 or 1 for a boolean */
        double number;
        const char *text;
        const ss_value *items;
        const double *numbers;
        const ss_entry *entries;
        const ss_object *object;
    };
};

struct ss_entry {
    ss_str name;
    ss_value value;
};

typedef struct {
    const char *name; /* for errors: "a matrix" */
    /* The object as a client sees it: arrays, tuples and scalars in `arena`. */
    ss_value (*plain)(const ss_object *object, ss_arena *arena);
} ss_object_class;

/* The first member of every object. Objects never change, and live in the query's arena. */
struct ss_object {
    const ss_object_class *class;
};

typedef SS_LIST(ss_value) ss_values;
typedef SS_LIST(ss_entry) ss_entries;

/* For static tables. */
#define SS_STRING_CONSTANT(literal)                                                                          \
    {                                                                                                        \
        .type = SS_STRING, .len = sizeof(literal) - 1, .text = "" literal                                    \
    }

#define SS_NULL_VALUE ((ss_value){.type = SS_NULL})

static inline ss_value ss_bool(bool truth)
{
    return (ss_value){.type = SS_BOOL, .integer = truth};
}

static inline ss_value ss_int(int64_t integer)
{
    return (ss_value){.type = SS_INT, .integer = integer};
}

static inline ss_value ss_double(double number)
{
    return (ss_value){.type = SS_DOUBLE, .number = number};
}

static inline ss_value ss_date(int64_t milliseconds)
{
    return (ss_value){.type = SS_DATE, .integer = milliseconds};
}

static inline ss_value ss_string(ss_str text)
{
    return (ss_value){.type = SS_STRING, .len = (uint32_t)text.len, .text = text.data};
}

static inline ss_value ss_array(const ss_value *items, size_t count)
{
    return (ss_value){.type = SS_ARRAY, .len = (uint32_t)count, .items = items};
}

static inline ss_value ss_vector(const double *numbers, size_t count)
{
    return (ss_value){.type = SS_VECTOR, .len = (uint32_t)count, .numbers = numbers};
}

static inline ss_value ss_tuple(const ss_entry *entries, size_t count)
{
    return (ss_value){.type = SS_TUPLE, .len = (uint32_t)count, .entries = entries};
}

static inline ss_value ss_object_value(const ss_object *object)
{
    return (ss_value){.type = SS_OBJECT, .object = object};
}

/* NULL unless the value is an object of this class. */
static inline const ss_object *ss_as_object(const ss_value *value, const ss_object_class *class)
{
    return value->type == SS_OBJECT && value->object->class == class ? value->object : NULL;
}

static inline bool ss_is_number(const ss_value *value)
{
    return value->type == SS_INT || value->type == SS_DOUBLE;
}

static inline bool ss_is_list(const ss_value *value)
{
    return value->type == SS_ARRAY || value->type == SS_VECTOR;
}

static inline bool ss_is_true(const ss_value *value)
{
    return value->type == SS_BOOL && value->integer;
}

/* Of a number. */
static inline double ss_as_double(const ss_value *value)
{
    return value->type == SS_INT ? (double)value->integer : value->number;
}

/* Of a string. */
static inline ss_str ss_as_str(const ss_value *value)
{
    return (ss_str){value->text, value->len};
}

/* Of an array or a vector. */
static inline ss_value ss_item(const ss_value *list, size_t index)
{
    if (list->type == SS_ARRAY)
        return list->items[index];
    return list->flags & SS_WHOLE ? ss_int((int64_t)list->numbers[index]) : ss_double(list->numbers[index]);
}

/* The entry of that name. A null value if there is none, or if `tuple` is no tuple; so calls can nest. */
const ss_value *ss_get(const ss_value *tuple, const char *name);
const ss_value *ss_get_str(const ss_value *tuple, ss_str name);

/* Empty unless that entry is a string. */
static inline ss_str ss_get_text(const ss_value *tuple, const char *name)
{
    const ss_value *value = ss_get(tuple, name);
    return value->type == SS_STRING ? ss_as_str(value) : SS_STR("");
}

/* Empty if `tuple` is no tuple. */
static inline ss_entries ss_entries_of(const ss_value *tuple)
{
    return tuple->type == SS_TUPLE ? (ss_entries){(ss_entry *)tuple->entries, tuple->len, 0}
                                   : (ss_entries){0};
}

void ss_entries_add(ss_arena *arena, ss_entries *entries, const char *name, ss_value value);

/* A copy that borrows nothing but objects. */
ss_value ss_value_copy(ss_arena *arena, const ss_value *value);

/*
 * The one order of all values: null, booleans, numbers by value (NaN last), dates, strings by code point,
 * then lists and tuples item by item. Two values are the same key when this gives 0, as 8 and 8.0 are.
 */
int ss_value_compare(const ss_value *a, const ss_value *b);

static inline bool ss_value_equal(const ss_value *a, const ss_value *b)
{
    if (a->type == SS_STRING && b->type == SS_STRING)
        return ss_str_equal(ss_as_str(a), ss_as_str(b));
    if (a->type == SS_INT && b->type == SS_INT)
        return a->integer == b->integer;
    return ss_value_compare(a, b) == 0;
}

/* Equal values have equal hashes. */
uint64_t ss_value_hash(const ss_value *value, uint64_t seed);

/* The value as plain text: 3, 3.0, true, 2024-01-05T07:00:00Z, null, [a, b]. A string is itself. */
void ss_put_value(ss_buffer *buffer, const ss_value *value);
ss_str ss_value_text(ss_arena *arena, const ss_value *value);

/* For errors: `the string "x"`, `the number 3`, `an array of 4`. */
const char *ss_value_describe(ss_query *query, const ss_value *value);
