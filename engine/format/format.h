/* The formats of an answer. Each is one file that defines an ss_format, and one row of the table in format.c.
 */
#pragma once

#include "engine/core/batch.h"

typedef struct {
    ss_buffer out;
    bool indent;
    bool writes_nulls;
    const ss_value *explanation; /* a tuple that goes before the rows, or NULL */
    void *state;                 /* the format's own, NULL at first */
} ss_writer;

/*
 * The query can be stopped in the middle of `rows`. What that call wrote is then cut off again, and `end`
 * follows; or everything is, and `begin` and `end` follow on a fresh writer. Hidden columns are not written.
 */
typedef struct {
    const char *name; /* the value of wt */
    const char *content_type;
    bool (*begin)(ss_writer *writer);
    /* Writes rows from *row on, at least one, until the batch ends or `out` holds `enough` bytes. */
    bool (*rows)(ss_writer *writer, const ss_batch *batch, uint32_t *row, size_t enough);
    /* `last` is the tuple with EOF, and with EXCEPTION if the query failed. */
    void (*end)(ss_writer *writer, const ss_value *last);
} ss_format;

extern const ss_format ss_json_format;

/* Fails if there is none of that name. */
const ss_format *ss_find_format(ss_query *query, ss_str name);

void ss_put_json(ss_buffer *out, const ss_value *value);
