/* What SQL's families of functions share. */
#pragma once

#include "evaluators/scalar/rows.h"

typedef enum { SS_SQL_LESS = 1, SS_SQL_EQUAL = 2, SS_SQL_GREATER = 4 } ss_sql_outcome;

/*
 * Whether comparing the two has one of these outcomes. Null and NaN have none. Of several
 * values, one is enough.
 */
bool ss_sql_holds(ss_query *query, const ss_value *a, unsigned outcomes, const ss_value *b);
