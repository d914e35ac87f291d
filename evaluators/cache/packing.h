/* Values as bytes without pointers, for another worker of the same program to read. */
#pragma once

#include "engine/core/scalar.h"

/* Fails if the bytes would be more than `limit`. */
bool ss_pack(ss_call *call, const ss_value *value, size_t limit, ss_buffer *bytes);

/* The value borrows from `bytes`, which must be aligned for doubles and last as long as the query. */
bool ss_unpack(ss_call *call, const char *bytes, ss_value *value);
