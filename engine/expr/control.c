/* The decorators that decide whether a stream runs, and what becomes of its tuples. */
#include "engine/expr/bind.h"

static const ss_plan *bind_null(ss_binding *call)
{
    const ss_plan *input = ss_take_stream(call);
    return input ? ss_plan_new(call->query, SS_PLAN_DRAIN, input) : NULL;
}

static const ss_plan *bind_noop(ss_binding *call)
{
    /* People wrap a stream in noop() to switch it off, so it is not even bound. */
    while (ss_take_stream_node(call))
        ;
    return ss_plan_values(call->query, (ss_values){0});
}

static const ss_plan *bind_eval(ss_binding *call)
{
    if (call->scope.workers > 1)
        return ss_bind_fail(call, NULL, "cannot be shared out among workers; put parallel() into its text");
    const ss_plan *input = ss_take_stream(call);
    if (!input)
        return NULL;
    ss_plan *plan = ss_plan_new(call->query, SS_PLAN_EVAL, input);
    plan->outermost = call->scope.outermost;
    return plan;
}

static const ss_stream_function functions[] = {
    {{"null", "null(stream)", "Reads the stream and gives one tuple: nullCount, and timer in milliseconds.",
      "select(null(export(authors, q=\"*:*\", fl=\"id\", sort=\"id asc\")), nullCount)",
      "[{\"nullCount\":42}]"},
     bind_null},
    {{"noop", "noop(stream...)", "No tuple. The streams do not run.", "list(noop(), tuple(a=x))",
      "[{\"a\":\"x\"}]"},
     bind_noop},
    {{"eval", "eval(stream)", "Runs the expression in the field expr_s of the stream's first tuple.",
      "eval(tuple(expr_s=\"echo(hello)\"))", "[{\"echo\":\"hello\"}]"},
     bind_eval},
};

const ss_stream_family ss_control_streams = {SS_DECORATORS, functions, SS_COUNT(functions)};
