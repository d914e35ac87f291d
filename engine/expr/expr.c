#include "engine/expr/expr.h"

#include "engine/expr/bind.h"
#include "engine/expr/explain.h"

bool ss_expr_statement(ss_query *query, ss_str text, ss_statement *statement)
{
    const ss_node *root = ss_parse_expression(query, text);
    *statement = (ss_statement){.plan = ss_bind_stream(query, root, (ss_scope){.outermost = true})};
    const ss_str *explain = ss_params_get(&query->params, "explain");
    bool explains = false;
    if (!statement->plan || (explain && !ss_str_among(*explain, "plan analyze") &&
                             !ss_params_flag(query, &query->params, "explain", &explains)))
        return false;
    if (explains)
        statement->explanation = ss_explain_expression(query, root);
    return true;
}

const ss_plan *ss_expr_plan(ss_query *query, ss_str text, bool outermost)
{
    return ss_bind_stream(query, ss_parse_expression(query, text), (ss_scope){.outermost = outermost});
}
