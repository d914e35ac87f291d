/*
 * Logic and choices. An argument is evaluated only for the rows that still need it, so that
 * if(eq(n, 0), 0, div(1, n)) never divides by zero. A null condition means "unknown", as in SQL.
 */
#include "evaluators/scalar/logic.h"

#include "evaluators/scalar/rows.h"

#include <math.h>

static bool evaluate_condition(ss_call *call, size_t index, const ss_batch *batch, ss_selection rows,
                               ss_operand *condition)
{
    ss_tick(call->query, rows.count / 4);
    if (!ss_evaluate(call->args[index], batch, rows, condition))
        return false;
    SS_EACH_ROW (row, rows) {
        const ss_value *value = ss_at(*condition, row);
        if (value->type != SS_BOOL && value->type != SS_NULL)
            return ss_call_expected(call, index, "a boolean", value);
    }
    return true;
}

/* and() and or(): one argument with the decisive value settles a row. */
bool ss_connect(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    bool decisive = *(const bool *)call->function->data;
    uint16_t open[SS_BATCH_ROWS];
    SS_EACH_ROW (row, rows)
        results[row] = ss_bool(!decisive);
    for (size_t i = 0; i < call->arg_count && rows.count; i++) {
        ss_operand condition;
        uint32_t count = 0;
        if (!evaluate_condition(call, i, batch, rows, &condition))
            return false;
        SS_EACH_ROW (row, rows) {
            const ss_value *value = ss_at(condition, row);
            bool settles = (value->type == SS_BOOL) & (value->integer == decisive);
            bool is_known = settles | ((value->type == SS_BOOL) & (results[row].type == SS_BOOL));
            results[row].type = is_known ? SS_BOOL : SS_NULL;
            results[row].integer = is_known & (settles == decisive);
            open[count] = (uint16_t)row;
            count += !settles;
        }
        rows = (ss_selection){open, count};
    }
    return true;
}

bool ss_negate(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    ss_operand condition;
    if (!evaluate_condition(call, 0, batch, rows, &condition))
        return false;
    SS_EACH_ROW (row, rows) {
        const ss_value *value = ss_at(condition, row);
        results[row] = value->type == SS_NULL ? SS_NULL_VALUE : ss_bool(!value->integer);
    }
    return true;
}

static bool exactly_one(ss_call *call, const ss_value *args, ss_value *result)
{
    size_t count = 0;
    for (size_t i = 0; i < call->arg_count; i++) {
        bool truth = false;
        if (!ss_arg_bool(call, args, i, &truth))
            return false;
        count += truth;
    }
    *result = ss_bool(count == 1);
    return true;
}

bool ss_test_null(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    bool wants_null = *(const bool *)call->function->data;
    if (!ss_evaluate_args(call, batch, rows))
        return false;
    SS_EACH_ROW (row, rows)
        results[row] = ss_bool((ss_at(call->operands[0], row)->type == SS_NULL) == wants_null);
    return true;
}

/* Solr's choices hand on every integer as a double. */
static ss_value with_doubles(ss_call *call, const ss_value *value)
{
    if (value->type == SS_INT)
        return ss_double((double)value->integer);
    if (value->type == SS_VECTOR)
        return ss_vector(value->numbers, value->len);
    if (value->type != SS_ARRAY)
        return *value;
    ss_value *items = ss_new_array(call->arena, ss_value, value->len);
    ss_check_stack(call->query);
    ss_tick(call->query, value->len);
    for (uint32_t i = 0; i < value->len; i++)
        items[i] = with_doubles(call, &value->items[i]);
    return ss_array(items, value->len);
}

static bool take_choice(ss_call *call, size_t index, const ss_batch *batch, ss_selection rows,
                        ss_value *results)
{
    ss_operand choice;
    if (!ss_evaluate(call->args[index], batch, rows, &choice))
        return false;
    SS_EACH_ROW (row, rows)
        results[row] = with_doubles(call, ss_at(choice, row));
    return true;
}

