/* CAST. A value that the type cannot hold is an error. */
#include "engine/core/datemath.h"
#include "engine/core/number.h"
#include "evaluators/sql/sql.h"

#include <math.h>

static bool fail(ss_call *call, const ss_value *value, const char *type)
{
    return ss_fail_at(call->query, call->scalar->position, "cannot read %s as %s",
                      ss_value_describe(call->query, value), type);
}

static bool to_number(ss_call *call, const ss_value *args, ss_value *result)
{
    *result = args[0].type == SS_BOOL ? ss_int(args[0].integer) : args[0];
    return ss_is_number(result) ||
           (args[0].type == SS_STRING && ss_parse_number(ss_str_trim(ss_as_str(args)), result)) ||
           fail(call, args, "a number");
}

static bool to_integer(ss_call *call, const ss_value *args, ss_value *result)
{
    if (!to_number(call, args, result))
        return false;
    int64_t integer = result->integer;
    if (result->type == SS_DOUBLE && !ss_double_to_int(trunc(result->number), &integer))
        return fail(call, args, "an integer of 64 bits");
    *result = ss_int(integer);
    return true;
}

static bool to_double(ss_call *call, const ss_value *args, ss_value *result)
{
    if (!to_number(call, args, result))
        return false;
    *result = ss_double(ss_as_double(result));
    return true;
}

static bool to_boolean(ss_call *call, const ss_value *args, ss_value *result)
{
    if (args[0].type != SS_STRING) {
        if (!to_number(call, args, result))
            return false;
        *result = ss_bool(ss_as_double(result) != 0);
        return true;
    }
    ss_str word = ss_str_trim(ss_as_str(args));
    *result = ss_bool(ss_str_is_nocase(word, "true") || ss_str_is(word, "1"));
    return result->integer || ss_str_is_nocase(word, "false") || ss_str_is(word, "0") ||
           fail(call, args, "true or false");
}

static bool to_timestamp(ss_call *call, const ss_value *args, ss_value *result)
{
    *result = ss_date(args[0].integer);
    return args[0].type == SS_DATE ||
           (args[0].type == SS_STRING &&
            ss_parse_date_math(call->query, ss_str_trim(ss_as_str(args)), NULL, &result->integer)) ||
           fail(call, args, "a time, such as '2024-01-31 07:00:00' or 'NOW-1DAY'");
}

static bool to_date(ss_call *call, const ss_value *args, ss_value *result)
{
    if (!to_timestamp(call, args, result))
        return false;
    result->flags = SS_DATE_ONLY;
    return ss_date_floor(&result->integer, SS_UNIT_DAY) || fail(call, args, "a date");
}

static ss_time_unit whole_days(const ss_scalar *call)
{
    (void)call;
    return SS_UNIT_DAY;
}

static bool to_text(ss_call *call, const ss_value *args, ss_value *result)
{
    *result = args[0].type == SS_STRING ? args[0] : ss_string(ss_value_text(call->arena, args));
    return true;
}

#define CAST(type, summary, operand, result, ...)                                                            \
    {                                                                                                        \
        .doc = {"CAST AS " type, "CAST(value AS " type ")", summary, "SELECT CAST(" operand " AS " type ")", \
                result},                                                                                     \
        .min_args = 1, .max_args = 1, .flags = SS_STRICT, .row = __VA_ARGS__                                 \
    }

static const ss_function functions[] = {
    CAST("BIGINT", "Drops the fraction. INTEGER, INT, SMALLINT and TINYINT mean the same.", "-2.9", "-2",
         to_integer),
    CAST("DOUBLE", "FLOAT, REAL and DECIMAL mean the same, and DECIMAL(digits, places) also rounds.", "'2.5'",
         "2.5", to_double),
    CAST("BOOLEAN", "Of 'true' or 'false', or of a number, where only 0 is false.", "'TRUE'", "true",
         to_boolean),
    CAST("TIMESTAMP", "Reads ISO 8601, with a T or a space, and Solr's date math.",
         "'2024-01-05 08:00:00+01:00'", "\"2024-01-05T07:00:00Z\"", to_timestamp),
    CAST("DATE", "Drops the time of day.", "'2024-01-05T07:00:00Z'", "\"2024-01-05\"", to_date,
         .grain = whole_days),
    CAST("VARCHAR", "The value as an answer prints it. VARCHAR(length) also cuts it.", "5.0", "\"5.0\"",
         to_text),
    {.doc = {"CAST AS A NUMBER", "text = number",
             "Text that is compared with a number is read as one, with no digit lost.",
             "SELECT COUNT(*) FROM items WHERE id < 10", "10"},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT,
     .row = to_number},
};

const ss_family ss_sql_cast_family = SS_FAMILY("Casts", functions);
