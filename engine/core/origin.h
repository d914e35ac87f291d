/*
 * Where objects came from. A model is full of pointers, so it leaves its query as the call that made it,
 * which another query can repeat. Only a query that calls a function with SS_NEEDS_ORIGINS keeps this record.
 */
#pragma once

#include "engine/core/scalar.h"

typedef struct {
    const ss_object *object;
    const ss_scalar *call;
    ss_value args;       /* an array */
    uint64_t draw_state; /* before the call */
} ss_origin;

struct ss_origins {
    SS_LIST(ss_origin) list;
};

void ss_note_origin(const ss_call *call, const ss_value *args, uint64_t draw_state, const ss_object *object);

/* The first call that gave the object, or NULL. */
const ss_origin *ss_find_origin(ss_query *query, const ss_object *object);
