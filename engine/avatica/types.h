/* SQL's types and values, as Avatica spells them. */
#pragma once

#include "engine/sql/sql.h"

enum { SS_JDBC_ARRAY = 2003 };

typedef struct {
    const char *name;
    int code; /* of java.sql.Types */
    int precision;
} ss_jdbc_type;

ss_jdbc_type ss_jdbc_type_of(const ss_sql_result *column);

void ss_put_avatica_signature(ss_buffer *out, const ss_sql_signature *signature, ss_str sql);
void ss_put_avatica_value(ss_buffer *out, const ss_sql_result *column, const ss_value *value);

/* The values of a request's array of TypedValue. */
bool ss_read_avatica_parameters(ss_query *query, const ss_value *typed_values, ss_values *values);
