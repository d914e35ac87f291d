/*
 * The way from rows to the client. The first 32 KB are held back, so that an early error is sent alone, and a
 * small answer with its length.
 */
#pragma once

#include "engine/format/format.h"
#include "engine/plan/plan.h"

typedef struct {
    ss_query *query;
    const ss_format *format;
    ss_writer writer;
    size_t sound; /* how much of the writer's buffer holds whole rows */
    size_t sent;  /* how much of it the host has taken */
    bool has_begun, is_document, has_responded, is_complete;
} ss_response;

/* Runs a finished plan and writes its rows. */
bool ss_response_write(ss_response *response, const ss_plan *plan);

/* Instead of rows: an answer that is this one tuple. */
bool ss_response_write_document(ss_response *response, const ss_value *tuple);

/* Ends the answer, with the query's error if it has one. The query may have been stopped anywhere before. */
void ss_response_end(ss_response *response);
