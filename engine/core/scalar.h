/* Scalar expressions: the tree that a plan holds, and its evaluation over batches. */
#pragma once

#include "engine/core/function.h"

typedef SS_LIST(const ss_scalar *) ss_scalars;

typedef enum {
    SS_CONSTANT,
    SS_COLUMN, /* in a row that lacks it, the variable of that name, else null */
    SS_CALL,
} ss_scalar_kind;

struct ss_scalar {
    ss_scalar_kind kind;
    ss_value constant;
    const ss_name *column;
    bool ignores_variable;
    const ss_function *function;
    ss_scalars args;
    ss_params options;
    ss_position position;
};

const ss_scalar *ss_scalar_constant(ss_query *query, ss_value constant);
const ss_scalar *ss_scalar_column(ss_query *query, const ss_name *column);

/* A column that no variable stands in for. */
const ss_scalar *ss_scalar_field(ss_query *query, const ss_name *column);

/* Fails if the function takes another number of arguments, or lacks one of the options. */
const ss_scalar *ss_scalar_call(ss_query *query, const ss_function *function, ss_scalars args,
                                ss_params options, ss_position position);

/* Adds the columns that `scalar` reads to `columns`, each once. */
void ss_scalar_columns(ss_query *query, const ss_scalar *scalar, ss_names *columns);

/* Whether it calls a function that is SS_VOLATILE. */
bool ss_scalar_is_volatile(ss_query *query, const ss_scalar *scalar);

/* As a call, for explanations. */
void ss_put_scalar(ss_buffer *buffer, const ss_scalar *scalar);

/* What the calls of one operator share. */
typedef struct {
    ss_arena *arena;       /* for results; the operator resets it between batches */
    int64_t rows_before;   /* in the operator's earlier batches */
    bool keeps_no_objects; /* none outlives the batch, so a matrix may be in `arena` too */
} ss_evaluation;

/* A node of the tree, ready to run. */
struct ss_call {
    ss_query *query;
    ss_arena *arena; /* the evaluation's */
    const ss_evaluation *evaluation;
    const ss_scalar *scalar;
    const ss_function *function;
    ss_call **args;
    size_t arg_count;
    void *state; /* the function's own, NULL at first: a compiled pattern, say, in the query's arena */

    bool keeps_tables; /* it is an argument of a function with SS_TAKES_TABLES */
    ss_value *results;
    uint32_t capacity;
    ss_operand *operands;
    ss_value *row_args;
};

ss_call *ss_compile(const ss_scalar *scalar, const ss_evaluation *evaluation);

/* The result holds for the selected rows only, until this call is evaluated again or the arena is reset. */
bool ss_evaluate(ss_call *call, const ss_batch *batch, ss_selection rows, ss_operand *result);

/* For every row, as a column. NULL on failure. */
const ss_value *ss_evaluate_column(ss_call *call, const ss_batch *batch);

/* Without a row. The result is in `arena`, or borrows from the scalar or a variable. */
bool ss_evaluate_once(const ss_scalar *scalar, ss_arena *arena, ss_value *result);

bool ss_record_call_error(const ss_call *call, const char *format, ...) SS_PRINTF(2);

/* Fails with the function's name in front and its place behind. */
#define ss_call_fail(call, ...) ss_failure(ss_record_call_error((call), __VA_ARGS__))

/* "add: argument 2 must be a number, found the string "x"". `index` counts from 0. */
#define ss_call_expected(call, index, what, found)                                                           \
    ss_call_fail((call), "argument %zu must be %s, found %s", (size_t)(index) + 1, (what),                   \
                 ss_value_describe((call)->query, (found)))
