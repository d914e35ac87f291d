/* Named texts in order, with repeats: a request's parameters, or those sent to a shard. */
#pragma once

#include "engine/core/buffer.h"

typedef struct {
    ss_str name;
    ss_str value;
} ss_param;

typedef SS_LIST(ss_param) ss_params;

/* The first value of that name, or NULL. */
const ss_str *ss_params_get(const ss_params *params, const char *name);

/* The strings are borrowed. */
void ss_params_add(ss_arena *arena, ss_params *params, const char *name, ss_str value);

/* Appends the parameters of a query string or form. Fails on a bad escape, or on text that is not UTF-8. */
bool ss_params_decode(ss_arena *arena, ss_params *params, ss_str form);
ss_str ss_params_encode(ss_arena *arena, const ss_params *params);

/* Reads a switch as Solr does: true, on, yes, false, off, no. *flag keeps its value if there is none. */
bool ss_params_flag(ss_query *query, const ss_params *params, const char *name, bool *flag);
