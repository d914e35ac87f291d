/*
 * The quick way to read dates by the usual patterns, such as dd/MMM/yyyy:HH:mm:ss Z or M/d/yy h:mm a. ICU
 * takes microseconds for each date. It is left with the other patterns, and with every text that is in doubt.
 */
#pragma once

#include "engine/core/str.h"

enum { SS_LAYOUT_STEPS = 32 };

typedef struct {
    char letter;     /* or the character that must stand here */
    uint8_t repeats; /* of the letter in the pattern; 0 for such a character */
} ss_layout_step;

typedef struct {
    size_t count;   /* 0 if the pattern is of another kind */
    int first_year; /* that two digits can mean */
    ss_layout_step steps[SS_LAYOUT_STEPS];
} ss_date_layout;

ss_date_layout ss_date_layout_of(ss_str pattern, int64_t now_ms);

/* As UTC, unless the pattern has an offset. What follows the date is ignored. */
bool ss_read_by_layout(const ss_date_layout *layout, ss_str text, int64_t *milliseconds);
