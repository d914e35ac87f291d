#include "engine/core/datemath.h"

#include "engine/core/number.h"

#include <unicode/ucal.h>
#include <unicode/ustring.h>

enum { ZONE_NAME_UNITS = 64, ZONE_BYTES = 4096, MAX_YEARS = 10000000 };

#define MAX_MILLISECONDS ((int64_t)MAX_YEARS * 365 * SS_MS_PER_DAY)

struct ss_zone {
    UCalendar *calendar;
};

static void close_zone(void *object)
{
    ucal_close(((ss_zone *)object)->calendar);
}

const ss_zone *ss_zone_open(ss_query *query, ss_str name)
{
    UChar id[ZONE_NAME_UNITS], canonical[ZONE_NAME_UNITS];
    UErrorCode status = U_ZERO_ERROR;
    UBool is_named;
    int32_t length;
    if (name.len == 0 || name.len >= ZONE_NAME_UNITS)
        return NULL;
    u_strFromUTF8(id, ZONE_NAME_UNITS, &length, name.data, (int32_t)name.len, &status);
    /* ucal_open() alone would take an unknown name for UTC. */
    ucal_getCanonicalTimeZoneID(id, length, canonical, ZONE_NAME_UNITS, &is_named, &status);
    if (U_FAILURE(status))
        return NULL;
    ss_zone *zone = ss_new(&query->arena, ss_zone);
    ss_charge(query, ZONE_BYTES);
    ss_tick(query, 1000);
    ss_on_end(query, close_zone, zone);
    zone->calendar = ucal_open(id, length, "", UCAL_GREGORIAN, &status);
    return U_SUCCESS(status) ? zone : NULL;
}

static bool in_range(int64_t milliseconds)
{
    return milliseconds >= -MAX_MILLISECONDS && milliseconds <= MAX_MILLISECONDS;
}

int64_t ss_zone_to_local(const ss_zone *zone, int64_t instant)
{
    UErrorCode status = U_ZERO_ERROR;
    if (!zone || !in_range(instant))
        return instant;
    ucal_setMillis(zone->calendar, (UDate)instant, &status);
    return instant + ucal_get(zone->calendar, UCAL_ZONE_OFFSET, &status) +
           ucal_get(zone->calendar, UCAL_DST_OFFSET, &status);
}

static int64_t to_instant(const ss_zone *zone, int64_t local, UTimeZoneLocalOption if_repeated)
{
    UErrorCode status = U_ZERO_ERROR;
    int32_t standard = 0, summer = 0;
    if (!zone || !in_range(local))
        return local;
    ucal_setMillis(zone->calendar, (UDate)local, &status);
    ucal_getTimeZoneOffsetFromLocal(zone->calendar, UCAL_TZ_LOCAL_FORMER, if_repeated, &standard, &summer,
                                    &status);
    return local - standard - summer;
}

int64_t ss_zone_to_instant(const ss_zone *zone, int64_t local)
{
    return to_instant(zone, local, UCAL_TZ_LOCAL_FORMER);
}

int64_t ss_zone_to_later_instant(const ss_zone *zone, int64_t local)
{
    return to_instant(zone, local, UCAL_TZ_LOCAL_LATTER);
}

/* A unit is either so many milliseconds or so many months. */
static const struct {
    const char *names;
    int64_t milliseconds;
    int months;
} units[] = {
    [SS_UNIT_MILLISECOND] = {"MILLI MILLIS MILLISECOND MILLISECONDS", .milliseconds = 1},
    [SS_UNIT_SECOND] = {"SECOND SECONDS", .milliseconds = 1000},
    [SS_UNIT_MINUTE] = {"MINUTE MINUTES", .milliseconds = 60000},
    [SS_UNIT_HOUR] = {"HOUR HOURS", .milliseconds = 3600000},
    [SS_UNIT_DAY] = {"DAY DAYS DATE", .milliseconds = SS_MS_PER_DAY},
    [SS_UNIT_WEEK] = {"WEEK WEEKS", .milliseconds = (int64_t)7 * SS_MS_PER_DAY},
    [SS_UNIT_MONTH] = {"MONTH MONTHS", .months = 1},
    [SS_UNIT_QUARTER] = {"QUARTER QUARTERS", .months = 3},
    [SS_UNIT_YEAR] = {"YEAR YEARS", .months = 12},
};

