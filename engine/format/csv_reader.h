/*
 * Reads a table with a header line from text that arrives in pieces of any size. It takes the text as people
 * save it: with a byte order mark, any kind of line end, empty rows, and blanks after the separators.
 *
 *     ss_csv_feed(reader, piece);
 *     while (ss_csv_next(reader, &row))
 *         use(row);
 *     if (ss_failed(query)) ...
 */
#pragma once

#include "engine/core/name.h"

/* The longest row, in bytes. */
enum { SS_MAX_CSV_ROW = 16 << 20 };

typedef struct {
    char separator; /* 0 for whichever of comma, semicolon, tab and bar the header has */
    bool quotes;    /* a cell may stand in double quotes */
} ss_csv_dialect;

/* Borrowed until the next call. */
typedef struct {
    const ss_name *const *names; /* NULL for a column without a name, whose cells are all empty */
    const ss_str *cells;
    size_t width;
    int64_t line; /* where the row begins, from 1 */
} ss_csv_row;

typedef struct ss_csv_reader ss_csv_reader;

ss_csv_reader *ss_csv_create(ss_query *query, ss_csv_dialect dialect);
void ss_csv_free(ss_csv_reader *reader);

/* Starts a file. Errors begin with `label`, which is borrowed. */
void ss_csv_begin(ss_csv_reader *reader, ss_str label);

/* Copies the text. */
void ss_csv_feed(ss_csv_reader *reader, ss_str text);

/* Says that the file has no more text. Its last row may still be waiting. */
void ss_csv_end(ss_csv_reader *reader);

/* False when the text so far has no further row, and on failure. */
bool ss_csv_next(ss_csv_reader *reader, ss_csv_row *row);
