#include "evaluators/arguments.h"

#include "engine/core/date.h"
#include "engine/core/number.h"
#include "engine/core/table.h"

#include <inttypes.h>

ss_value ss_plain(ss_call *call, const ss_value *value)
{
    return value->type == SS_OBJECT ? value->object->class->plain(value->object, call->arena) : *value;
}

bool ss_to_number(const ss_value *value, ss_value *number)
{
    if (value->type == SS_STRING)
        return ss_parse_number(ss_str_trim(ss_as_str(value)), number);
    *number = *value;
    return ss_is_number(number);
}

static bool to_int(const ss_value *value, int64_t least, int64_t most, int64_t *integer)
{
    ss_value number;
    if (!ss_to_number(value, &number))
        return false;
    if (number.type == SS_INT)
        *integer = number.integer;
    else if (!ss_double_to_int(number.number, integer))
        return false;
    return *integer >= least && *integer <= most;
}

static const char *describe_range(const ss_call *call, int64_t least, int64_t most)
{
    ss_arena *arena = &call->query->arena;
    if (most < INT64_MAX)
        return ss_sprintf(arena, "a whole number from %" PRId64 " to %" PRId64, least, most).data;
    if (least > INT64_MIN)
        return ss_sprintf(arena, "a whole number of at least %" PRId64, least).data;
    return "a whole number";
}

bool ss_arg_numeric(ss_call *call, const ss_value *args, size_t index, ss_value *number)
{
    return index >= call->arg_count || ss_to_number(&args[index], number) ||
           ss_call_expected(call, index, "a number", &args[index]);
}

bool ss_arg_number(ss_call *call, const ss_value *args, size_t index, double *number)
{
    ss_value found;
    if (index >= call->arg_count)
        return true;
    if (!ss_arg_numeric(call, args, index, &found))
        return false;
    *number = ss_as_double(&found);
    return true;
}

const ss_object *ss_arg_object(ss_call *call, const ss_value *args, size_t index,
                               const ss_object_class *class)
{
    const ss_object *object = ss_as_object(&args[index], class);
    return object ? object : ss_call_expected(call, index, class->name, &args[index]);
}

bool ss_arg_column(ss_call *call, const ss_value *args, size_t index, ss_str field, ss_value *column)
{
    const ss_table *table = ss_as_table(&args[index]);
    if (table) {
        *column = ss_table_column(table, ss_intern(call->query, field));
        return true;
    }
    ss_value list = ss_plain(call, &args[index]);
    if (!ss_is_list(&list))
        return ss_call_expected(call, index, "an array of tuples", &args[index]);
    ss_value *values = ss_new_array(call->arena, ss_value, list.len);
    for (uint32_t i = 0; i < list.len; i++) {
        ss_value item = ss_item(&list, i);
        if (item.type != SS_TUPLE)
            return ss_call_expected(call, index, "an array of tuples", &item);
        values[i] = *ss_get_str(&item, field);
        ss_tick(call->query, 1 + item.len);
    }
    *column = ss_array(values, list.len);
    return true;
}

bool ss_arg_int(ss_call *call, const ss_value *args, size_t index, int64_t least, int64_t most,
                int64_t *integer)
{
    return index >= call->arg_count || to_int(&args[index], least, most, integer) ||
           ss_call_expected(call, index, describe_range(call, least, most), &args[index]);
}

bool ss_arg_bool(ss_call *call, const ss_value *args, size_t index, bool *truth)
{
    if (index >= call->arg_count)
        return true;
    if (args[index].type != SS_BOOL)
        return ss_call_expected(call, index, "a boolean", &args[index]);
    *truth = args[index].integer;
    return true;
}

bool ss_arg_string(ss_call *call, const ss_value *args, size_t index, ss_str *text)
{
    if (index >= call->arg_count)
        return true;
    if (args[index].type != SS_STRING)
        return ss_call_expected(call, index, "a string", &args[index]);
    *text = ss_as_str(&args[index]);
    return true;
}

bool ss_arg_date(ss_call *call, const ss_value *args, size_t index, int64_t *milliseconds)
{
    if (index >= call->arg_count)
        return true;
    const ss_value *value = &args[index];
    if (value->type == SS_DATE || value->type == SS_INT) {
        *milliseconds = value->integer;
        return true;
    }
    return (value->type == SS_STRING && ss_parse_date(ss_as_str(value), milliseconds)) ||
           (value->type == SS_DOUBLE && ss_double_to_int(value->number, milliseconds)) ||
           ss_call_expected(call, index, "a date, such as 2024-01-05T07:00:00Z", value);
}

static bool bad_option(ss_call *call, const char *name, const char *expected, const ss_str *found)
{
    return ss_call_fail(call, "%s must be %s, found \"%.*s\"", name, expected, SS_BRIEF(*found));
}

bool ss_option_number(ss_call *call, const char *name, double *number)
{
    const ss_str *text = ss_params_get(&call->scalar->options, name);
    ss_value found;
    if (!text)
        return true;
    if (!ss_parse_number(ss_str_trim(*text), &found))
        return bad_option(call, name, "a number", text);
    *number = ss_as_double(&found);
    return true;
}

bool ss_option_int(ss_call *call, const char *name, int64_t least, int64_t most, int64_t *integer)
{
    const ss_str *text = ss_params_get(&call->scalar->options, name);
    if (!text)
        return true;
    ss_value value = ss_string(*text);
    return to_int(&value, least, most, integer) ||
           bad_option(call, name, describe_range(call, least, most), text);
}

bool ss_option_bool(ss_call *call, const char *name, bool *truth)
{
    int choice = *truth;
    if (!ss_option_choice(call, name, "false true", &choice))
        return false;
    *truth = choice;
    return true;
}

ss_str ss_option_text(const ss_call *call, const char *name, ss_str otherwise)
{
    const ss_str *text = ss_params_get(&call->scalar->options, name);
    return text ? *text : otherwise;
}

bool ss_option_choice(ss_call *call, const char *name, const char *choices, int *choice)
{
    const ss_str *text = ss_params_get(&call->scalar->options, name);
    if (!text)
        return true;
    int place = 0;
    for (ss_str rest = ss_str_of(choices), word; ss_str_split(&rest, ' ', &word); place++)
        if (ss_str_equal_nocase(word, *text)) {
            *choice = place;
            return true;
        }
    return bad_option(call, name, ss_sprintf(&call->query->arena, "one of: %s", choices).data, text);
}