bool ss_parse_time_unit(ss_str name, ss_time_unit *unit)
{
    for (size_t i = 0; i < SS_COUNT(units); i++)
        for (ss_str rest = ss_str_of(units[i].names), known; ss_str_split(&rest, ' ', &known);)
            if (ss_str_equal_nocase(name, known)) {
                *unit = (ss_time_unit)i;
                return true;
            }
    return false;
}

bool ss_date_floor(int64_t *milliseconds, ss_time_unit unit)
{
    int64_t size = units[unit].milliseconds;
    if (!in_range(*milliseconds))
        return false;
    if (size) {
        /* 5 January 1970 was a Monday. */
        int64_t origin = (int64_t)4 * SS_MS_PER_DAY;
        *milliseconds = ss_floor_div(*milliseconds - origin, size) * size + origin;
        return true;
    }
    ss_civil civil = ss_civil_of(*milliseconds);
    int month = civil.month - (civil.month - 1) % units[unit].months;
    *milliseconds = ss_civil_ms(&(ss_civil){.year = civil.year, .month = month, .day = 1});
    return true;
}

static bool add_months(int64_t *milliseconds, int64_t count)
{
    if (count < (int64_t)-24 * MAX_YEARS || count > (int64_t)24 * MAX_YEARS)
        return false;
    ss_civil civil = ss_civil_of(*milliseconds);
    int64_t months = (int64_t)civil.year * 12 + civil.month - 1 + count;
    civil.year = (int)ss_floor_div(months, 12);
    civil.month = (int)(months - (int64_t)civil.year * 12) + 1;
    civil.day = SS_MIN(civil.day, ss_days_in_month(civil.year, civil.month));
    *milliseconds = ss_civil_ms(&civil);
    return true;
}

bool ss_date_add(int64_t *milliseconds, int64_t count, ss_time_unit unit)
{
    int months = units[unit].months;
    int64_t step;
    if (!in_range(*milliseconds) ||
        __builtin_mul_overflow(count, months ? months : units[unit].milliseconds, &step))
        return false;
    bool added =
        months ? add_months(milliseconds, step) : !__builtin_add_overflow(*milliseconds, step, milliseconds);
    return added && in_range(*milliseconds);
}

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static ss_str take_while(ss_str *text, bool (*belongs)(char))
{
    size_t count = 0;
    while (count < text->len && belongs(text->data[count]))
        count++;
    ss_str taken = ss_str_slice(*text, 0, count);
    *text = ss_str_slice(*text, count, text->len);
    return taken;
}

static bool take_step(ss_str *steps, int64_t *local)
{
    char command = steps->data[0];
    *steps = ss_str_slice(*steps, 1, steps->len);
    ss_str digits = take_while(steps, ss_is_digit);
    ss_time_unit unit;
    int64_t count;
    if (!ss_parse_time_unit(take_while(steps, is_capital), &unit) || unit == SS_UNIT_WEEK ||
        unit == SS_UNIT_QUARTER)
        return false;
    if (command == '/')
        return digits.len == 0 && ss_date_floor(local, unit);
    return (command == '+' || command == '-') && ss_parse_int(digits, &count) &&
           ss_date_add(local, command == '-' ? -count : count, unit);
}

bool ss_apply_date_math(ss_query *query, ss_str steps, const ss_zone *zone, int64_t *milliseconds)
{
    if (steps.len == 0)
        return true;
    int64_t local = ss_zone_to_local(zone, *milliseconds);
    while (steps.len) {
        ss_tick(query, 8);
        if (!take_step(&steps, &local))
            return false;
    }
    *milliseconds = ss_zone_to_instant(zone, local);
    return true;
}

bool ss_parse_date_math(ss_query *query, ss_str text, const ss_zone *zone, int64_t *milliseconds)
{
    size_t start = strlen("NOW");
    if (ss_str_starts(text, "NOW")) {
        *milliseconds = query->now_ms;
    } else {
        const char *z = text.len ? memchr(text.data, 'Z', text.len) : NULL;
        start = z ? (size_t)(z - text.data) + 1 : text.len;
        if (!ss_parse_date(ss_str_slice(text, 0, start), milliseconds))
            return false;
    }
    return ss_apply_date_math(query, ss_str_slice(text, start, text.len), zone, milliseconds);
}
