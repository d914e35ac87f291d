/* eq, lt, lteq, gt and gteq. They chain, so lt(1, x, 5) asks whether x lies between 1 and 5. */
#include "engine/core/date.h"
#include "evaluators/scalar/rows.h"
#include "evaluators/unicode.h"

#include <math.h>

/* A comparison is the set of outcomes that make it true. NaN and null give none of them. */
enum { UNORDERED = 0, LESS = 1, SAME = 2, GREATER = 4 };

#define OUTCOME(a, b) (((a) < (b)) * LESS | ((a) == (b)) * SAME | ((a) > (b)) * GREATER)

static bool is_nan(const ss_value *value)
{
    return value->type == SS_DOUBLE && isnan(value->number);
}

static bool spells_instant(ss_str text, int64_t *instant)
{
    return text.len > strlen("2024-01-05") && ss_parse_date(text, instant);
}

/* Solr's streams hold dates as text, so a mere beginning such as "2024-03" compares as text. */
static int compare_date_with_text(const ss_value *date, ss_str text)
{
    char printed[SS_DATE_TEXT];
    int64_t instant;
    if (spells_instant(text, &instant))
        return (date->integer > instant) - (date->integer < instant);
    return ss_str_compare((ss_str){printed, ss_format_date(printed, date->integer, false)}, text);
}

static bool is_missing(const ss_value *value, const ss_value *other)
{
    bool is_keyless_group = value->type == SS_STRING && (value->flags & SS_NO_KEY);
    return value->type == SS_NULL || (is_keyless_group && (other->type != SS_STRING ||
                                                           spells_instant(ss_as_str(other), &(int64_t){0})));
}

static bool compare_pair(ss_call *call, unsigned wanted, const ss_value *a, const ss_value *b,
                         unsigned *outcome)
{
    int order;
    *outcome = UNORDERED;
    if (is_missing(a, b) || is_missing(b, a))
        return true;
    if (a->type == SS_STRING && b->type == SS_STRING) {
        ss_tick(call->query, a->len / 64);
        order = wanted == SAME ? !ss_value_equal(a, b)
                               : ss_compare_ignoring_case(call->query, ss_as_str(a), ss_as_str(b));
    } else if (a->type == SS_DATE && b->type == SS_STRING) {
        order = compare_date_with_text(a, ss_as_str(b));
    } else if (a->type == SS_STRING && b->type == SS_DATE) {
        order = -compare_date_with_text(b, ss_as_str(a));
    } else if ((ss_is_number(a) && ss_is_number(b)) ||
               (a->type == b->type && (a->type == SS_DATE || (a->type == SS_BOOL && wanted == SAME)))) {
        if (is_nan(a) || is_nan(b))
            return true;
        order = ss_value_compare(a, b);
    } else {
        return ss_call_fail(call, "cannot compare %s with %s", ss_value_describe(call->query, a),
                            ss_value_describe(call->query, b));
    }
    *outcome = OUTCOME(order, 0);
    return true;
}

static inline bool is_exact_double(const ss_value *value)
{
    const int64_t limit = (int64_t)1 << 53;
    return value->type == SS_DOUBLE ||
           (value->type == SS_INT && value->integer <= limit && value->integer >= -limit);
}

/* Makes false the results of those rows in which the two operands do not stand as wanted. */
static bool compare_operands(ss_call *call, ss_operand left, ss_operand right, ss_selection rows,
                             ss_value *results)
{
    unsigned wanted = *(const unsigned *)call->function->data;
    ss_tick(call->query, rows.count / 4);
    SS_EACH_ROW (row, rows) {
        const ss_value *a = ss_at(left, row), *b = ss_at(right, row);
        unsigned outcome;
        if (is_exact_double(a) && is_exact_double(b))
            outcome = OUTCOME(ss_as_double(a), ss_as_double(b));
        else if (!compare_pair(call, wanted, a, b, &outcome))
            return false;
        results[row].integer &= (outcome & wanted) != 0;
    }
    return true;
}

static bool begin_chain(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    SS_EACH_ROW (row, rows)
        results[row] = ss_bool(true);
    return ss_evaluate_args(call, batch, rows);
}

static bool compare(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    if (!begin_chain(call, batch, rows, results))
        return false;
    for (size_t i = 1; i < call->arg_count; i++)
        if (!compare_operands(call, call->operands[i - 1], call->operands[i], rows, results))
            return false;
    return true;
}

/* Only a null that is written out asks for a missing value: two missing fields are not equal. */
static bool equal(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    bool asks_for_missing = false;
    SS_EACH (arg, call->scalar->args)
        asks_for_missing |= (*arg)->kind == SS_CONSTANT && (*arg)->constant.type == SS_NULL;
    if (!asks_for_missing)
        return compare(call, batch, rows, results);
    if (!begin_chain(call, batch, rows, results))
        return false;
    for (size_t i = 0; i < call->arg_count; i++) {
        ss_tick(call->query, rows.count / 4);
        SS_EACH_ROW (row, rows)
            results[row].integer &= ss_at(call->operands[i], row)->type == SS_NULL;
    }
    return true;
}

#define CHAIN(outcomes, means)                                                                               \
    .min_args = 2, .max_args = SS_ANY_COUNT, .meaning = (means), .data = &(const unsigned)                   \
    {                                                                                                        \
        outcomes                                                                                             \
    }

static const ss_function functions[] = {
    {.doc = {"eq", "eq(value, value, ...)",
             "Whether all are equal. Strings must agree in case. `eq(field, null)` asks whether a field is "
             "missing.",
             "eq(2, 2.0)", "true"},
     CHAIN(SAME, SS_MEANS_EQ),
     .batch = equal},
    {.doc = {"lt", "lt(value, value, ...)",
             "Whether each number, date or string is less than the next. Strings are ordered ignoring case.",
             "lt(1, 2, 3)", "true"},
     CHAIN(LESS, SS_MEANS_LT),
     .batch = compare},
    {.doc = {"lteq", "lteq(value, value, ...)", "Whether each value is less than the next, or equal to it.",
             "lteq(\"a\", \"A\")", "true"},
     CHAIN(LESS | SAME, SS_MEANS_LE),
     .batch = compare},
    {.doc = {"gt", "gt(value, value, ...)", "Whether each value is greater than the next.", "gt(3, 2, 2)",
             "false"},
     CHAIN(GREATER, SS_MEANS_GT),
     .batch = compare},
    {.doc = {"gteq", "gteq(value, value, ...)",
             "Whether each value is greater than the next, or equal to it.", "gteq(3, 2, 2)", "true"},
     CHAIN(GREATER | SAME, SS_MEANS_GE),
     .batch = compare},
};

const ss_family ss_comparison_family = SS_FAMILY("Comparison", functions);
