/* Users' regular expressions, in Java's syntax. A search that costs too much fails, and never stalls. */
#pragma once

#include "engine/core/query.h"

/* Holds one compiled pattern at a time, until its query ends. */
typedef struct ss_pattern ss_pattern;

ss_pattern *ss_pattern_create(ss_query *query);

/* Costs one comparison if that is the pattern already held. */
bool ss_pattern_set(ss_pattern *pattern, ss_str source);

typedef enum { SS_MATCH_FAILED, SS_MATCH_NONE, SS_MATCH_FOUND } ss_match;

/* The first match at or after byte `from`, as a part of `text`. */
ss_match ss_pattern_find(ss_pattern *pattern, ss_str text, size_t from, ss_str *found);

/* Why the last call failed. It is the caller who records the error. */
const char *ss_pattern_error(const ss_pattern *pattern);
