/* What one part of the engine needs of another that it may not include. engine.c fills the table. */
#pragma once

#include "engine/core/batch.h"

typedef struct ss_analyzer ss_analyzer;
typedef struct ss_plan ss_plan;

/* Is handed each batch of a stream, borrowed. False stops the stream. */
typedef bool ss_batch_consumer(void *context, const ss_batch *batch);

struct ss_services {
    /* The plan of a text in either language, not yet finished; NULL on failure. */
    const ss_plan *(*plan_expression)(ss_query *query, ss_str text, bool outermost);
    const ss_plan *(*plan_sql)(ss_query *query, ss_str text);
    /* Finishes a plan and runs it. False if the query has failed. */
    bool (*run)(ss_query *query, const ss_plan *plan, ss_batch_consumer *consume, void *context);
    /*
     * Replaces each string with the array of the terms that `field`, of the request's collection, would index
     * for it. *analyzer, NULL at first, remembers what Solr has said; the terms last until its next use.
     */
    bool (*analyze)(ss_arena *arena, ss_analyzer **analyzer, ss_str field, ss_position at, ss_value *texts,
                    size_t count);
};
