/* Instants as milliseconds since 1970, in UTC and the proleptic Gregorian calendar. */
#pragma once

#include "engine/core/str.h"

enum { SS_DATE_TEXT = 40, SS_MS_PER_DAY = 86400000 };

typedef struct {
    int year, month, day; /* month and day count from 1 */
    int hour, minute, second, millisecond;
} ss_civil;

static inline int64_t ss_floor_div(int64_t dividend, int64_t positive_divisor)
{
    return dividend / positive_divisor - (dividend % positive_divisor < 0);
}

ss_civil ss_civil_of(int64_t milliseconds);

/* `month` is 1 to 12 and `year` within ±290 million. The other parts may overflow into the next. */
int64_t ss_civil_ms(const ss_civil *civil);

int ss_days_in_month(int year, int month);

/* As Solr prints it, 2024-01-05T07:00:00Z, with .250 only if needed. Writes at most SS_DATE_TEXT bytes. */
size_t ss_format_date(char *out, int64_t milliseconds, bool date_only);

/* ISO 8601: a date; then perhaps T or a space and a time, with any decimals; then perhaps Z or an offset. */
bool ss_parse_date(ss_str text, int64_t *milliseconds);
