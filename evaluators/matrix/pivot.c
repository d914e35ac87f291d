/* pivot(tuples, rowField, columnField, valueField). Of two tuples for one cell, the later one counts. */
#include "evaluators/matrix/pivot.h"

#include "engine/core/keytable.h"
#include "evaluators/numeric/matrix.h"
#include "evaluators/numeric/sort.h"

typedef struct {
    ss_value labels;
    uint32_t *places; /* of each tuple among the labels */
} axis;

static axis read_axis(ss_call *call, const ss_value *tuples, ss_str field)
{
    ss_query *query = call->query;
    uint32_t *places = ss_new_array(call->arena, uint32_t, tuples->len);
    ss_keytable seen;
    ss_keytable_init(&seen, query, 1);
    SS_TICKING (query, i, tuples->len) {
        ss_value label = ss_string(ss_value_text(call->arena, ss_get_str(&tuples->items[i], field)));
        places[i] = ss_keytable_add_one(&seen, &label);
    }
    ss_value *labels = ss_new_array(&query->arena, ss_value, seen.count);
    SS_TICKING (query, id, seen.count)
        labels[id] = ss_value_copy(&query->arena, ss_keytable_key(&seen, (uint32_t)id));
    ss_sort_values(query, labels, seen.count);

    uint32_t *sorted_place = ss_new_array(call->arena, uint32_t, seen.count);
    SS_TICKING (query, place, seen.count)
        sorted_place[ss_keytable_find_one(&seen, &labels[place])] = (uint32_t)place;
    SS_TICKING (query, i, tuples->len)
        places[i] = sorted_place[places[i]];
    axis result = {ss_array(labels, seen.count), places};
    ss_keytable_free(&seen);
    return result;
}

/* A field that no tuple has is a mistake, and would give one row of "null" or a matrix of zeros. */
static bool read_field(ss_call *call, const ss_value *args, size_t index, const ss_value *tuples,
                       ss_str *field)
{
    if (!ss_arg_string(call, args, index, field))
        return false;
    SS_TICKING (call->query, i, tuples->len)
        if (ss_get_str(&tuples->items[i], *field)->type != SS_NULL)
            return true;
    return !tuples->len ||
           ss_call_fail(call, "argument %zu names \"%.*s\", which no tuple has", index + 1, SS_BRIEF(*field));
}

bool ss_pivot(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_value tuples;
    ss_str row_field;
    ss_str column_field;
    ss_str value_field;
    if (!ss_arg_tuples(call, args, 0, &tuples) || !read_field(call, args, 1, &tuples, &row_field) ||
        !read_field(call, args, 2, &tuples, &column_field) ||
        !read_field(call, args, 3, &tuples, &value_field))
        return false;
    axis rows = read_axis(call, &tuples, row_field);
    axis columns = read_axis(call, &tuples, column_field);
    ss_matrix *matrix = ss_result_matrix(call, rows.labels.len, columns.labels.len, result);
    matrix->row_labels = rows.labels;
    matrix->column_labels = columns.labels;
    SS_TICKING (call->query, i, matrix->rows * matrix->columns)
        matrix->cells[i] = 0;
    SS_TICKING (call->query, i, tuples.len) {
        const ss_value *value = ss_get_str(&tuples.items[i], value_field);
        ss_value number = ss_int(0);
        if (value->type != SS_NULL && !ss_to_number(value, &number))
            return ss_call_fail(call, "argument 4 must name a field of numbers, found %s",
                                ss_value_describe(call->query, value));
        matrix->cells[rows.places[i] * matrix->columns + columns.places[i]] = ss_as_double(&number);
    }
    return true;
}
