/* The parts of dates, and dates read from text by a pattern of Java's SimpleDateFormat. */
#include "engine/core/datemath.h"
#include "evaluators/arguments.h"
#include "evaluators/calendar.h"
#include "evaluators/date_layout.h"

#include <unicode/udat.h>
#include <unicode/ustring.h>

enum { MAX_TEXT = 256, FORMAT_BYTES = 32768 };

static bool part(ss_call *call, const ss_value *args, ss_value *result)
{
    int64_t milliseconds = 0;
    if (!ss_arg_date(call, args, 0, &milliseconds))
        return false;
    const ss_date_part *wanted = call->function->data;
    *result = ss_int(wanted ? ss_part_of_date(milliseconds, *wanted) : milliseconds);
    return true;
}

static ss_time_unit grain(const ss_scalar *call)
{
    return ss_grain_of_part(*(const ss_date_part *)call->function->data);
}

typedef struct {
    ss_str name;
    const ss_zone *zone;
} named_zone;

typedef struct {
    UDateFormat *format;
    UCalendar *calendar;
    ss_buffer pattern;
    ss_date_layout layout;
    bool is_applied; /* the format has the pattern */
    bool reads_zone; /* the pattern has a field for it */
    SS_LIST(named_zone) zones;
} date_reader;

static void close_reader(void *object)
{
    date_reader *reader = object;
    udat_close(reader->format);
    ucal_close(reader->calendar);
}

static int32_t to_utf16(UChar units[MAX_TEXT + 1], ss_str text, UErrorCode *status)
{
    int32_t count = 0;
    text = ss_str_clip(text, MAX_TEXT);
    u_strFromUTF8(units, MAX_TEXT + 1, &count, text.data, (int32_t)text.len, status);
    return count;
}

/* It reads every text as UTC, takes no 31 February, and like Java takes a month's long name for its short
 * one. */
static bool open_icu(ss_call *call, date_reader *reader)
{
    UErrorCode status = U_ZERO_ERROR;
    ss_on_end(call->query, close_reader, reader);
    ss_charge(call->query, FORMAT_BYTES);
    ss_tick(call->query, 5000);
    reader->format = udat_open(UDAT_PATTERN, UDAT_PATTERN, "en_US", u"UTC", -1, u"", 0, &status);
    reader->calendar = ucal_open(u"UTC", -1, "en_US", UCAL_GREGORIAN, &status);
    ucal_setGregorianChange(reader->calendar, -1e18, &status);
    if (U_FAILURE(status))
        return ss_call_fail(call, "cannot read dates: %s", u_errorName(status));
    ucal_setAttribute(reader->calendar, UCAL_LENIENT, false);
    return true;
}

static bool set_pattern(ss_call *call, date_reader *reader, ss_str pattern)
{
    if (reader->pattern.len && ss_str_equal(pattern, ss_buffer_str(&reader->pattern)))
        return true;
    bool quoted = false, valid = pattern.len > 0 && pattern.len <= MAX_TEXT;
    reader->reads_zone = false;
    for (size_t i = 0; valid && i < pattern.len; i++) {
        char c = pattern.data[i];
        quoted ^= c == '\'';
        if (!quoted && (c | 0x20) >= 'a' && (c | 0x20) <= 'z') {
            valid = ss_str_has(SS_STR("GyYMLwWDdFEaHkKhmsSzZX"), c);
            reader->reads_zone |= ss_str_has(SS_STR("zZX"), c);
        }
    }
    if (!valid || quoted)
        return ss_call_fail(call, "\"%.*s\" is no date pattern, such as yyyy-MM-dd'T'HH:mm",
                            SS_BRIEF(pattern));
    reader->layout = ss_date_layout_of(pattern, call->query->now_ms);
    reader->is_applied = false;
    reader->pattern.query = call->query;
    reader->pattern.len = 0;
    ss_put(&reader->pattern, pattern);
    return true;
}

static bool find_zone(ss_call *call, date_reader *reader, ss_str name, const ss_zone **zone)
{
    ss_arena *arena = &call->query->arena;
    ss_tick(call->query, reader->zones.count);
    SS_EACH (known, reader->zones)
        if (ss_str_equal(known->name, name)) {
            *zone = known->zone;
            return true;
        }
    *zone = ss_zone_open(call->query, name);
    if (!*zone)
        return ss_call_fail(call, "unknown time zone \"%.*s\"; write a name such as Europe/Paris",
                            SS_BRIEF(name));
    ss_push(arena, &reader->zones, (named_zone){ss_str_copy(arena, name), *zone});
    return true;
}

