/* Keeps, renames and computes columns. Only computed ones cost anything. */
#include "engine/exec/operator.h"

typedef struct {
    ss_op op;
    ss_call **calls;
    ss_evaluation evaluation;
    ss_builder scope; /* what the calls of a chained projection see */
} project;

static bool open_project(ss_op *op)
{
    project *p = (project *)op;
    const ss_outputs *outputs = &op->plan->project.outputs;
    ss_builder_init(&p->scope, op->query);
    p->evaluation.arena = &op->out.arena;
    p->calls = ss_new_array(&op->query->arena, ss_call *, outputs->count);
    for (size_t i = 0; i < outputs->count; i++)
        p->calls[i] = ss_compile(outputs->items[i].value, &p->evaluation);
    return true;
}

static const ss_batch *next(ss_op *op)
{
    project *p = (project *)op;
    const ss_projection *projection = &op->plan->project;
    const ss_batch *input = ss_op_next(op->inputs[0]);
    if (!input)
        return NULL;
    ss_builder_reset(&op->out);
    op->out.batch.rows = input->rows;
    for (uint32_t i = 0; projection->keep.count && i < input->width; i++) {
        if (ss_projection_keeps(projection, input->names[i]))
            ss_builder_borrow(&op->out, input->names[i], input->columns[i]);
        ss_tick(op->query, projection->keep.count);
    }
    ss_builder_view(&p->scope, input);
    for (size_t i = 0; i < projection->outputs.count; i++) {
        const ss_output *output = &projection->outputs.items[i];
        bool is_call = output->value->kind == SS_CALL;
        const ss_value *column = ss_evaluate_column(p->calls[i], is_call ? &p->scope.batch : input);
        if (!column)
            return NULL;
        ss_builder_borrow(&op->out, output->name, column);
        if (projection->chained && is_call)
            ss_builder_borrow(&p->scope, output->name, column);
    }
    p->evaluation.rows_before += input->rows;
    return &op->out.batch;
}

static void close_project(ss_op *op)
{
    ss_builder_free(&((project *)op)->scope);
}

const ss_op_class ss_project_op = {
    .size = sizeof(project), .open = open_project, .next = next, .close = close_project};
