/* Names of columns and variables. Each text has one ss_name per query, so names compare as pointers. */
#pragma once

#include "engine/core/query.h"

typedef struct ss_value ss_value;

typedef struct {
    ss_str text;              /* NUL-terminated */
    bool hidden;              /* a working column: no pattern matches it, and it never reaches the client */
    const ss_value *variable; /* what let() has bound to this name, or NULL */
} ss_name;

typedef SS_LIST(const ss_name *) ss_names;

const ss_name *ss_intern(ss_query *query, ss_str text);

/* NULL if nothing in the query has had this name so far. */
const ss_name *ss_find_name(ss_query *query, ss_str text);

static inline const ss_name *ss_intern_text(ss_query *query, const char *text)
{
    return ss_intern(query, ss_str_of(text));
}

/* A hidden name that equals no other. `label` is what explanations and errors show. */
const ss_name *ss_hidden_name(ss_query *query, ss_str label);

/* `value` must live as long as the binding. */
void ss_bind_variable(const ss_name *name, const ss_value *value);

bool ss_names_contain(const ss_names *names, const ss_name *name);

/*
 * Finds the known name that a wrong one most likely stands for:
 *     ss_nearest nearest = {.wrong = typed};
 *     for (each known) ss_nearest_offer(&nearest, known);
 *     ss_fail(query, "unknown field \"%.*s\"%s", SS_BRIEF(typed), ss_nearest_hint(query, &nearest));
 */
typedef struct {
    ss_str wrong;
    ss_str best;
    size_t distance;
} ss_nearest;

void ss_nearest_offer(ss_nearest *nearest, ss_str known);

/* "; the nearest is \"name\"", or "" if nothing was offered. */
const char *ss_nearest_hint(ss_query *query, const ss_nearest *nearest);
