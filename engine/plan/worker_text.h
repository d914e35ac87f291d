/* Writes a plan as an expression that Solr's own /stream handler answers with the same rows. */
#pragma once

#include "engine/plan/parallel.h"

typedef struct {
    const ss_name *name;
    ss_str key; /* in the workers' tuples */
    ss_field_type type;
    /* Where its values come from. NULL for a metric, and where a join may leave the value out. */
    const ss_field *field;
    ss_worker_read *read;
    bool is_count;
} ss_worker_column;

typedef struct {
    ss_str expression;
    SS_LIST(ss_worker_column) columns;
    ss_worker_reads reads;
    bool knows_its_sort; /* Solr will accept the stream where an operator needs the plan's order */
} ss_worker_text;

/* False, with no error, if Solr lacks one of the steps or gets it wrong. */
bool ss_write_for_workers(ss_query *query, const ss_plan *plan, ss_worker_text *text);
