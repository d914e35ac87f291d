/* Dates and timestamps, in UTC. */
#include "engine/core/datemath.h"
#include "evaluators/calendar.h"
#include "evaluators/sql/sql.h"

/* Parts that only SQL has. */
enum { PART_EPOCH = -1, PART_WEEKDAY = -2, PART_MILLISECOND = -3 };

/* The first argument names a unit or a part, and is nearly always the same in each row. */
typedef struct {
    ss_buffer name;
    int meaning;
} remembered;

typedef bool name_reader(ss_str name, int *meaning);

static bool read_unit(ss_str name, int *meaning)
{
    ss_time_unit unit;
    bool known = ss_parse_time_unit(name, &unit);
    *meaning = known ? (int)unit : 0;
    return known;
}

static bool read_part(ss_str name, int *meaning)
{
    static const struct {
        const char *name;
        int part;
    } parts[] = {
        {"YEAR", SS_PART_YEAR},          {"QUARTER", SS_PART_QUARTER}, {"MONTH", SS_PART_MONTH},
        {"WEEK", SS_PART_WEEK},          {"DAY", SS_PART_DAY},         {"DOY", SS_PART_DAY_OF_YEAR},
        {"ISODOW", SS_PART_DAY_OF_WEEK}, {"DOW", PART_WEEKDAY},        {"HOUR", SS_PART_HOUR},
        {"MINUTE", SS_PART_MINUTE},      {"SECOND", SS_PART_SECOND},   {"MILLISECOND", PART_MILLISECOND},
        {"EPOCH", PART_EPOCH},
    };
    for (size_t i = 0; i < SS_COUNT(parts); i++) {
        *meaning = parts[i].part;
        if (ss_str_is_nocase(name, parts[i].name))
            return true;
    }
    return false;
}

static bool first_argument(ss_call *call, const ss_value *args, name_reader *read, int *meaning)
{
    remembered *last = ss_call_state(call, remembered);
    ss_str name;
    if (!ss_arg_string(call, args, 0, &name))
        return false;
    if (!last->name.len || !ss_str_equal(name, ss_buffer_str(&last->name))) {
        if (!read(name, &last->meaning))
            return ss_call_fail(call,
                                "unknown unit \"%.*s\"; use YEAR, QUARTER, MONTH, WEEK, DAY, %sHOUR, MINUTE, "
                                "SECOND or MILLISECOND",
                                SS_BRIEF(name), read == read_part ? "DOY, DOW, ISODOW, EPOCH, " : "");
        last->name.query = call->query;
        last->name.len = 0;
        ss_put(&last->name, name);
    }
    *meaning = last->meaning;
    return true;
}

static bool out_of_range(ss_call *call)
{
    return ss_call_fail(call, "the time is out of range");
}

static int64_t part_of(int64_t time, int part)
{
    if (part == PART_EPOCH)
        return ss_floor_div(time, 1000);
    if (part == PART_WEEKDAY)
        return ss_part_of_date(time, SS_PART_DAY_OF_WEEK) % 7 + 1;
    if (part == PART_MILLISECOND)
        return (time % 60000 + 60000) % 60000;
    return ss_part_of_date(time, (ss_date_part)part);
}

/* `data` is the part, if the function has no argument for it. */
static bool extract(ss_call *call, const ss_value *args, ss_value *result)
{
    int part = call->function->data ? *(const int *)call->function->data : 0;
    int64_t time;
    if ((!call->function->data && !first_argument(call, args, read_part, &part)) ||
        !ss_arg_date(call, args, call->arg_count - 1, &time))
        return false;
    *result = ss_int(part_of(time, part));
    return true;
}

/* The first argument, or empty if it varies. */
static ss_str constant_text(const ss_scalar *call)
{
    const ss_value *first = &call->args.items[0]->constant;
    return first->type == SS_STRING ? ss_as_str(first) : SS_STR("");
}

