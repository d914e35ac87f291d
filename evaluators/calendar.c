#include "evaluators/calendar.h"

static int day_since(int64_t day, int year, int month)
{
    return (int)(day - ss_civil_ms(&(ss_civil){.year = year, .month = month, .day = 1}) / SS_MS_PER_DAY) + 1;
}

/* 1 January 1970 was a Thursday. */
static int day_of_week(int64_t day)
{
    return (int)(day + 3 - 7 * ss_floor_div(day + 3, 7)) + 1;
}

/* The calendar repeats after 400 years, which keeps the sums below within 64 bits for any instant. */
static int counted_part(int64_t milliseconds, ss_date_part part)
{
    enum { DAYS_PER_CYCLE = 146097 };
    int64_t day = ss_floor_div(milliseconds, SS_MS_PER_DAY) % DAYS_PER_CYCLE;
    if (part == SS_PART_DAY_OF_WEEK)
        return day_of_week(day);
    if (part == SS_PART_WEEK)
        day += 4 - day_of_week(day);
    ss_civil civil = ss_civil_of(day * SS_MS_PER_DAY);
    int count =
        day_since(day, civil.year, part == SS_PART_DAY_OF_QUARTER ? (civil.month - 1) / 3 * 3 + 1 : 1);
    return part == SS_PART_WEEK ? (count + 6) / 7 : count;
}

int ss_part_of_date(int64_t milliseconds, ss_date_part part)
{
    ss_civil civil = ss_civil_of(milliseconds);
    switch (part) {
    case SS_PART_YEAR:
        return civil.year;
    case SS_PART_QUARTER:
        return (civil.month + 2) / 3;
    case SS_PART_MONTH:
        return civil.month;
    case SS_PART_DAY:
        return civil.day;
    case SS_PART_HOUR:
        return civil.hour;
    case SS_PART_MINUTE:
        return civil.minute;
    case SS_PART_SECOND:
        return civil.second;
    default:
        return counted_part(milliseconds, part);
    }
}

ss_time_unit ss_grain_of_part(ss_date_part part)
{
    switch (part) {
    case SS_PART_YEAR:
        return SS_UNIT_YEAR;
    case SS_PART_QUARTER:
        return SS_UNIT_QUARTER;
    case SS_PART_MONTH:
        return SS_UNIT_MONTH;
    case SS_PART_WEEK:
        return SS_UNIT_WEEK;
    case SS_PART_HOUR:
        return SS_UNIT_HOUR;
    case SS_PART_MINUTE:
    case SS_PART_SECOND:
        return SS_UNIT_MILLISECOND;
    default:
        return SS_UNIT_DAY;
    }
}
