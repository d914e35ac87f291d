/*
 * The quick way to read dates by a pattern whose fields have fixed places, such as dd/MMM/yyyy:HH:mm:ss Z.
 * ICU takes microseconds for each date. It is left with the other patterns, and with texts that do not fit.
 */
#pragma once

#include "engine/core/str.h"

enum { SS_LAYOUT_STEPS = 32 };

typedef struct {
    size_t count; /* 0 if the pattern is of another kind */
    struct {
        char letter;   /* or the character that must stand here */
        uint8_t width; /* 0 for such a character */
    } steps[SS_LAYOUT_STEPS];
} ss_date_layout;

ss_date_layout ss_date_layout_of(ss_str pattern);

/* As UTC, unless the pattern has an offset. What follows the date is ignored. */
bool ss_read_by_layout(const ss_date_layout *layout, ss_str text, int64_t *milliseconds);
