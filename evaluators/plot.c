/* What plot() and zplot() send. Their arguments all have names, which are the call's options. */
#include "engine/core/table.h"
#include "evaluators/decimal.h"
#include "evaluators/distribution/distribution.h"
#include "evaluators/layouts.h"
#include "evaluators/numeric/matrix.h"

#include <math.h>

enum { CURVE_POINTS = 32, MOST_WHOLE_POINTS = 50000, USUAL_PLACES = 2 };

/* Solr plots a large sample. These are the tails that such a sample leaves out. */
#define CONTINUOUS_TAIL 2e-6
#define DISCRETE_TAIL 1e-5

static ss_str name_of(const ss_call *call, size_t index)
{
    return call->scalar->options.items[index].name;
}

static const ss_value *named(const ss_call *call, const ss_value *args, const char *name)
{
    SS_TICKING (call->query, i, call->arg_count)
        if (ss_str_is(name_of(call, i), name))
            return &args[i];
    return NULL;
}

static bool wrong(ss_call *call, ss_str name, const char *expected, const ss_value *found)
{
    return ss_call_fail(call, "%.*s must be %s, found %s", SS_BRIEF(name), expected,
                        ss_value_describe(call->query, found));
}

static bool read_list(ss_call *call, ss_str name, const ss_value *arg, ss_value *list)
{
    *list = ss_plain(call, arg);
    return list->type == SS_VECTOR || arg->type == SS_ARRAY || wrong(call, name, "an array", arg);
}

static bool lend(ss_call *call, ss_table *table, ss_str name, ss_value list)
{
    return ss_table_lend(table, ss_intern(call->query, name), list) ||
           ss_call_fail(call, "two columns are named \"%.*s\"", SS_BRIEF(name));
}

static ss_value counting(ss_call *call, size_t first, size_t count)
{
    ss_value vector;
    double *items = ss_result_whole_vector(call, count, &vector);
    SS_TICKING (call->query, i, count)
        items[i] = (double)(first + i);
    return vector;
}

static bool lay_out_columns(ss_call *call, const ss_value *args, ss_table *table)
{
    if (!call->arg_count)
        return ss_call_fail(call, "has nothing to plot; write %s", call->function->doc.signature);
    for (size_t i = 0; i < call->arg_count; i++) {
        ss_value list;
        if (!read_list(call, name_of(call, i), &args[i], &list))
            return false;
        if (i && list.len != ss_table_rows(table))
            return ss_call_fail(call, "%.*s must have the length of %.*s, %u, found %u",
                                SS_BRIEF(name_of(call, i)), SS_BRIEF(name_of(call, 0)), ss_table_rows(table),
                                list.len);
        if (!lend(call, table, name_of(call, i), list))
            return false;
    }
    return named(call, args, "x") || !named(call, args, "y") ||
           lend(call, table, SS_STR("x"), counting(call, 0, ss_table_rows(table)));
}

static ss_value labels_or(ss_call *call, ss_value labels, const char *prefix, size_t count, bool padded)
{
    return labels.type == SS_NULL ? ss_numbered_labels(call->query, prefix, count, padded) : labels;
}

static bool lay_out_table(ss_call *call, const ss_value *arg, ss_table *table)
{
    const ss_matrix *matrix = ss_as_matrix(arg);
    if (!matrix)
        return wrong(call, name_of(call, 0), "a matrix", arg);
    ss_value names = labels_or(call, matrix->column_labels, "col", matrix->columns, false);
    double *columns = ss_new_numbers(call->arena, ss_matrix_cells(matrix).count);
    ss_matrix_transpose_to(call->query, matrix, columns);
    lend(call, table, SS_STR("rowLabel"), labels_or(call, matrix->row_labels, "", matrix->rows, false));
    for (size_t i = 0; i < matrix->columns; i++) {
        ss_value name = ss_item(&names, i);
        if (!lend(call, table, ss_value_text(call->arena, &name),
                  ss_vector(columns + i * matrix->rows, matrix->rows)))
            return false;
    }
    return true;
}

