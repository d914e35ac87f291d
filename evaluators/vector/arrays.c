/* Making, cutting and ordering arrays of anything. As in Solr, most of these turn longs into doubles. */
#include "engine/core/table.h"
#include "evaluators/numeric/matrix.h"
#include "evaluators/numeric/sort.h"

/* Shares the list's items. */
static ss_value slice(ss_value list, size_t from, size_t to)
{
    if (from && list.type == SS_VECTOR)
        list.numbers += from;
    else if (from)
        list.items += from;
    list.len = (uint32_t)(to - from);
    return list;
}

static ss_value reversed(ss_call *call, ss_value list)
{
    if (list.type == SS_VECTOR) {
        ss_value vector;
        double *numbers = ss_result_vector(call, list.len, &vector);
        SS_TICKING (call->query, i, list.len)
            numbers[i] = list.numbers[list.len - 1 - i];
        return vector;
    }
    ss_value *items = ss_new_array(call->arena, ss_value, list.len);
    SS_TICKING (call->query, i, list.len)
        items[i] = list.items[list.len - 1 - i];
    return ss_array(items, list.len);
}

static ss_value sorted(ss_call *call, ss_value list)
{
    list = ss_with_doubles(call, list);
    if (list.type == SS_ARRAY) {
        ss_sort_values(call->query, (ss_value *)list.items, list.len); /* a copy */
        return list;
    }
    double *numbers = ss_copy_numbers(call->arena, (ss_numbers){list.numbers, list.len});
    ss_sort_numbers(call->query, numbers, list.len);
    return ss_vector(numbers, list.len);
}

static bool array(ss_call *call, const ss_value *args, ss_value *result)
{
    enum { ASCENDING, DESCENDING, AS_GIVEN };
    int order = AS_GIVEN;
    if (!ss_option_choice(call, "sort", "asc desc", &order))
        return false;
    *result = ss_with_doubles(call, ss_array(args, call->arg_count));
    if (order != AS_GIVEN)
        *result = sorted(call, *result);
    if (order == DESCENDING)
        *result = reversed(call, *result);
    return true;
}

static bool ascending(ss_call *call, const ss_value *args, ss_value *result)
{
    if (!ss_arg_list(call, args, 0, result))
        return false;
    *result = sorted(call, *result);
    return true;
}

static bool reverse(ss_call *call, const ss_value *args, ss_value *result)
{
    if (!ss_arg_list(call, args, 0, result))
        return false;
    *result = reversed(call, ss_with_doubles(call, *result));
    return true;
}

/* What an argument adds to a joined array: its items, itself, or nothing if it is null. */
static ss_value part_of(ss_call *call, const ss_value *arg)
{
    ss_value plain = ss_plain(call, arg);
    bool is_list = plain.type == SS_VECTOR || arg->type == SS_ARRAY;
    return ss_with_doubles(call, is_list ? plain : ss_array(arg, arg->type != SS_NULL));
}

static bool join(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_value *parts = ss_new_array(call->arena, ss_value, call->arg_count);
    size_t count = 0;
    bool packed = true;
    SS_TICKING (call->query, i, call->arg_count) {
        parts[i] = part_of(call, &args[i]);
        count += parts[i].len;
        packed &= parts[i].type == SS_VECTOR;
    }
    double *numbers = packed ? ss_result_vector(call, count, result) : NULL;
    ss_value *items = packed ? NULL : ss_new_array(call->arena, ss_value, count);
    for (size_t part = 0, at = 0; part < call->arg_count; part++)
        SS_TICKING (call->query, i, parts[part].len) {
            if (packed)
                numbers[at++] = parts[part].numbers[i];
            else
                items[at++] = ss_item(&parts[part], i);
        }
    if (!packed)
        *result = ss_array(items, count);
    return true;
}

static bool length(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_table *table = ss_as_table(&args[0]);
    ss_value list;
    if (!table && !ss_arg_list(call, args, 0, &list))
        return false;
    *result = ss_int(table ? ss_table_rows(table) : list.len);
    return true;
}