static ss_time_unit grain_of_part(const ss_scalar *call)
{
    int part = call->function->data ? *(const int *)call->function->data : PART_EPOCH;
    if (!call->function->data && !read_part(constant_text(call), &part))
        return SS_UNIT_MILLISECOND;
    return part < 0 ? SS_UNIT_MILLISECOND : ss_grain_of_part((ss_date_part)part);
}

static ss_time_unit grain_of_truncation(const ss_scalar *call)
{
    ss_time_unit unit;
    return ss_parse_time_unit(constant_text(call), &unit) ? unit : SS_UNIT_MILLISECOND;
}

/* `data` says whether it rounds up. */
static bool round_time(ss_call *call, const ss_value *args, ss_value *result)
{
    int unit;
    int64_t time;
    if (!first_argument(call, args, read_unit, &unit) || !ss_arg_date(call, args, 1, &time))
        return false;
    *result = ss_date(time);
    result->flags = args[1].flags & SS_DATE_ONLY;
    bool goes_up = *(const bool *)call->function->data;
    return (ss_date_floor(&result->integer, unit) &&
            (!goes_up || result->integer == time || ss_date_add(&result->integer, 1, unit))) ||
           out_of_range(call);
}

static bool add(ss_call *call, const ss_value *args, ss_value *result)
{
    int unit;
    int64_t count;
    *result = ss_date(0);
    return first_argument(call, args, read_unit, &unit) &&
           ss_arg_int(call, args, 1, INT64_MIN, INT64_MAX, &count) &&
           ss_arg_date(call, args, 2, &result->integer) &&
           (ss_date_add(&result->integer, count, unit) || out_of_range(call));
}

/* The whole months from `from` to `to`, which is not earlier. */
static int64_t months_between(int64_t from, int64_t to)
{
    ss_civil a = ss_civil_of(from), b = ss_civil_of(to);
    int64_t months = (int64_t)(b.year - a.year) * 12 + b.month - a.month;
    return months - (ss_date_add(&from, months, SS_UNIT_MONTH) && from > to);
}

static bool difference(ss_call *call, const ss_value *args, ss_value *result)
{
    int unit;
    int64_t from, to, span, size = 0;
    if (!first_argument(call, args, read_unit, &unit) || !ss_arg_date(call, args, 1, &from) ||
        !ss_arg_date(call, args, 2, &to))
        return false;
    if (__builtin_sub_overflow(to, from, &span) || !ss_date_add(&size, 1, unit) || !size)
        return out_of_range(call);
    if (unit >= SS_UNIT_MONTH) {
        span = from <= to ? months_between(from, to) : -months_between(to, from);
        size = unit == SS_UNIT_YEAR ? 12 : unit == SS_UNIT_QUARTER ? 3 : 1;
    }
    *result = ss_int(span / size);
    return true;
}

/* `data` says whether it is the date alone. */
static bool now(ss_call *call, const ss_value *args, ss_value *result)
{
    (void)args;
    *result = ss_date(call->query->now_ms);
    if (*(const bool *)call->function->data) {
        result->flags = SS_DATE_ONLY;
        ss_date_floor(&result->integer, SS_UNIT_DAY);
    }
    return true;
}

#define PART(name, part, summary, result)                                                                    \
    {                                                                                                        \
        .doc = {name, name "(time)", summary, "SELECT " name "('2024-05-03 07:45:30')", result},             \
        .min_args = 1, .max_args = 1, .types = "BIGINT time", .flags = SS_STRICT,                            \
        .data = &(const int){part}, .grain = grain_of_part, .row = extract                                   \
    }

