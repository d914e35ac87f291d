/* The parts of a date, in UTC. */
#pragma once

#include "engine/core/datemath.h"

typedef enum {
    SS_PART_YEAR,
    SS_PART_QUARTER,
    SS_PART_MONTH,
    SS_PART_WEEK, /* of ISO 8601: it begins on Monday, and belongs to the year of its Thursday */
    SS_PART_DAY,
    SS_PART_DAY_OF_YEAR,
    SS_PART_DAY_OF_QUARTER,
    SS_PART_DAY_OF_WEEK, /* Monday is 1 */
    SS_PART_HOUR,
    SS_PART_MINUTE,
    SS_PART_SECOND,
} ss_date_part;

int ss_part_of_date(int64_t milliseconds, ss_date_part part);

/* For the planner: a period throughout which the part stays the same. */
ss_time_unit ss_grain_of_part(ss_date_part part);