static bool parse_with_icu(ss_call *call, date_reader *reader, ss_str text, int64_t *milliseconds)
{
    UErrorCode status = U_ZERO_ERROR;
    UChar units[MAX_TEXT + 1];
    if (!reader->format && !open_icu(call, reader))
        return false;
    if (!reader->is_applied)
        udat_applyPattern(reader->format, false, units,
                          to_utf16(units, ss_buffer_str(&reader->pattern), &status));
    reader->is_applied = true;
    int32_t count = to_utf16(units, text, &status);
    ss_tick(call->query, 100);
    ucal_clear(reader->calendar);
    udat_parseCalendar(reader->format, reader->calendar, units, count, NULL, &status);
    *milliseconds = (int64_t)ucal_getMillis(reader->calendar, &status);
    if (reader->reads_zone)
        ucal_setTimeZone(reader->calendar, u"UTC", -1, &status);
    return U_SUCCESS(status) || ss_call_fail(call, "\"%.*s\" is no date of the form \"%.*s\"", SS_BRIEF(text),
                                             SS_BRIEF(ss_buffer_str(&reader->pattern)));
}

static bool date_time(ss_call *call, const ss_value *args, ss_value *result)
{
    date_reader *reader = ss_call_state(call, date_reader);
    ss_str pattern = {0}, zone_name = {0};
    const ss_zone *zone = NULL;
    int64_t milliseconds;
    if (!ss_arg_string(call, args, 1, &pattern) || !ss_arg_string(call, args, 2, &zone_name) ||
        !set_pattern(call, reader, pattern) ||
        (call->arg_count > 2 && !find_zone(call, reader, zone_name, &zone)))
        return false;
    ss_str text = ss_value_text(call->arena, &args[0]);
    if (!ss_read_by_layout(&reader->layout, text, &milliseconds) &&
        !parse_with_icu(call, reader, text, &milliseconds))
        return false;
    milliseconds = ss_zone_to_later_instant(reader->reads_zone ? NULL : zone, milliseconds);
    *result = ss_date(ss_floor_div(milliseconds, 1000) * 1000);
    return true;
}

#define OF_A_DATE .min_args = 1, .max_args = 1, .flags = SS_STRICT | SS_MAPS_ARRAYS, .row = part
#define PART(name, which, summary, answer)                                                                   \
    {                                                                                                        \
        .doc = {name, name "(date)", summary, name "(\"2024-05-17T09:41:08Z\")", answer}, OF_A_DATE,         \
        .data = &(const ss_date_part){which}, .grain = grain,                                                \
    }

static const ss_function functions[] = {
    PART("year", SS_PART_YEAR,
         "The year of a date, of ISO 8601 text or of milliseconds since 1970. Like every part, it is in UTC.",
         "2024"),
    PART("quarter", SS_PART_QUARTER, "The quarter of the year, from 1 to 4.", "2"),
    PART("month", SS_PART_MONTH, "The month, from 1 to 12.", "5"),
    PART("week", SS_PART_WEEK, "The ISO 8601 week of the year, from 1 to 53.", "20"),
    PART("day", SS_PART_DAY, "The day of the month.", "17"),
    PART("dayOfYear", SS_PART_DAY_OF_YEAR, "The day of the year, from 1.", "138"),
    PART("dayOfQuarter", SS_PART_DAY_OF_QUARTER, "The day of the quarter, from 1.", "47"),
    PART("hour", SS_PART_HOUR, "The hour, from 0 to 23.", "9"),
    PART("minute", SS_PART_MINUTE, "The minute of the hour.", "41"),
    PART("second", SS_PART_SECOND, "The second of the minute.", "8"),
    {.doc = {"epoch", "epoch(date)", "The milliseconds since 1970.", "epoch(\"1970-01-02T00:00:00Z\")",
             "86400000"},
     OF_A_DATE},
    {.doc = {"dateTime", "dateTime(text, pattern, zone)",
             "Reads a date, to the second, by a pattern of Java's `SimpleDateFormat`. The time zone is "
             "optional, and "
             "UTC by default.",
             "dateTime(\"15 Jul 2024 09:00\", \"dd MMM yyyy HH:mm\", \"Europe/Paris\")",
             "\"2024-07-15T07:00:00Z\""},
     .min_args = 2,
     .max_args = 3,
     .flags = SS_STRICT | SS_MAPS_ARRAYS,
     .row = date_time},
};

const ss_family ss_date_family = SS_FAMILY("Dates", functions);