static bool value_at(ss_call *call, const ss_value *args, ss_value *result)
{
    size_t row = 0;
    size_t column = 0;
    if (call->arg_count == 3) {
        const ss_matrix *matrix;
        if (!ss_arg_matrix(call, args, 0, SS_ANY_NUMBERS, &matrix) ||
            !ss_arg_count(call, args, 1, matrix->rows, &row) ||
            !ss_arg_count(call, args, 2, matrix->columns, &column))
            return false;
        *result = ss_double(ss_matrix_row(matrix, row).items[column]);
        return true;
    }
    ss_value list;
    if (!ss_arg_list(call, args, 0, &list) || !ss_arg_count(call, args, 1, list.len, &row))
        return false;
    *result = ss_with_doubles(call, ss_item(&list, row));
    return true;
}

/* Labels are strings, so a number and the string that spells it match each other. */
static bool index_of(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_value list;
    if (!ss_arg_list(call, args, 0, &list))
        return false;
    ss_value text = ss_is_number(&args[1]) ? ss_string(ss_value_text(call->arena, &args[1])) : args[1];
    ss_value number;
    if (!ss_to_number(&args[1], &number))
        number = args[1];
    *result = ss_int(-1);
    for (size_t i = 0; i < list.len && result->integer < 0; i++) {
        ss_value item = ss_item(&list, i);
        ss_tick(call->query, 1 + item.len / 16);
        if (ss_value_equal(&item, item.type == SS_STRING ? &text : &number))
            *result = ss_int((int64_t)i);
    }
    return true;
}

/* The list, and how many of its items the second argument names: all, if it is more or absent. */
static bool list_and_count(ss_call *call, const ss_value *args, ss_value *list, size_t *count)
{
    *count = SIZE_MAX;
    if (!ss_arg_list(call, args, 0, list) || !ss_arg_count(call, args, 1, SS_EXACT_LIMIT, count))
        return false;
    *count = SS_MIN(*count, list->len);
    return true;
}

static bool copy_of(ss_call *call, const ss_value *args, ss_value *result)
{
    size_t count;
    if (!list_and_count(call, args, result, &count))
        return false;
    *result = slice(*result, 0, count);
    return true;
}

static bool trim_left(ss_call *call, const ss_value *args, ss_value *result)
{
    size_t count;
    if (!list_and_count(call, args, result, &count))
        return false;
    *result = ss_with_doubles(call, slice(*result, count, result->len));
    return true;
}

static bool trim_right(ss_call *call, const ss_value *args, ss_value *result)
{
    size_t count;
    if (!list_and_count(call, args, result, &count))
        return false;
    *result = ss_with_doubles(call, slice(*result, 0, result->len - count));
    return true;
}

static bool copy_of_range(ss_call *call, const ss_value *args, ss_value *result)
{
    if (!ss_arg_list(call, args, 0, result))
        return false;
    size_t from = 0;
    size_t to = result->len;
    if (!ss_arg_count(call, args, 2, to + 1, &to) || !ss_arg_count(call, args, 1, to + 1, &from))
        return false;
    *result = slice(*result, from, to);
    return true;
}

static bool rank(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers numbers;
    if (!ss_arg_numbers(call, args, 0, 0, SS_ANY_NUMBERS, &numbers))
        return false;
    ss_rank_numbers(call->query, numbers, ss_result_vector(call, numbers.count, result));
    return true;
}

static bool pair_sort(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers x;
    ss_numbers y;
    if (!ss_arg_pairs(call, args, 0, 0, SS_ANY_NUMBERS, &x, &y))
        return false;
    double *first = ss_result_matrix(call, 2, x.count, result)->cells;
    double *second = first + x.count;
    uint32_t *order = ss_order_of_numbers(call->query, x);
    SS_TICKING (call->query, i, x.count) {
        first[i] = x.items[order[i]];
        second[i] = y.items[order[i]];
    }
    ss_free(call->query, order);
    size_t start = 0;
    SS_TICKING (call->query, i, x.count) {
        if (i + 1 < x.count && first[i + 1] == first[i])
            continue;
        if (i > start)
            ss_sort_numbers(call->query, second + start, i + 1 - start);
        start = i + 1;
    }
    return true;
}

