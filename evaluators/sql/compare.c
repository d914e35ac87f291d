/* Comparisons, IN and LIKE. Each is true of a multi-valued field if it is true of one of its values. */
#include "engine/core/keytable.h"
#include "evaluators/sql/sql.h"
#include "evaluators/unicode.h"

#include <math.h>
#include <unicode/utf8.h>

static bool is_nan(const ss_value *value)
{
    return value->type == SS_DOUBLE && isnan(value->number);
}

/* A single value counts as a list of one. */
static uint32_t count_of(const ss_value *value)
{
    return ss_is_list(value) ? value->len : 1;
}

static ss_value item_of(const ss_value *value, uint32_t index)
{
    return ss_is_list(value) ? ss_item(value, index) : *value;
}

static inline unsigned outcome_of(const ss_value *a, const ss_value *b)
{
    if (a->type == SS_INT && b->type == SS_INT)
        return a->integer < b->integer   ? SS_SQL_LESS
               : a->integer > b->integer ? SS_SQL_GREATER
                                         : SS_SQL_EQUAL;
    if (a->type == SS_NULL || b->type == SS_NULL || is_nan(a) || is_nan(b))
        return 0;
    int order = ss_value_compare(a, b);
    return order < 0 ? SS_SQL_LESS : order > 0 ? SS_SQL_GREATER : SS_SQL_EQUAL;
}

bool ss_sql_holds(ss_query *query, const ss_value *a, unsigned outcomes, const ss_value *b)
{
    for (uint32_t i = 0; i < count_of(a); i++) {
        for (uint32_t j = 0; j < count_of(b); j++) {
            ss_value left = item_of(a, i), right = item_of(b, j);
            ss_tick(query, 1);
            if (outcome_of(&left, &right) & outcomes)
                return true;
        }
    }
    return false;
}

static bool compare(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    unsigned outcomes = *(const unsigned *)call->function->data;
    if (!ss_evaluate_args(call, batch, rows))
        return false;
    SS_EACH_ROW (row, rows) {
        const ss_value *a = ss_at(call->operands[0], row), *b = ss_at(call->operands[1], row);
        if (a->type == SS_NULL || b->type == SS_NULL)
            results[row] = SS_NULL_VALUE;
        else if (ss_is_list(a) || ss_is_list(b))
            results[row] = ss_bool(ss_sql_holds(call->query, a, outcomes, b));
        else
            results[row] = ss_bool(outcome_of(a, b) & outcomes);
    }
    return true;
}

static bool not_distinct(ss_call *call, const ss_value *args, ss_value *result)
{
    bool one_is_list = ss_is_list(&args[0]) != ss_is_list(&args[1]);
    *result = ss_bool(one_is_list ? ss_sql_holds(call->query, &args[0], SS_SQL_EQUAL, &args[1])
                                  : ss_value_equal(&args[0], &args[1]));
    return true;
}

static bool between(ss_call *call, const ss_value *args, ss_value *result)
{
    bool no_low = args[1].type == SS_NULL, no_high = args[2].type == SS_NULL, within = false;
    for (uint32_t i = 0; !within && i < count_of(&args[0]); i++) {
        ss_value value = item_of(&args[0], i);
        within = (no_low || ss_sql_holds(call->query, &value, SS_SQL_GREATER | SS_SQL_EQUAL, &args[1])) &&
                 (no_high || ss_sql_holds(call->query, &value, SS_SQL_LESS | SS_SQL_EQUAL, &args[2]));
    }
    if (args[0].type != SS_NULL && !(within && (no_low || no_high)))
        *result = ss_bool(within);
    return true;
}

/* The second argument is a constant array without nulls. */
static bool in_list(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_keytable *listed = ss_call_state(call, ss_keytable);
    if (!listed->width) {
        ss_keytable_init(listed, call->query, 1);
        for (uint32_t i = 0; i < count_of(&args[1]); i++) {
            ss_value item = item_of(&args[1], i);
            ss_keytable_add_one(listed, &item);
        }
    }
    bool found = false;
    for (uint32_t i = 0; !found && i < count_of(&args[0]); i++) {
        ss_value value = item_of(&args[0], i);
        found = ss_keytable_find_one(listed, &value) != SS_NO_SUCH_KEY;
        ss_tick(call->query, 1);
    }
    *result = ss_bool(found);
    return true;
}

static size_t next_character(ss_str text, size_t at)
{
    for (at++; at < text.len && U8_IS_TRAIL(text.data[at]);)
        at++;
    return at;
}

static bool has_at(ss_str text, size_t at, ss_str part)
{
    return part.len && part.len <= text.len - at && memcmp(text.data + at, part.data, part.len) == 0;
}

/* Only the last % is ever tried again, so this takes no longer than the two lengths multiplied. */
static bool matches(ss_query *query, ss_str text, ss_str pattern, ss_str escape)
{
    size_t p = 0, t = 0, after_run = 0, resume = 0;
    for (;; ss_tick(query, 1)) {
        bool is_escaped = has_at(pattern, p, escape);
        size_t at = p + (is_escaped ? escape.len : 0);
        if (at < pattern.len && !is_escaped && pattern.data[at] == '%') {
            if ((p = after_run = at + 1) == pattern.len)
                return true;
            resume = t;
        } else if (t == text.len) {
            return p == pattern.len;
        } else if (at < pattern.len && !is_escaped && pattern.data[at] == '_') {
            p++;
            t = next_character(text, t);
        } else if (at < pattern.len && pattern.data[at] == text.data[t]) {
            p = at + 1;
            t++;
        } else if (after_run) {
            p = after_run;
            t = resume = next_character(text, resume);
        } else {
            return false;
        }
    }
}

