/* Binding what gives a variable or a key its value, for let(), tuple() and their kin. */
#pragma once

#include "engine/expr/bind.h"

typedef struct {
    ss_outputs assignments;
    ss_plans streams;
} ss_variables;

/* Adds a variable that holds the rows of a stream, and gives the scalar that reads it. NULL on failure. */
const ss_scalar *ss_hold_stream(ss_binding *call, ss_variables *variables, const ss_name *name,
                                const ss_node *stream);

/* An evaluator in the place of a stream: one tuple with its return-value. */
const ss_plan *ss_bind_lone_evaluator(ss_query *query, const ss_node *node);
