/* Solr's date math, NOW-1DAY/DAY, and the time zones that it counts in. */
#pragma once

#include "engine/core/date.h"
#include "engine/core/query.h"

/* Lives as long as its query. Wherever a zone is asked for, NULL is UTC. */
typedef struct ss_zone ss_zone;

/* An IANA name such as Europe/Paris, or an offset such as GMT+02:00. NULL, with no error recorded, if
 * unknown. */
const ss_zone *ss_zone_open(ss_query *query, ss_str name);

/* The zone's clock at an instant, as the milliseconds at which a clock in UTC would show the same. */
int64_t ss_zone_to_local(const ss_zone *zone, int64_t instant);

/* The reverse. A time that the zone skips or repeats takes the offset from before the change. */
int64_t ss_zone_to_instant(const ss_zone *zone, int64_t local);

/* The same, but a repeated time is the second, as it is to Java's SimpleDateFormat. */
int64_t ss_zone_to_later_instant(const ss_zone *zone, int64_t local);

typedef enum {
    SS_UNIT_MILLISECOND,
    SS_UNIT_SECOND,
    SS_UNIT_MINUTE,
    SS_UNIT_HOUR,
    SS_UNIT_DAY,
    SS_UNIT_WEEK, /* begins on Monday */
    SS_UNIT_MONTH,
    SS_UNIT_QUARTER,
    SS_UNIT_YEAR,
} ss_time_unit;

/* Singular or plural, in any case. */
bool ss_parse_time_unit(ss_str name, ss_time_unit *unit);

/* These two count in UTC, and are false if a date lies more than ten million years from 1970. */
bool ss_date_floor(int64_t *milliseconds, ss_time_unit unit);
/* A month after 31 January is the last day of February. */
bool ss_date_add(int64_t *milliseconds, int64_t count, ss_time_unit unit);

/*
 * Applies steps such as "+1MONTH/DAY", perhaps none. Like Solr, it knows no weeks and no quarters. False,
 * with no error recorded, if the text is something else or the result is out of range.
 */
bool ss_apply_date_math(ss_query *query, ss_str steps, const ss_zone *zone, int64_t *milliseconds);

/* The same after NOW, or after a date that ends in Z. Without steps, whatever ss_parse_date() reads. */
bool ss_parse_date_math(ss_query *query, ss_str text, const ss_zone *zone, int64_t *milliseconds);
