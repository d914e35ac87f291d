#include "engine/core/table.h"

/* The integers up to this are all doubles too. */
#define EXACT_INTEGERS (INT64_C(1) << 53)

typedef struct {
    const ss_name *name;
    ss_type packed; /* the type of all that `numbers` holds; SS_NULL once `values` has taken over */
    double *numbers;
    ss_value *values;
    uint32_t rows; /* behind the table's if the latest batches lacked the column */
    uint32_t capacity;
} column;

struct ss_table {
    ss_object object;
    ss_query *query;
    SS_LIST(column) columns;
    uint32_t rows;
    ss_value tuples; /* null until they are needed */
};

static ss_value table_tuples(const ss_object *object, ss_arena *arena);

static const ss_object_class table_class = {"a stream", table_tuples};

ss_table *ss_table_create(ss_query *query)
{
    ss_table *table = ss_new(&query->arena, ss_table);
    *table = (ss_table){.object = {&table_class}, .query = query};
    return table;
}

const ss_table *ss_as_table(const ss_value *value)
{
    return value->type == SS_OBJECT && value->object->class == &table_class ? (const ss_table *)value->object
                                                                            : NULL;
}

uint32_t ss_table_rows(const ss_table *table)
{
    return table->rows;
}

static column *find_column(const ss_table *table, const ss_name *name)
{
    ss_tick(table->query, 1 + table->columns.count / 16);
    SS_EACH (held, table->columns)
        if (held->name == name)
            return held;
    return NULL;
}

static ss_value value_at(const column *held, uint32_t row)
{
    if (!held->packed)
        return held->values[row];
    return held->packed == SS_INT ? ss_int((int64_t)held->numbers[row]) : ss_double(held->numbers[row]);
}

static void reserve(ss_query *query, column *held, uint32_t rows)
{
    if (rows <= held->capacity)
        return;
    held->capacity = SS_MAX(rows, held->capacity + held->capacity / 2);
    if (held->packed)
        held->numbers = ss_realloc(query, held->numbers, held->capacity, sizeof(double));
    else
        held->values = ss_realloc(query, held->values, held->capacity, sizeof(ss_value));
}

static void unpack(ss_query *query, column *held)
{
    if (!held->packed)
        return;
    ss_value *values = ss_alloc(query, held->capacity, sizeof(ss_value));
    for (uint32_t row = 0; row < held->rows; row++) {
        values[row] = value_at(held, row);
        ss_tick(query, 1);
    }
    ss_free(query, held->numbers);
    *held = (column){.name = held->name, .values = values, .rows = held->rows, .capacity = held->capacity};
}

static void pad_with_nulls(ss_query *query, column *held, uint32_t rows)
{
    if (held->rows == rows)
        return;
    unpack(query, held);
    reserve(query, held, rows);
    for (; held->rows < rows; ss_tick(query, 1))
        held->values[held->rows++] = SS_NULL_VALUE;
}

/* Appends values for as long as they can be packed, and gives their number. */
static uint32_t append_packed(column *held, const ss_value *values, uint32_t count)
{
    double *numbers = held->numbers + held->rows;
    uint32_t done = 0;
    for (; done < count && values[done].type == held->packed; done++) {
        if (held->packed == SS_INT &&
            (values[done].integer > EXACT_INTEGERS || values[done].integer < -EXACT_INTEGERS))
            break;
        numbers[done] = ss_as_double(&values[done]);
    }
    held->rows += done;
    return done;
}

static void append(ss_query *query, column *held, const ss_value *values, uint32_t count)
{
    reserve(query, held, held->rows + count);
    uint32_t done = held->packed ? append_packed(held, values, count) : 0;
    if (done < count)
        unpack(query, held);
    for (; done < count; done++)
        held->values[held->rows++] = ss_value_copy(&query->arena, &values[done]);
    ss_tick(query, count);
}

