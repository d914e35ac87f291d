/* Making matrices, taking them apart, and multiplying them. */
#include "evaluators/matrix/pivot.h"
#include "evaluators/numeric/foreign.h"
#include "evaluators/numeric/matrix.h"

#include <gsl/gsl_cblas.h>

/* Which of a pair of functions this is. */
static const bool rows = true;
static const bool columns = false;

static bool is_for_rows(const ss_call *call)
{
    return *(const bool *)call->function->data;
}

/* The first argument, which may be empty. */
static const ss_matrix *matrix_in(ss_call *call, const ss_value *args)
{
    const ss_matrix *matrix = ss_as_matrix(&args[0]);
    return matrix ? matrix : ss_call_expected(call, 0, "a matrix", &args[0]);
}

static bool from_rows(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_matrix *matrix = NULL;
    SS_TICKING (call->query, row, call->arg_count) {
        ss_numbers numbers;
        if (!ss_arg_numbers(call, args, row, 0, SS_ANY_NUMBERS, &numbers))
            return false;
        if (!matrix)
            matrix = ss_result_matrix(call, call->arg_count, numbers.count, result);
        if (numbers.count != matrix->columns)
            return ss_call_fail(call, "argument %zu must have the length of the first row, %zu, found %zu",
                                row + 1, matrix->columns, numbers.count);
        SS_TICKING (call->query, i, numbers.count)
            matrix->cells[row * numbers.count + i] = numbers.items[i];
    }
    return true;
}

static bool count(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = matrix_in(call, args);
    if (matrix)
        *result = ss_int((int64_t)(is_for_rows(call) ? matrix->rows : matrix->columns));
    return matrix;
}

static bool row_at(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = matrix_in(call, args);
    size_t row = 0;
    if (!matrix || !ss_arg_count(call, args, 1, matrix->rows, &row))
        return false;
    *result = ss_vector(ss_matrix_row(matrix, row).items, matrix->columns);
    return true;
}

static bool column_at(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = matrix_in(call, args);
    size_t column = 0;
    if (!matrix || !ss_arg_count(call, args, 1, matrix->columns, &column))
        return false;
    double *items = ss_result_vector(call, matrix->rows, result);
    SS_TICKING (call->query, row, matrix->rows)
        items[row] = ss_matrix_row(matrix, row).items[column];
    return true;
}

static bool transpose(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = matrix_in(call, args);
    if (!matrix)
        return false;
    ss_matrix *turned = ss_result_matrix(call, matrix->columns, matrix->rows, result);
    turned->row_labels = matrix->column_labels;
    turned->column_labels = matrix->row_labels;
    ss_matrix_transpose_to(call->query, matrix, turned->cells);
    return true;
}

static bool sum_rows(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = matrix_in(call, args);
    if (!matrix)
        return false;
    double *sums = ss_result_vector(call, matrix->rows, result);
    SS_TICKING (call->query, row, matrix->rows)
        sums[row] = ss_numbers_sum(call->query, ss_matrix_row(matrix, row));
    return true;
}

static bool sum_columns(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = matrix_in(call, args);
    if (!matrix)
        return false;
    double *sums = ss_new_array(call->arena, double, matrix->columns);
    SS_TICKING (call->query, row, matrix->rows) {
        ss_numbers cells = ss_matrix_row(matrix, row);
        SS_TICKING (call->query, i, cells.count)
            sums[i] += cells.items[i];
    }
    *result = ss_vector(sums, matrix->columns);
    return true;
}

static bool grand_sum(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = matrix_in(call, args);
    if (matrix)
        *result = ss_double(ss_numbers_sum(call->query, ss_matrix_cells(matrix)));
    return matrix;
}

typedef struct {
    ss_grid a;
    ss_grid b;
    double *product;
} multiplication;

static void multiply_cells(void *argument)
{
    const multiplication *m = argument;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)m->a.rows, (int)m->b.columns,
                (int)m->a.columns, 1, m->a.cells, (int)m->a.columns, m->b.cells, (int)m->b.columns, 0,
                m->product, (int)m->b.columns);
}