static bool check_escape(ss_call *call, ss_str pattern, ss_str escape)
{
    if (escape.len && next_character(escape, 0) != escape.len)
        return ss_call_fail(call, "ESCAPE must be one character, found \"%.*s\"", SS_BRIEF(escape));
    for (size_t at = 0; escape.len && at < pattern.len;
         at = next_character(pattern, at), ss_tick(call->query, 1))
        if (has_at(pattern, at, escape) && (at += escape.len) == pattern.len)
            return ss_call_fail(call, "the pattern \"%.*s\" ends with its ESCAPE character",
                                SS_BRIEF(pattern));
    return true;
}

/* `data` says whether to ignore case. */
static bool like(ss_call *call, const ss_value *args, ss_value *result)
{
    bool folds = *(const bool *)call->function->data, found = false;
    ss_str pattern, escape = SS_STR("");
    if (!ss_arg_string(call, args, 1, &pattern) || !ss_arg_string(call, args, 2, &escape) ||
        !check_escape(call, pattern, escape))
        return false;
    if (folds) {
        pattern = ss_lower_case(call->arena, pattern);
        escape = ss_lower_case(call->arena, escape);
    }
    for (uint32_t i = 0; !found && i < count_of(&args[0]); i++) {
        ss_value value = item_of(&args[0], i);
        ss_str text;
        if (!ss_arg_string(call, &value, 0, &text))
            return false;
        found = matches(call->query, folds ? ss_lower_case(call->arena, text) : text, pattern, escape);
    }
    *result = ss_bool(found);
    return true;
}

static bool cardinality(ss_call *call, const ss_value *args, ss_value *result)
{
    (void)call;
    *result = ss_int(count_of(&args[0]));
    return true;
}

#define COMPARISON(symbol, summary, result, means, outcomes)                                                 \
    {                                                                                                        \
        .doc = {symbol, "a " symbol " b", summary, "SELECT 1 " symbol " 1.5", result}, .min_args = 2,        \
        .max_args = 2, .meaning = (means), .data = &(const unsigned){outcomes}, .batch = compare             \
    }

static const ss_function functions[] = {
    COMPARISON("=", "Whether they are equal. The opposite is <>, or !=.", "false", SS_MEANS_EQ, SS_SQL_EQUAL),
    COMPARISON("<", "Whether a comes first. Strings are ordered by code point.", "true", SS_MEANS_LT,
               SS_SQL_LESS),
    COMPARISON("<=", "Whether a comes first, or they are equal.", "true", SS_MEANS_LE,
               SS_SQL_LESS | SS_SQL_EQUAL),
    COMPARISON(">", "Whether b comes first.", "false", SS_MEANS_GT, SS_SQL_GREATER),
    COMPARISON(">=", "Whether b comes first, or they are equal.", "false", SS_MEANS_GE,
               SS_SQL_GREATER | SS_SQL_EQUAL),
    {.doc = {"IS NOT DISTINCT FROM", "a IS [NOT] DISTINCT FROM b",
             "A comparison in which null equals null. IS TRUE and IS FALSE are short for it.",
             "SELECT NULL IS NOT DISTINCT FROM NULL", "true"},
     .min_args = 2,
     .max_args = 2,
     .row = not_distinct},
    {.doc = {"BETWEEN", "value [NOT] BETWEEN low AND high", "Whether it lies between them, both included.",
             "SELECT 5 BETWEEN 1 AND 5", "true"},
     .min_args = 3,
     .max_args = 3,
     .row = between},
    {.doc = {"IN", "value [NOT] IN (a, b, ...)", "Whether it equals one of them.", "SELECT 2 IN (1, 2, 3)",
             "true"},
     .min_args = 2,
     .max_args = 2,
     .flags = SS_STRICT,
     .row = in_list},
    {.doc = {"LIKE", "text [NOT] LIKE pattern [ESCAPE character]",
             "Whether the whole text matches: % stands for any characters, and _ for one.",
             "SELECT '5% off' LIKE '_!%%' ESCAPE '!'", "true"},
     .min_args = 2,
     .max_args = 3,
     .flags = SS_STRICT,
     .data = &(const bool){false},
     .row = like},
    {.doc = {"ILIKE", "text [NOT] ILIKE pattern [ESCAPE character]", "LIKE, ignoring case.",
             "SELECT 'Été' ILIKE 'éT%'", "true"},
     .min_args = 2,
     .max_args = 3,
     .flags = SS_STRICT,
     .data = &(const bool){true},
     .row = like},
    {.doc = {"CARDINALITY", "CARDINALITY(field)", "How many values a multi-valued field has; null for none.",
             "SELECT CARDINALITY(tags) FROM books WHERE id = 'b001'", "2"},
     .min_args = 1,
     .max_args = 1,
     .types = "BIGINT any",
     .flags = SS_STRICT,
     .row = cardinality},
};

const ss_family ss_sql_comparison_family = SS_FAMILY("Comparisons", functions);
