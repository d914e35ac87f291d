/* Covariance and correlation: of two vectors, or between all the columns of a matrix. */
#include "evaluators/numeric/foreign.h"
#include "evaluators/numeric/matrix.h"
#include "evaluators/numeric/sort.h"
#include "evaluators/numeric/tails.h"
#include "evaluators/statistics/kendall.h"

#include <gsl/gsl_cblas.h>
#include <math.h>

enum { PEARSON, SPEARMAN, KENDALL, COVARIANCE };

static const char *const type_names[] = {"pearsons", "spearmans", "kendalls"};

/* The variables one after another, in memory that may be overwritten; and where their table goes. */
typedef struct {
    ss_query *query;
    double *cells;
    size_t variables;
    size_t count; /* of observations */
    double *table;
} study;

static ss_numbers variable_of(const study *s, size_t index)
{
    return (ss_numbers){s->cells + index * s->count, s->count};
}

static void replace_by_ranks(const study *s)
{
    double *ranks = ss_alloc(s->query, s->count, sizeof *ranks);
    for (size_t v = 0; v < s->variables; v++) {
        ss_rank_numbers(s->query, variable_of(s, v), ranks);
        SS_TICKING (s->query, i, s->count)
            s->cells[v * s->count + i] = ranks[i];
    }
    ss_free(s->query, ranks);
}

static void multiply_variables(void *argument)
{
    const study *s = argument;
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, (int)s->variables, (int)s->count,
                1 / (double)(s->count - 1), s->cells, (int)s->count, 0, s->table, (int)s->variables);
}

/* This and the next fill the table's lower triangle. */
static bool fill_covariances(ss_call *call, study *s)
{
    for (size_t v = 0; v < s->variables; v++) {
        double mean = ss_numbers_mean(s->query, variable_of(s, v));
        SS_TICKING (s->query, i, s->count)
            s->cells[v * s->count + i] -= mean;
    }
    return ss_compute_with_blas(call, ss_product_cost(s->variables, s->count, s->variables / 2),
                                multiply_variables, s);
}

static void scale_to_correlations(const study *s)
{
    double *deviations = ss_alloc(s->query, s->variables, sizeof *deviations);
    for (size_t row = 0; row < s->variables; row++) {
        double *cells = s->table + row * s->variables;
        deviations[row] = sqrt(cells[row]);
        SS_TICKING (s->query, i, row) {
            double r = cells[i] / (deviations[row] * deviations[i]);
            cells[i] = fabs(r) > 1 ? copysign(1, r) : r;
        }
    }
    ss_free(s->query, deviations);
}

/* Frees the study's cells. */
static bool fill_table(ss_call *call, study *s, int type)
{
    if (type == SPEARMAN)
        replace_by_ranks(s);
    if (type == KENDALL)
        ss_fill_kendall_table(s->query, s->cells, s->variables, s->count, s->table);
    else if (!fill_covariances(call, s))
        return false;
    if (type == PEARSON || type == SPEARMAN)
        scale_to_correlations(s);
    ss_free(s->query, s->cells);
    for (size_t row = 0; row < s->variables; row++) {
        if (type != COVARIANCE)
            s->table[row * s->variables + row] = 1;
        SS_TICKING (s->query, i, row)
            s->table[i * s->variables + row] = s->table[row * s->variables + i];
    }
    return true;
}

static bool of_vectors(ss_call *call, const ss_value *args, int type, ss_value *result)
{
    ss_numbers x;
    ss_numbers y;
    if (!ss_arg_pairs(call, args, 0, 2, SS_ANY_NUMBERS, &x, &y))
        return false;
    double table[4] = {0};
    study s = {call->query, ss_alloc(call->query, 2 * x.count, sizeof(double)), 2, x.count, table};
    SS_TICKING (call->query, i, x.count) {
        s.cells[i] = x.items[i];
        s.cells[x.count + i] = y.items[i];
    }
    if (!fill_table(call, &s, type))
        return false;
    *result = ss_double(table[1]);
    return true;
}

static bool of_columns(ss_call *call, const ss_value *args, int type, ss_value *result)
{
    ss_query *query = call->query;
    const ss_matrix *data;
    if (!ss_arg_matrix(call, args, 0, SS_ANY_NUMBERS, &data))
        return false;
    if (data->rows < 2)
        return ss_call_fail(call, "argument 1 must have at least 2 rows, one for each observation");
    ss_matrix *table = ss_result_between_columns(call, data, result);
    if (type != COVARIANCE)
        table->attributes = ss_tuple_of(&query->arena, {"type", ss_string(ss_str_of(type_names[type]))},
                                        {"observations", ss_int((int64_t)data->rows)});
    study s = {query, ss_alloc(query, ss_matrix_cells(data).count, sizeof(double)), data->columns, data->rows,
               table->cells};
    ss_matrix_transpose_to(query, data, s.cells);
    return fill_table(call, &s, type);
}

static bool covariance(ss_call *call, const ss_value *args, ss_value *result)
{
    return (call->arg_count == 2 ? of_vectors : of_columns)(call, args, COVARIANCE, result);
}

static bool correlation(ss_call *call, const ss_value *args, ss_value *result)
{
    int type = PEARSON;
    return ss_option_choice(call, "type", "pearsons spearmans kendalls", &type) &&
           (call->arg_count == 2 ? of_vectors : of_columns)(call, args, type, result);
}

static bool p_values(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *table;
    if (!ss_arg_matrix(call, args, 0, SS_ANY_NUMBERS, &table))
        return false;
    const ss_value *type = ss_get(&table->attributes, "type");
    if (type->type != SS_STRING || !ss_str_among(ss_as_str(type), "pearsons spearmans"))
        return ss_call_fail(
            call, "argument 1 must be what corr() gives for a matrix, with type pearsons or spearmans");
    double freedom = ss_as_double(ss_get(&table->attributes, "observations")) - 2;
    if (freedom < 1)
        return ss_call_fail(call, "argument 1 must come from at least 3 observations");
    size_t size = table->rows;
    double *cells = ss_result_matrix(call, size, size, result)->cells;
    for (size_t row = 0; row < size; row++)
        SS_TICKING (call->query, i, row + 1) {
            double r = table->cells[row * size + i];
            cells[row * size + i] = cells[i * size + row] =
                ss_f_test(call->query, freedom * r * r / ((1 - r) * (1 + r)), 1, freedom);
        }
    return true;
}

static const ss_function functions[] = {
    {.doc = {"cov", "cov(x, y) or cov(matrix)",
             "The covariance of two vectors, or a matrix of those between columns.",
             "cov(array(1, 2, 3), array(2, 4, 6))", "2.0"},
     .min_args = 1,
     .max_args = 2,
     .row = covariance},
    {.doc = {"corr", "corr(x, y, type=pearsons|spearmans|kendalls) or corr(matrix, type=...)",
             "The correlation of two vectors, or a matrix of those between columns.",
             "corr(array(1, 2, 3), array(1, 9, 4), type=spearmans)", "0.5"},
     .min_args = 1,
     .max_args = 2,
     .options = "type",
     .row = correlation},
    {.doc = {"corrPValues", "corrPValues(correlations)",
             "The two-sided p-value of each cell that corr(matrix) gave.",
             "precision(valueAt(corrPValues(corr(matrix(array(1, 1), array(2, 3), array(3, 2)))), 0, 1), 4)",
             "0.6667"},
     .min_args = 1,
     .max_args = 1,
     .row = p_values},
};

const ss_family ss_correlation_family = SS_FAMILY("Correlation", functions);