static bool multiply(ss_call *call, const ss_value *args, ss_value *result)
{
    multiplication m;
    if (!ss_arg_grid(call, args, 0, &m.a) || !ss_arg_grid(call, args, 1, &m.b))
        return false;
    if (m.a.columns != m.b.rows)
        return ss_call_fail(call,
                            "argument 1 must have as many columns as argument 2 has rows, found %zu and %zu",
                            m.a.columns, m.b.rows);
    if (!m.a.rows || !m.a.columns || !m.b.columns)
        return ss_call_fail(call, "argument %d is empty", m.b.rows && !m.b.columns ? 2 : 1);
    m.product = ss_result_matrix(call, m.a.rows, m.b.columns, result)->cells;
    return ss_compute_with_blas(call, ss_product_cost(m.a.rows, m.a.columns, m.b.columns), multiply_cells,
                                &m);
}

static bool get_labels(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = matrix_in(call, args);
    if (matrix)
        *result = is_for_rows(call) ? matrix->row_labels : matrix->column_labels;
    return matrix;
}

static bool set_labels(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_arena *arena = &call->query->arena;
    const ss_matrix *matrix = matrix_in(call, args);
    ss_value list;
    if (!matrix || !ss_arg_list(call, args, 1, &list))
        return false;
    size_t wanted = is_for_rows(call) ? matrix->rows : matrix->columns;
    if (list.len != wanted)
        return ss_call_fail(call, "argument 2 must hold a label for each of %zu %s, found %u", wanted,
                            is_for_rows(call) ? "rows" : "columns", list.len);
    ss_value *labels = ss_new_array(arena, ss_value, wanted);
    SS_TICKING (call->query, i, wanted) {
        ss_value label = ss_item(&list, i);
        labels[i] =
            label.type == SS_STRING ? ss_value_copy(arena, &label) : ss_string(ss_value_text(arena, &label));
    }
    ss_matrix *labelled = ss_new(arena, ss_matrix);
    *labelled = *matrix;
    *(is_for_rows(call) ? &labelled->row_labels : &labelled->column_labels) = ss_array(labels, wanted);
    *result = ss_object_value(&labelled->object);
    return true;
}

static bool get_attributes(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = matrix_in(call, args);
    if (!matrix)
        return false;
    *result = matrix->attributes.type == SS_TUPLE ? matrix->attributes : ss_tuple(NULL, 0);
    result->flags = SS_NO_ROW;
    return true;
}

static bool get_attribute(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix = matrix_in(call, args);
    ss_str name;
    if (!matrix || !ss_arg_string(call, args, 1, &name))
        return false;
    *result = *ss_get_str(&matrix->attributes, name);
    if (result->type == SS_TUPLE)
        result->flags = SS_NO_ROW;
    return true;
}

#define M "matrix(array(1, 2), array(3, 4))"

