/* The matrix object. Like every object, it and all that it points to live in the query's arena, unless the
 * evaluation keeps no objects. */
#pragma once

#include "evaluators/numeric/numbers.h"

typedef struct {
    ss_object object;
    size_t rows;
    size_t columns;
    double *cells;          /* row by row */
    ss_value row_labels;    /* a list with an item for each row, or null */
    ss_value column_labels; /* likewise */
    ss_value attributes;    /* a tuple, or null */
} ss_matrix;

/* Makes *result a matrix without labels, whose cells the caller must fill. */
ss_matrix *ss_result_matrix(ss_call *call, size_t rows, size_t columns, ss_value *result);

/* The same with the shape and the labels of `model`. */
ss_matrix *ss_result_matrix_like(ss_call *call, const ss_matrix *model, ss_value *result);

/* NULL if the value is no matrix. */
const ss_matrix *ss_as_matrix(const ss_value *value);

/* Of `rules`, only SS_FINITE counts. The matrix has at least one row and one column. */
bool ss_arg_matrix(ss_call *call, const ss_value *args, size_t index, unsigned rules,
                   const ss_matrix **matrix);

static inline ss_numbers ss_matrix_row(const ss_matrix *matrix, size_t row)
{
    return (ss_numbers){matrix->cells + row * matrix->columns, matrix->columns};
}

static inline ss_numbers ss_matrix_cells(const ss_matrix *matrix)
{
    return (ss_numbers){matrix->cells, matrix->rows * matrix->columns};
}

/* An argument that may be a matrix or a vector, which counts as one row. */
typedef struct {
    const ss_matrix *matrix; /* NULL for a vector */
    size_t rows;
    size_t columns;
    const double *cells;
} ss_grid;

bool ss_arg_grid(ss_call *call, const ss_value *args, size_t index, ss_grid *grid);

/* Makes *result a vector, or a matrix without labels, of the same shape, for the caller to fill. */
double *ss_result_grid(ss_call *call, const ss_grid *model, ss_value *result);

/* Writes the cells column by column to `to`. */
void ss_matrix_transpose_to(ss_query *query, const ss_matrix *matrix, double *to);

/* Labels such as cluster0, cluster1...; with `padded`, as col00 .. col10. */
ss_value ss_numbered_labels(ss_query *query, const char *prefix, size_t count, bool padded);

/* Makes *result a square matrix, to be filled, with both axes named after the columns of `source`. */
ss_matrix *ss_result_between_columns(ss_call *call, const ss_matrix *source, ss_value *result);
