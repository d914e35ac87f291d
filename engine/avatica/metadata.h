/* The tables that JDBC's DatabaseMetaData returns. JDBC fixes their columns and the order of their rows. */
#pragma once

#include "engine/sql/sql.h"

/* LIKE patterns, in which a backslash escapes. */
typedef struct {
    ss_str schema, table, column;
    bool other_types_only; /* the caller wants views, say, and no tables */
} ss_metadata_filter;

/* Each makes a plan of rows and describes their columns. NULL on failure. */
typedef const ss_plan *ss_metadata_table(ss_query *query, const ss_metadata_filter *filter,
                                         ss_sql_signature *signature);

ss_metadata_table ss_metadata_catalogs, ss_metadata_schemas, ss_metadata_table_types, ss_metadata_tables,
    ss_metadata_columns, ss_metadata_types;
