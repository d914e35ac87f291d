#include "engine/expr/expr.h"

#include "engine/expr/bind.h"

bool ss_expr_statement(ss_query *query, ss_str text, ss_statement *statement)
{
    const ss_node *root = ss_parse_expression(query, text);
    *statement = (ss_statement){.plan = ss_bind_stream(query, root, (ss_scope){.outermost = true})};
    return statement->plan;
}

const ss_plan *ss_expr_plan(ss_query *query, ss_str text)
{
    return ss_bind_stream(query, ss_parse_expression(query, text), (ss_scope){0});
}
