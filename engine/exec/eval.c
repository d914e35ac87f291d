/* Runs the expression in the field expr_s of its input's first row, as part of the same query. */
#include "engine/core/services.h"
#include "engine/exec/operator.h"

typedef struct {
    ss_op base;
    ss_op *inner;
} eval_op;

static ss_op *open_inner(ss_op *op)
{
    ss_query *query = op->query;
    const ss_batch *batch = ss_op_next(op->inputs[0]);
    if (!batch)
        return ss_fail_at(query, op->plan->position, "eval: the stream has no tuple to take expr_s from");
    const ss_value *value = ss_batch_column(batch, ss_intern_text(query, "expr_s"));
    if (value->type != SS_STRING)
        return ss_fail_at(query, op->plan->position, "eval: expr_s must be an expression as text, found %s",
                          ss_value_describe(query, value));
    ss_str text = ss_str_copy(&query->arena, ss_as_str(value));
    ss_op_close(op->inputs[0]);
    const ss_plan *plan = query->services->plan_expression(query, text, op->plan->outermost);
    return plan ? ss_op_open(query, ss_plan_finish(query, plan)) : NULL;
}

static const ss_batch *eval_next(ss_op *op)
{
    eval_op *eval = (eval_op *)op;
    ss_query *query = op->query;
    if (query->eval_depth == SS_MAX_NESTING)
        return ss_fail_at(query, op->plan->position, "eval: nested too deeply, more than %d times",
                          SS_MAX_NESTING);
    query->eval_depth++;
    if (!eval->inner)
        eval->inner = open_inner(op);
    const ss_batch *batch = eval->inner ? ss_op_next(eval->inner) : NULL;
    query->eval_depth--;
    return batch;
}

static void eval_close(ss_op *op)
{
    ss_op_close(((eval_op *)op)->inner);
}

const ss_op_class ss_eval_op = {.size = sizeof(eval_op), .next = eval_next, .close = eval_close};
