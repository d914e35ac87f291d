/* Logic and choices. An operand is evaluated only for the rows that still need it. */
#include "evaluators/scalar/logic.h"

#include "evaluators/sql/sql.h"

static bool take(ss_call *call, size_t index, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    ss_operand choice;
    if (!ss_evaluate(call->args[index], batch, rows, &choice))
        return false;
    SS_EACH_ROW (row, rows)
        results[row] = *ss_at(choice, row);
    ss_tick(call->query, rows.count / 4);
    return true;
}

/* `data` says whether the first argument is a subject, which each WHEN is compared with. */
static bool choose(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    bool has_subject = *(const bool *)call->function->data;
    uint16_t chosen[SS_BATCH_ROWS], open[SS_BATCH_ROWS];
    ss_operand subject, test;
    if (has_subject && !ss_evaluate(call->args[0], batch, rows, &subject))
        return false;
    for (size_t when = has_subject; when + 1 < call->arg_count && rows.count; when += 2) {
        uint32_t chosen_count = 0, open_count = 0;
        if (!ss_evaluate(call->args[when], batch, rows, &test))
            return false;
        SS_EACH_ROW (row, rows) {
            const ss_value *value = ss_at(test, row);
            if (has_subject ? ss_sql_holds(call->query, ss_at(subject, row), SS_SQL_EQUAL, value)
                            : ss_is_true(value))
                chosen[chosen_count++] = (uint16_t)row;
            else
                open[open_count++] = (uint16_t)row;
        }
        ss_tick(call->query, rows.count / 2);
        if (!take(call, when + 1, batch, (ss_selection){chosen, chosen_count}, results))
            return false;
        rows = (ss_selection){open, open_count};
    }
    return take(call, call->arg_count - 1, batch, rows, results);
}

static bool coalesce(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    uint16_t open[SS_BATCH_ROWS];
    for (size_t i = 0; i < call->arg_count && rows.count; i++) {
        uint32_t count = 0;
        if (!take(call, i, batch, rows, results))
            return false;
        SS_EACH_ROW (row, rows)
            if (results[row].type == SS_NULL)
                open[count++] = (uint16_t)row;
        rows = (ss_selection){open, count};
    }
    return true;
}

static bool null_if(ss_call *call, const ss_value *args, ss_value *result)
{
    (void)call;
    if (!ss_value_equal(&args[0], &args[1]))
        *result = args[0];
    return true;
}

/* `data` is 1 for the greatest, and -1 for the least. */
static bool extreme(ss_call *call, const ss_value *args, ss_value *result)
{
    *result = args[0];
    for (size_t i = 1; i < call->arg_count; i++)
        if (ss_value_compare(&args[i], result) * *(const int *)call->function->data > 0)
            *result = args[i];
    return true;
}

static bool only_row(ss_call *call, const ss_value *args, ss_value *result)
{
    *result = args[1];
    return args[0].type != SS_INT || args[0].integer <= 1 ||
           ss_fail_at(call->query, call->scalar->position,
                      "this subquery must give at most one row, but gives %lld", (long long)args[0].integer);
}

/* A join matches no null, so another value stands in: no column holds an empty tuple. */
static bool as_key(ss_call *call, const ss_value *args, ss_value *result)
{
    (void)call;
    *result = args[0].type == SS_NULL ? ss_tuple(NULL, 0) : args[0];
    return true;
}

static const ss_function functions[] = {
    {.doc = {"AND", "condition AND condition", "False if either is false, else null if either is null.",
             "SELECT NULL AND FALSE", "false"},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .types = "BOOLEAN BOOLEAN",
     .meaning = SS_MEANS_AND,
     .data = &(const bool){false},
     .batch = ss_connect},
    {.doc = {"OR", "condition OR condition", "True if either is true, else null if either is null.",
             "SELECT NULL OR TRUE", "true"},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .types = "BOOLEAN BOOLEAN",
     .meaning = SS_MEANS_OR,
     .data = &(const bool){true},
     .batch = ss_connect},
    {.doc = {"NOT", "NOT condition", "The opposite; null stays null.", "SELECT NOT 1 > 2", "true"},
     .min_args = 1,
     .max_args = 1,
     .types = "BOOLEAN BOOLEAN",
     .batch = ss_negate},
    {.doc = {"IS NULL", "value IS [NOT] NULL", "Whether there is no value.", "SELECT 1 / 0 IS NULL", "true"},
     .min_args = 1,
     .max_args = 1,
     .data = &(const bool){true},
     .batch = ss_test_null},
    {.doc = {"CASE", "CASE WHEN condition THEN value ... [ELSE value] END",
             "The value of the first condition that is true.",
             "SELECT CASE WHEN 1 > 2 THEN 'more' ELSE 'less' END", "\"less\""},
     .min_args = 3,
     .max_args = SS_ANY_COUNT,
     .data = &(const bool){false},
     .batch = choose},
    {.doc = {"CASE OF", "CASE subject WHEN value THEN value ... [ELSE value] END",
             "The value after the first WHEN that equals the subject.",
             "SELECT CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' END", "\"b\""},
     .min_args = 4,
     .max_args = SS_ANY_COUNT,
     .data = &(const bool){true},
     .batch = choose},
    {.doc = {"COALESCE", "COALESCE(value, ...)", "The first value that is not null.",
             "SELECT COALESCE(NULL, 2, 3.5)", "2.0"},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .types = "same",
     .batch = coalesce},
    {.doc = {"NULLIF", "NULLIF(value, other)", "The value, or null if it equals the other.",
             "SELECT NULLIF(3, 0)", "3"},
     .min_args = 2,
     .max_args = 2,
     .types = "same",
     .row = null_if},
    {.doc = {"GREATEST", "GREATEST(value, ...)", "The greatest value; null if any is null.",
             "SELECT GREATEST(1, 7, 3)", "7"},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .types = "same",
     .flags = SS_STRICT,
     .data = &(const int){1},
     .row = extreme},
    {.doc = {"LEAST", "LEAST(value, ...)", "The least value; null if any is null.", "SELECT LEAST('b', 'a')",
             "\"a\""},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .types = "same",
     .flags = SS_STRICT,
     .data = &(const int){-1},
     .row = extreme},
    {.doc = {"(SELECT)", "(SELECT value FROM ...)",
             "The value in the query's only row; null for no row, and an error for several.",
             "SELECT (SELECT pages FROM books WHERE id = 'b001')", "641"},
     .min_args = 2,
     .max_args = 2,
     .row = only_row},
    {.doc = {"AS A KEY", "... JOIN ... ON a IS NOT DISTINCT FROM b",
             "Joins by hash, with null matching null.",
             "SELECT COUNT(*) FROM (VALUES 1, NULL) a (x) JOIN (VALUES 2, NULL) b (y) ON x IS NOT DISTINCT "
             "FROM y",
             "1"},
     .min_args = 1,
     .max_args = 1,
     .row = as_key},
};

const ss_family ss_sql_logic_family = SS_FAMILY("Logic and choices", functions);
