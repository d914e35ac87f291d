/* Reads a client's JSON. */
#pragma once

#include "engine/core/value.h"

/* Objects become tuples. The value lies in the query's arena. */
bool ss_read_json(ss_query *query, ss_str text, ss_value *value);