static const ss_function functions[] = {
    {.doc = {"matrix", "matrix(vector, ...)", "A matrix with these rows.", M, "[[1.0, 2.0], [3.0, 4.0]]"},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .row = from_rows},
    {.doc = {"pivot", "pivot(tuples, rowField, columnField, valueField)",
             "A labelled matrix with a cell for each tuple, and 0 elsewhere. The labels are sorted as text.",
             "let(t=list(tuple(shop=east, item=jam, n=2), tuple(shop=west, item=tea, n=4)), m=pivot(t, shop, "
             "item, n))",
             "[[2.0, 0.0], [0.0, 4.0]]"},
     .min_args = 4,
     .max_args = 4,
     .word_args = 2 | 4 | 8,
     .row = ss_pivot},
    {.doc = {"rowCount", "rowCount(matrix)", "The number of rows.", "rowCount(matrix(array(1, 2, 3)))", "1"},
     .min_args = 1,
     .max_args = 1,
     .data = &rows,
     .row = count},
    {.doc = {"columnCount", "columnCount(matrix)", "The number of columns.",
             "columnCount(matrix(array(1, 2, 3)))", "3"},
     .min_args = 1,
     .max_args = 1,
     .data = &columns,
     .row = count},
    {.doc = {"rowAt", "rowAt(matrix, index)", "One row, counted from 0.", "rowAt(" M ", 1)", "[3.0, 4.0]"},
     .min_args = 2,
     .max_args = 2,
     .row = row_at},
    {.doc = {"colAt", "colAt(matrix, index)", "One column, counted from 0.", "colAt(" M ", 1)", "[2.0, 4.0]"},
     .min_args = 2,
     .max_args = 2,
     .row = column_at},
    {.doc = {"transpose", "transpose(matrix)", "The matrix with its rows as columns.", "transpose(" M ")",
             "[[1.0, 3.0], [2.0, 4.0]]"},
     .min_args = 1,
     .max_args = 1,
     .row = transpose},
    {.doc = {"sumRows", "sumRows(matrix)", "The sum of each row.", "sumRows(" M ")", "[3.0, 7.0]"},
     .min_args = 1,
     .max_args = 1,
     .row = sum_rows},
    {.doc = {"sumColumns", "sumColumns(matrix)", "The sum of each column.", "sumColumns(" M ")",
             "[4.0, 6.0]"},
     .min_args = 1,
     .max_args = 1,
     .row = sum_columns},
    {.doc = {"grandSum", "grandSum(matrix)", "The sum of all cells.", "grandSum(" M ")", "10.0"},
     .min_args = 1,
     .max_args = 1,
     .row = grand_sum},
    {.doc = {"matrixMult", "matrixMult(a, b)", "The matrix product. A vector counts as one row.",
             "matrixMult(array(1, 1), " M ")", "[[4.0, 6.0]]"},
     .min_args = 2,
     .max_args = 2,
     .row = multiply},
    {.doc = {"setRowLabels", "setRowLabels(matrix, labels)", "The matrix with a label for each row.",
             "getRowLabels(setRowLabels(" M ", array(\"a\", \"b\")))", "[\"a\", \"b\"]"},
     .min_args = 2,
     .max_args = 2,
     .data = &rows,
     .row = set_labels},
    {.doc = {"setColumnLabels", "setColumnLabels(matrix, labels)", "The matrix with a label for each column.",
             "getColumnLabels(setColumnLabels(" M ", array(\"x\", \"y\")))", "[\"x\", \"y\"]"},
     .min_args = 2,
     .max_args = 2,
     .data = &columns,
     .row = set_labels},
    {.doc = {"getRowLabels", "getRowLabels(matrix)", "The labels of the rows, or null.",
             "getRowLabels(cov(" M "))", "[\"col0\", \"col1\"]"},
     .min_args = 1,
     .max_args = 1,
     .data = &rows,
     .row = get_labels},
    {.doc = {"getColumnLabels", "getColumnLabels(matrix)", "The labels of the columns, or null.",
             "getColumnLabels(cov(" M "))", "[\"col0\", \"col1\"]"},
     .min_args = 1,
     .max_args = 1,
     .data = &columns,
     .row = get_labels},
    {.doc = {"getAttribute", "getAttribute(matrix, name)",
             "Something that the function which made the matrix attached to it, or null.",
             "getAttribute(corr(" M "), \"observations\")", "2"},
     .min_args = 2,
     .max_args = 2,
     .word_args = 2,
     .row = get_attribute},
    {.doc = {"getAttributes", "getAttributes(matrix)", "All the attributes of a matrix, as a tuple.",
             "getValue(getAttributes(corr(" M ")), \"type\")", "\"pearsons\""},
     .min_args = 1,
     .max_args = 1,
     .row = get_attributes},
};

const ss_family ss_matrix_family = SS_FAMILY("Matrices", functions);