static const ss_function functions[] = {
    {.doc = {"array", "array(value, ..., sort=asc|desc)", "An array of its arguments, sorted if asked.",
             "array(3, 1, 2, sort=desc)", "[3.0, 2.0, 1.0]"},
     .max_args = SS_ANY_COUNT,
     .options = "sort",
     .row = array},
    {.doc = {"addAll", "addAll(array, ...)", "The items of all the arrays, one array after another.",
             "addAll(array(1), array(2, 3))", "[1.0, 2.0, 3.0]"},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .row = join},
    {.doc = {"append", "append(array, value, ...)", "The array with more values or arrays at its end.",
             "append(array(1, 2), 3)", "[1.0, 2.0, 3.0]"},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .row = join},
    {.doc = {"asc", "asc(array)", "The items in ascending order.", "asc(array(3, 1, 2))", "[1.0, 2.0, 3.0]"},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT,
     .row = ascending},
    {.doc = {"rev", "rev(array)", "The items from last to first.", "rev(array(3, 1, 2))", "[2.0, 1.0, 3.0]"},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT,
     .row = reverse},
    {.doc = {"length", "length(array)", "The number of items.", "length(array(3, 1, 2))", "3"},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT | SS_TAKES_TABLES,
     .row = length},
    {.doc = {"valueAt", "valueAt(array, index) or valueAt(matrix, row, column)",
             "One item or cell. Indexes count from 0.", "valueAt(array(3, 1, 2), 2)", "2.0"},
     .min_args = 2,
     .max_args = 3,
     .flags = SS_STRICT,
     .row = value_at},
    {.doc = {"indexOf", "indexOf(array, value)", "The index of the first item that equals the value, or -1.",
             "indexOf(array(\"ash\", \"elm\"), \"elm\")", "1"},
     .min_args = 2,
     .max_args = 2,
     .row = index_of},
    {.doc = {"copyOf", "copyOf(array, [count])", "The first items.", "copyOf(natural(5), 2)", "[0, 1]"},
     .min_args = 1,
     .max_args = 2,
     .row = copy_of},
    {.doc = {"copyOfRange", "copyOfRange(array, [from], [to])",
             "The items from one index to before another, or to the end.", "copyOfRange(natural(5), 1, 3)",
             "[1, 2]"},
     .min_args = 1,
     .max_args = 3,
     .row = copy_of_range},
    {.doc = {"ltrim", "ltrim(array, count)", "The array without its first items.", "ltrim(array(3, 1, 2), 1)",
             "[1.0, 2.0]"},
     .min_args = 2,
     .max_args = 2,
     .row = trim_left},
    {.doc = {"rtrim", "rtrim(array, count)", "The array without its last items.", "rtrim(array(3, 1, 2), 1)",
             "[3.0, 1.0]"},
     .min_args = 2,
     .max_args = 2,
     .row = trim_right},
    {.doc = {"rank", "rank(vector)", "The rank of each number, from 1. Equal numbers share their mean rank.",
             "rank(array(7, 2, 7))", "[2.5, 1.0, 2.5]"},
     .min_args = 1,
     .max_args = 1,
     .row = rank},
    {.doc = {"pairSort", "pairSort(x, y)",
             "A matrix whose two rows are x and y, sorted together by x and then y.",
             "pairSort(array(2, 1), array(8, 9))", "[[1.0, 2.0], [9.0, 8.0]]"},
     .min_args = 2,
     .max_args = 2,
     .row = pair_sort},
};

const ss_family ss_array_family = SS_FAMILY("Arrays", functions);
