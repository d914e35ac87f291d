#include "evaluators/numeric/matrix.h"

#include <math.h>
#include <stdio.h>

/* Both the rows read and the rows written of one tile stay in the cache. */
enum { TILE = 32 };

static ss_value rows_of(const ss_object *object, ss_arena *arena)
{
    const ss_matrix *matrix = (const ss_matrix *)object;
    ss_value *rows = ss_new_array(arena, ss_value, matrix->rows);
    SS_TICKING (arena->query, row, matrix->rows)
        rows[row] = ss_vector(ss_matrix_row(matrix, row).items, matrix->columns);
    return ss_array(rows, matrix->rows);
}

static const ss_object_class matrix_class = {.name = "a matrix", .plain = rows_of};

ss_matrix *ss_result_matrix(ss_call *call, size_t rows, size_t columns, ss_value *result)
{
    ss_arena *arena = call->evaluation->keeps_no_objects ? call->arena : &call->query->arena;
    size_t count;
    if (__builtin_mul_overflow(rows, columns, &count))
        count = SIZE_MAX;
    ss_matrix *matrix = ss_new(arena, ss_matrix);
    *matrix = (ss_matrix){
        .object = {&matrix_class}, .rows = rows, .columns = columns, .cells = ss_new_numbers(arena, count)};
    *result = ss_object_value(&matrix->object);
    return matrix;
}

ss_matrix *ss_result_matrix_like(ss_call *call, const ss_matrix *model, ss_value *result)
{
    ss_matrix *matrix = ss_result_matrix(call, model->rows, model->columns, result);
    matrix->row_labels = model->row_labels;
    matrix->column_labels = model->column_labels;
    return matrix;
}

const ss_matrix *ss_as_matrix(const ss_value *value)
{
    return (const ss_matrix *)ss_as_object(value, &matrix_class);
}

bool ss_arg_matrix(ss_call *call, const ss_value *args, size_t index, unsigned rules,
                   const ss_matrix **matrix)
{
    *matrix = ss_as_matrix(&args[index]);
    if (!*matrix)
        return ss_call_expected(call, index, "a matrix", &args[index]);
    ss_numbers cells = ss_matrix_cells(*matrix);
    if (!cells.count)
        return ss_call_fail(call, "argument %zu is an empty matrix", index + 1);
    if (!(rules & SS_FINITE))
        return true;
    SS_TICKING (call->query, i, cells.count)
        if (!isfinite(cells.items[i]))
            return ss_call_fail(call, "argument %zu must hold only finite numbers, found %s in row %zu",
                                index + 1, isnan(cells.items[i]) ? "NaN" : "an infinity",
                                i / (*matrix)->columns);
    return true;
}

bool ss_arg_grid(ss_call *call, const ss_value *args, size_t index, ss_grid *grid)
{
    const ss_matrix *matrix = ss_as_matrix(&args[index]);
    ss_numbers row = {0};
    if (!matrix && !ss_arg_numbers(call, args, index, 0, SS_ANY_NUMBERS, &row))
        return false;
    *grid = matrix ? (ss_grid){matrix, matrix->rows, matrix->columns, matrix->cells}
                   : (ss_grid){NULL, 1, row.count, row.items};
    return true;
}

double *ss_result_grid(ss_call *call, const ss_grid *model, ss_value *result)
{
    return model->matrix ? ss_result_matrix(call, model->rows, model->columns, result)->cells
                         : ss_result_vector(call, model->columns, result);
}

void ss_matrix_transpose_to(ss_query *query, const ss_matrix *matrix, double *to)
{
    for (size_t top = 0; top < matrix->rows; top += TILE) {
        size_t bottom = SS_MIN(top + TILE, matrix->rows);
        for (size_t column = 0; column < matrix->columns; column++) {
            for (size_t row = top; row < bottom; row++)
                to[column * matrix->rows + row] = matrix->cells[row * matrix->columns + column];
            ss_tick(query, TILE / 4);
        }
    }
}

ss_value ss_numbered_labels(ss_query *query, const char *prefix, size_t count, bool padded)
{
    int width = padded && count ? snprintf(NULL, 0, "%zu", count - 1) : 0;
    ss_value *labels = ss_new_array(&query->arena, ss_value, count);
    SS_TICKING (query, i, count)
        labels[i] = ss_string(ss_sprintf(&query->arena, "%s%0*zu", prefix, width, i));
    return ss_array(labels, count);
}

ss_matrix *ss_result_between_columns(ss_call *call, const ss_matrix *source, ss_value *result)
{
    ss_matrix *matrix = ss_result_matrix(call, source->columns, source->columns, result);
    matrix->row_labels = matrix->column_labels =
        source->column_labels.type == SS_NULL ? ss_numbered_labels(call->query, "col", source->columns, true)
                                              : source->column_labels;
    return matrix;
}