static const ss_function functions[] = {
    {.doc = {"EXTRACT", "EXTRACT(part FROM time)",
             "YEAR, QUARTER, MONTH, WEEK, DAY, DOY, DOW (Sunday is 1), ISODOW (Monday is 1), HOUR, MINUTE, "
             "SECOND, "
             "MILLISECOND (of the minute) or EPOCH (whole seconds since 1970).",
             "SELECT EXTRACT(EPOCH FROM DATE '1970-01-02')", "86400"},
     .min_args = 2,
     .max_args = 2,
     .types = "BIGINT VARCHAR time",
     .flags = SS_STRICT,
     .grain = grain_of_part,
     .row = extract},
    PART("YEAR", SS_PART_YEAR, "The year.", "2024"),
    PART("QUARTER", SS_PART_QUARTER, "1 to 4.", "2"),
    PART("MONTH", SS_PART_MONTH, "1 to 12.", "5"),
    PART("WEEK", SS_PART_WEEK, "The week of ISO 8601, which begins on Monday.", "18"),
    PART("DAYOFYEAR", SS_PART_DAY_OF_YEAR, "1 to 366.", "124"),
    PART("DAYOFMONTH", SS_PART_DAY, "1 to 31.", "3"),
    PART("DAY", SS_PART_DAY, "The same as DAYOFMONTH.", "3"),
    PART("DAYOFWEEK", PART_WEEKDAY, "1 for Sunday to 7 for Saturday.", "6"),
    PART("HOUR", SS_PART_HOUR, "0 to 23.", "7"),
    PART("MINUTE", SS_PART_MINUTE, "0 to 59.", "45"),
    PART("SECOND", SS_PART_SECOND, "0 to 59.", "30"),
    {.doc = {"DATE_TRUNC", "DATE_TRUNC('unit', time)",
             "The beginning of its unit. Also written FLOOR(time TO unit).",
             "SELECT DATE_TRUNC('week', TIMESTAMP '2024-05-03 07:45:30')", "\"2024-04-29T00:00:00Z\""},
     .min_args = 2,
     .max_args = 2,
     .types = "last VARCHAR time",
     .flags = SS_STRICT,
     .data = &(const bool){false},
     .grain = grain_of_truncation,
     .row = round_time},
    {.doc = {"CEIL TO", "CEIL(time TO unit)", "The first beginning of a unit that is not earlier.",
             "SELECT CEIL(DATE '2024-05-03' TO MONTH)", "\"2024-06-01\""},
     .min_args = 2,
     .max_args = 2,
     .types = "last VARCHAR time",
     .flags = SS_STRICT,
     .data = &(const bool){true},
     .row = round_time},
    {.doc = {"TIMESTAMPADD", "TIMESTAMPADD(unit, count, time)",
             "A later time. Also written time + INTERVAL 'count' unit.",
             "SELECT DATE '2024-01-31' + INTERVAL '1' MONTH", "\"2024-02-29\""},
     .min_args = 3,
     .max_args = 3,
     .types = "TIMESTAMP VARCHAR number time",
     .flags = SS_STRICT,
     .row = add},
    {.doc = {"TIMESTAMPDIFF", "TIMESTAMPDIFF(unit, from, to)", "The whole units from one time to the other.",
             "SELECT TIMESTAMPDIFF(MONTH, DATE '2024-01-15', DATE '2024-03-14')", "1"},
     .min_args = 3,
     .max_args = 3,
     .types = "BIGINT VARCHAR time",
     .flags = SS_STRICT,
     .row = difference},
    {.doc = {"CURRENT_TIMESTAMP", "CURRENT_TIMESTAMP", "When the request began. Also written NOW().",
             "SELECT CURRENT_TIMESTAMP > '2024-01-01'", "true"},
     .types = "TIMESTAMP",
     .data = &(const bool){false},
     .row = now},
    {.doc = {"CURRENT_DATE", "CURRENT_DATE", "Today.", "SELECT CURRENT_DATE = 'NOW/DAY'", "true"},
     .types = "DATE",
     .data = &(const bool){true},
     .row = now},
};

const ss_family ss_sql_time_family = SS_FAMILY("Time", functions);
