#include "engine/sql/sql.h"

const ss_plan *ss_sql_plan(ss_query *query, ss_str text)
{
    return ss_fail(query, "SQL is not available yet: %.*s", SS_BRIEF(text));
}

bool ss_sql_statement(ss_query *query, ss_str text, ss_statement *statement)
{
    statement->plan = ss_sql_plan(query, text);
    return statement->plan;
}