static bool lay_out_heat(ss_call *call, const ss_value *arg, ss_table *table)
{
    const ss_matrix *matrix = ss_as_matrix(arg);
    if (!matrix)
        return wrong(call, name_of(call, 0), "a matrix", arg);
    ss_numbers cells = ss_matrix_cells(matrix);
    ss_value rows = labels_or(call, matrix->row_labels, "row", matrix->rows, true);
    ss_value columns = labels_or(call, matrix->column_labels, "col", matrix->columns, true);
    ss_value *x = ss_new_array(call->arena, ss_value, cells.count);
    ss_value *y = ss_new_array(call->arena, ss_value, cells.count);
    SS_TICKING (call->query, i, cells.count) {
        x[i] = ss_item(&columns, i % matrix->columns);
        y[i] = ss_item(&rows, i / matrix->columns);
    }
    return lend(call, table, SS_STR("x"), ss_array(x, cells.count)) &&
           lend(call, table, SS_STR("y"), ss_array(y, cells.count)) &&
           lend(call, table, SS_STR("z"), ss_vector(cells.items, cells.count));
}

static double rounded(double x, int places)
{
    return isfinite(x) ? ss_decimal_to_double(ss_decimal_round(ss_decimal_of(x), places)) : x;
}

/* Evenly spaced over the likely values. Adds decimal places if the usual ones would not tell them apart. */
static ss_numbers spread_points(ss_call *call, const ss_distribution *d, int *places)
{
    double tail = d->kind->discrete ? DISCRETE_TAIL : CONTINUOUS_TAIL;
    double first = ss_distribution_quantile(d, tail);
    double range = ss_distribution_quantile(d, 1 - tail) - first;
    double step = range / CURVE_POINTS;
    size_t count = CURVE_POINTS;
    if (d->kind->discrete) {
        step = floor(range / MOST_WHOLE_POINTS) + 1;
        count = (size_t)(range / step) + 1;
    } else {
        first += step / 2;
        *places = isnormal(step) ? SS_MAX(*places, (int)-floor(log10(step))) : *places;
    }
    double *points = ss_new_numbers(call->arena, count);
    SS_TICKING (call->query, i, count)
        points[i] = first + step * (double)i;
    return (ss_numbers){points, count};
}

static bool lay_out_density(ss_call *call, const ss_distribution *d, ss_table *table)
{
    int places = USUAL_PLACES;
    ss_numbers points = d->points.count ? d->points : spread_points(call, d, &places);
    ss_value x;
    ss_value y;
    double *xs = (d->kind->discrete ? ss_result_whole_vector : ss_result_vector)(call, points.count, &x);
    double *ys = ss_result_vector(call, points.count, &y);
    for (size_t i = 0; i < points.count; i++) {
        xs[i] = d->kind->discrete ? points.items[i] : rounded(points.items[i], places);
        ys[i] = ss_distribution_density(d, points.items[i]);
    }
    return lend(call, table, SS_STR("x"), x) && lend(call, table, SS_STR("y"), y);
}

static bool lay_out_distribution(ss_call *call, const ss_value *arg, ss_table *table)
{
    const char *expected = "a distribution, or what hist() or freqTable() gives";
    const ss_distribution *d = ss_as_distribution(arg);
    if (d)
        return lay_out_density(call, d, table);
    if (arg->type != SS_ARRAY)
        return wrong(call, name_of(call, 0), expected, arg);
    ss_value *x = ss_new_array(call->arena, ss_value, arg->len);
    ss_value *y = ss_new_array(call->arena, ss_value, arg->len);
    SS_TICKING (call->query, i, arg->len) {
        const ss_value *mean = ss_get(&arg->items[i], "mean");
        bool is_bin = ss_is_number(mean);
        x[i] =
            is_bin ? ss_double(rounded(ss_as_double(mean), USUAL_PLACES)) : *ss_get(&arg->items[i], "value");
        y[i] = *ss_get(&arg->items[i], is_bin ? "prob" : "pct");
        if (x[i].type == SS_NULL || y[i].type == SS_NULL)
            return wrong(call, name_of(call, 0), expected, arg);
    }
    return lend(call, table, SS_STR("x"), ss_array(x, arg->len)) &&
           lend(call, table, SS_STR("y"), ss_array(y, arg->len));
}

