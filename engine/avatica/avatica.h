/*
 * Avatica's JSON protocol, which its JDBC driver speaks. Each request is one JSON object, and so is its
 * answer.
 *
 * Connections and statements are only names: the driver sends a prepared statement's text back with each
 * execution. All that is held between requests are results that have frames left (result.h).
 */
#pragma once

#include "engine/core/buffer.h"
#include "engine/core/query.h"

bool ss_avatica_answer(ss_query *query, ss_str request, ss_buffer *out);

/* If the query has failed, wherever it stood, makes its error the answer. */
void ss_avatica_end(ss_query *query, ss_buffer *out);