static bool choose(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    uint16_t sides[2][SS_BATCH_ROWS];
    uint32_t counts[2] = {0, 0};
    ss_operand condition;
    if (!evaluate_condition(call, 0, batch, rows, &condition))
        return false;
    SS_EACH_ROW (row, rows) {
        size_t side = !ss_is_true(ss_at(condition, row));
        sides[side][counts[side]++] = (uint16_t)row;
    }
    return take_choice(call, 1, batch, (ss_selection){sides[0], counts[0]}, results) &&
           take_choice(call, 2, batch, (ss_selection){sides[1], counts[1]}, results);
}

static bool coalesce(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    uint16_t open[SS_BATCH_ROWS];
    for (size_t i = 0; i < call->arg_count && rows.count; i++) {
        uint32_t count = 0;
        ss_tick(call->query, rows.count / 4);
        if (!take_choice(call, i, batch, rows, results))
            return false;
        SS_EACH_ROW (row, rows)
            if (results[row].type == SS_NULL ||
                (results[row].type == SS_DOUBLE && isnan(results[row].number))) {
                results[row] = SS_NULL_VALUE;
                open[count++] = (uint16_t)row;
            }
        rows = (ss_selection){open, count};
    }
    return true;
}

static bool literal(ss_call *call, const ss_value *args, ss_value *result)
{
    (void)call;
    *result = args[0];
    return true;
}

static bool record_number(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    (void)batch;
    SS_EACH_ROW (row, rows)
        results[row] = ss_int(call->evaluation->rows_before + row);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"and", "and(condition, condition, ...)",
             "Whether all are true. It stops at the first that is false.", "and(true, gt(2, 1))", "true"},
     .min_args = 2,
     .max_args = SS_ANY_COUNT,
     .meaning = SS_MEANS_AND,
     .data = &(const bool){false},
     .batch = ss_connect},
    {.doc = {"or", "or(condition, condition, ...)", "Whether any is true. It stops at the first that is.",
             "or(false, false, true)", "true"},
     .min_args = 2,
     .max_args = SS_ANY_COUNT,
     .meaning = SS_MEANS_OR,
     .data = &(const bool){true},
     .batch = ss_connect},
    {.doc = {"eor", "eor(condition, condition, ...)", "Whether exactly one is true.", "eor(true, true)",
             "false"},
     .min_args = 2,
     .max_args = SS_ANY_COUNT,
     .flags = SS_STRICT,
     .row = exactly_one},
    {.doc = {"not", "not(condition)", "The opposite.", "not(eq(1, 2))", "true"},
     .min_args = 1,
     .max_args = 1,
     .batch = ss_negate},
    {.doc = {"isNull", "isNull(value)", "Whether a value is null, as a missing field is.", "isNull(null)",
             "true"},
     .min_args = 1,
     .max_args = 1,
     .data = &(const bool){true},
     .batch = ss_test_null},
    {.doc = {"notNull", "notNull(value)", "Whether there is a value.", "notNull(0)", "true"},
     .min_args = 1,
     .max_args = 1,
     .data = &(const bool){false},
     .batch = ss_test_null},
    {.doc = {"if", "if(condition, then, otherwise)",
             "One of two values; the other is not evaluated. An integer comes out as a double.",
             "if(gt(2, 1), \"more\", \"less\")", "\"more\""},
     .min_args = 3,
     .max_args = 3,
     .batch = choose},
    {.doc = {"coalesce", "coalesce(value, ...)",
             "The first value that is neither null nor NaN. An integer comes out as a double.",
             "coalesce(null, sqrt(-1), 4)", "4.0"},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .batch = coalesce},
    {.doc = {"val", "val(word)", "The word itself, rather than the field of that name.", "val(poetry)",
             "\"poetry\""},
     .min_args = 1,
     .max_args = 1,
     .word_args = 1,
     .row = literal},
    {.doc = {"recNum", "recNum()", "The position of the tuple in its stream, from 0.",
             "select(list(tuple(a=x), tuple(a=y)), a, recNum() as n)",
             "[{\"a\": \"x\", \"n\": 0}, {\"a\": \"y\", \"n\": 1}]"},
     .flags = SS_VOLATILE,
     .batch = record_number},
};

const ss_family ss_logic_family = SS_FAMILY("Logic and choices", functions);
