/* For functions that take a batch at a time: a quick loop for the usual values, and a general way for the
 * rest. */
#pragma once

#include "evaluators/arguments.h"

/* Declares `row` for each selected row. */
#define SS_EACH_ROW(row, rows)                                                                               \
    for (uint32_t at_ = 0, row; at_ < (rows).count && (row = (rows).index[at_], true); at_++)

/* Fills call->operands. */
static inline bool ss_evaluate_args(ss_call *call, const ss_batch *batch, ss_selection rows)
{
    for (size_t i = 0; i < call->arg_count; i++)
        if (!ss_evaluate(call->args[i], batch, rows, &call->operands[i]))
            return false;
    return true;
}

/* The operands of one row, as a function's `row` would get them. */
static inline const ss_value *ss_args_at(ss_call *call, uint32_t row)
{
    ss_tick(call->query, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++)
        call->row_args[i] = *ss_at(call->operands[i], row);
    return call->row_args;
}
