/* The values of numbered groups that memory cannot hold. They come back sorted by group, and then by value.
 */
#pragma once

#include "engine/core/value.h"

typedef struct ss_group_values ss_group_values;

typedef struct {
    uint32_t group;
    ss_value value;
    bool is_repeat; /* of the one before it */
} ss_group_value;

ss_group_values *ss_group_values_create(ss_query *query);

/* Harmless on NULL. */
void ss_group_values_free(ss_group_values *values);

/* The value is borrowed until ss_group_values_write(). */
bool ss_group_values_add(ss_group_values *values, uint32_t group, ss_value value);
bool ss_group_values_write(ss_group_values *values);

/* Once all are written. The value is borrowed until the next call. False at the end, and on failure. */
bool ss_group_values_next(ss_group_values *values, ss_group_value *next);
