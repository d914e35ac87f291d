/* Collections as tables, and the two tables that describe them. */
#pragma once

#include "engine/sql/relation.h"

/* One mention of a collection in a statement. */
struct sql_table {
    const ss_source *source;
    ss_position at;
    ss_fields declared;
    sql_columns columns; /* the fields named so far */
    const sql_column *score;
    size_t searches;
    bool is_searched; /* a condition searches one of its text fields */
};

/* The subject of `_query_ = '...'`. */
extern const ss_field sql_query_field;

static inline bool sql_is_readable(const ss_field *field)
{
    return field->stored || field->doc_values;
}

ss_sql_type sql_field_type(const ss_field *field);

static inline bool sql_field_is_array(const ss_field *field)
{
    return field->multi_valued || field->type == SS_FIELD_VECTOR;
}

/* The name matches exactly, or else in any case. */
sql_table *sql_open_table(ss_query *query, ss_str name, ss_position at);

const sql_column *sql_field_column(ss_query *query, sql_table *table, const ss_field *field, ss_position at);
const sql_column *sql_score_column(ss_query *query, sql_table *table);

/* The fields that * stands for, in their order. */
bool sql_star_fields(ss_query *query, const ss_source *source, ss_fields *fields);

/* metadata.TABLES or metadata.COLUMNS. */
const sql_relation *sql_metadata_relation(ss_query *query, ss_str name, ss_position at);

/* Its rows, each an array. It may leave out rows that fail one of the conditions. */
bool sql_metadata_rows(ss_query *query, const sql_relation *relation, sql_exprs conditions, ss_values *rows);
