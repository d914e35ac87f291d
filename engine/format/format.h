/* The formats of an answer. Each is one file that defines an ss_format, and a row of the table in format.c.
 */
#pragma once

#include "engine/core/batch.h"

typedef struct {
    ss_buffer out;
    bool indent;
    bool writes_nulls;
    ss_names columns;            /* those known before the first row, for the header of an empty answer */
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
    /* It has no place for an error. One that comes in time sets the HTTP status, and a later one breaks the
     * connection. */
    bool fails_by_status;
    bool (*begin)(ss_writer *writer);
    /* Writes rows from *row on, at least one, until the batch ends or `out` holds `enough` bytes. */
    bool (*rows)(ss_writer *writer, const ss_batch *batch, uint32_t *row, size_t enough);
    /* `last` is the tuple with EOF, and with EXCEPTION if the query failed. */
    void (*end)(ss_writer *writer, const ss_value *last);
    /* Instead of those three: a whole answer that is one tuple. NULL if the format has only rows. */
    void (*document)(ss_writer *writer, const ss_value *tuple);
} ss_format;

extern const ss_format ss_json_format, ss_ndjson_format, ss_javabin_format, ss_xml_format, ss_csv_format;
extern const ss_format ss_graphml_format;

/* Fails if there is none of that name. */
const ss_format *ss_find_format(ss_query *query, ss_str name);

void ss_put_json(ss_buffer *out, const ss_value *value);

/* Fit for an element's content and for an attribute in double quotes. */
void ss_put_xml_text(ss_buffer *out, ss_str text);

static inline bool ss_is_written(const ss_writer *writer, const ss_name *column, const ss_value *value)
{
    return !column->hidden && (value->type != SS_NULL || writer->writes_nulls);
}

/* Does nothing unless the request asks for indent=true. */
static inline void ss_new_line(ss_writer *writer, unsigned depth)
{
    if (!writer->indent)
        return;
    size_t size = 1 + 2 * (size_t)depth;
    char *line = memset(ss_buffer_reserve(&writer->out, size), ' ', size);
    line[0] = '\n';
    writer->out.len += size;
}