static column *add_column(ss_table *table, column added)
{
    if (table->columns.count == SS_MAX_COLUMNS)
        ss_abort(table->query, "a stream may have at most %d fields", SS_MAX_COLUMNS);
    ss_push(&table->query->arena, &table->columns, added);
    return &table->columns.items[table->columns.count - 1];
}

void ss_table_add(ss_table *table, const ss_batch *batch)
{
    ss_query *query = table->query;
    if (table->rows > INT32_MAX - batch->rows)
        ss_abort(query, "a variable may hold at most %d tuples", INT32_MAX);
    for (uint32_t i = 0; i < batch->width; i++) {
        const ss_value *values = batch->columns[i];
        if (batch->names[i]->hidden)
            continue;
        column *held = find_column(table, batch->names[i]);
        if (!held) {
            ss_type packed = ss_is_number(values) && !table->rows ? values->type : SS_NULL;
            held = add_column(table, (column){.name = batch->names[i], .packed = packed});
        }
        pad_with_nulls(query, held, table->rows);
        append(query, held, values, batch->rows);
    }
    table->rows += batch->rows;
}

bool ss_table_lend(ss_table *table, const ss_name *name, ss_value list)
{
    if (find_column(table, name))
        return false;
    column lent = {.name = name, .rows = list.len};
    if (list.type == SS_VECTOR) {
        lent.packed = list.flags & SS_WHOLE ? SS_INT : SS_DOUBLE;
        lent.numbers = (double *)list.numbers;
    } else {
        lent.values = (ss_value *)list.items;
    }
    add_column(table, lent);
    table->rows = list.len;
    return true;
}

ss_value ss_table_value(ss_table *table)
{
    SS_EACH (held, table->columns)
        pad_with_nulls(table->query, held, table->rows);
    return ss_object_value(&table->object);
}

ss_value ss_table_column(const ss_table *table, const ss_name *name)
{
    const column *held = find_column(table, name);
    if (!held)
        return ss_array(ss_new_array(&table->query->arena, ss_value, table->rows), table->rows);
    if (!held->packed)
        return ss_array(held->values, table->rows);
    ss_value vector = ss_vector(held->numbers, table->rows);
    vector.flags = held->packed == SS_INT ? SS_WHOLE : 0;
    return vector;
}

static ss_value tuple_at(const ss_table *table, uint32_t row)
{
    ss_entry *entries = ss_new_array(&table->query->arena, ss_entry, table->columns.count);
    size_t count = 0;
    SS_EACH (held, table->columns) {
        entries[count] = (ss_entry){held->name->text, value_at(held, row)};
        count += entries[count].value.type != SS_NULL;
    }
    ss_tick(table->query, 1 + table->columns.count);
    return ss_tuple(entries, count);
}

static ss_value table_tuples(const ss_object *object, ss_arena *arena)
{
    (void)arena;
    ss_value value = ss_object_value(object);
    return *ss_without_table(&value);
}

const ss_value *ss_without_table(const ss_value *value)
{
    ss_table *table = (ss_table *)ss_as_table(value);
    if (!table)
        return value;
    if (table->tuples.type == SS_NULL) {
        ss_value *tuples = ss_new_array(&table->query->arena, ss_value, table->rows);
        for (uint32_t row = 0; row < table->rows; row++)
            tuples[row] = tuple_at(table, row);
        table->tuples = ss_array(tuples, table->rows);
    }
    return &table->tuples;
}

void ss_table_read(const ss_table *table, uint32_t first, ss_builder *out)
{
    uint32_t rows = SS_MIN(out->max_rows, table->rows - first);
    ss_builder_reset(out);
    SS_EACH (held, table->columns) {
        if (!held->packed) {
            ss_builder_borrow(out, held->name, held->values + first);
            continue;
        }
        ss_value *values = ss_builder_column(out, held->name);
        for (uint32_t row = 0; row < rows; row++)
            values[row] = value_at(held, first + row);
        ss_tick(table->query, rows / 4);
    }
    out->batch.rows = rows;
}