/* The names that ask for a layout of their own. */
static const struct {
    const char *name;
    bool (*into_table)(ss_call *call, const ss_value *arg, ss_table *table);
    bool (*as_tuples)(ss_query *query, const ss_value *model, ss_position at, ss_value *tuples);
} layouts[] = {
    {"table", lay_out_table, NULL},          {"heat", lay_out_heat, NULL},
    {"dist", lay_out_distribution, NULL},    {"clusters", NULL, ss_lay_out_clusters},
    {"forecast", NULL, ss_lay_out_forecast},
};

static bool zplot(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_table *table = ss_table_create(call->query);
    *result = ss_table_value(table);
    for (size_t i = 0; i < SS_COUNT(layouts); i++) {
        const ss_value *arg = named(call, args, layouts[i].name);
        /* Beside other columns, an array is a column whatever its name. */
        if (!arg || (call->arg_count > 1 && ss_is_list(arg)))
            continue;
        if (call->arg_count > 1)
            return ss_call_fail(call, "%s must be the only parameter", layouts[i].name);
        return layouts[i].into_table ? layouts[i].into_table(call, arg, table)
                                     : layouts[i].as_tuples(call->query, arg, call->scalar->position, result);
    }
    return lay_out_columns(call, args, table);
}

static bool plot(ss_call *call, const ss_value *args, ss_value *result)
{
    SS_EACH (option, call->scalar->options)
        if (!ss_str_among(option->name, "type x y"))
            return ss_call_fail(call, "has no parameter \"%.*s\"; write %s", SS_BRIEF(option->name),
                                call->function->doc.signature);
    const ss_value *x_arg = named(call, args, "x");
    const ss_value *y_arg = named(call, args, "y");
    ss_value x;
    ss_value y;
    if (!read_list(call, SS_STR("y"), y_arg ? y_arg : &SS_NULL_VALUE, &y) ||
        (x_arg && !read_list(call, SS_STR("x"), x_arg, &x)))
        return false;
    if (!x_arg)
        x = counting(call, 1, y.len);
    if (x.len != y.len)
        return ss_call_fail(call, "x and y must have the same length, found %u and %u", x.len, y.len);
    ss_value *points = ss_new_array(call->arena, ss_value, y.len);
    ss_value *pairs = ss_new_array(call->arena, ss_value, 2 * (size_t)y.len);
    SS_TICKING (call->query, i, y.len) {
        pairs[2 * i] = ss_item(&x, i);
        pairs[2 * i + 1] = ss_item(&y, i);
        points[i] = ss_array(&pairs[2 * i], 2);
    }
    const ss_str *type = ss_params_get(&call->scalar->options, "type");
    *result = ss_tuple_of(call->arena, {"plot", type ? ss_string(*type) : SS_NULL_VALUE},
                          {"data", ss_array(points, y.len)});
    return true;
}

/* engine/expr/plots.c makes streams of these, and documents them. */
static const ss_function functions[] = {
    {.doc = {"plot", "plot(type=name, x=array, y=array)"}, .flags = SS_NAMES_ARGS, .row = plot},
    {.doc = {"zplot", "zplot(x=array, y=array, ...)"}, .flags = SS_NAMES_ARGS, .row = zplot},
};

const ss_family ss_plot_family = SS_FAMILY("Plots", functions);
