/* The parts of a date, in UTC. */
#pragma once

#include "engine/core/date.h"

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
