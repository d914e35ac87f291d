/*
 * The record of a function that computes a value per row: an evaluator, or a scalar of SQL. One row of a
 * table feeds lookup, the checks of arguments, the reference and a test:
 *
 *     {.doc = {"abs", "abs(number)", "The magnitude of a number.", "abs(-3)", "3.0"},
 *      .min_args = 1, .max_args = 1, .flags = SS_STRICT | SS_MAPS_ARRAYS, .row = absolute},
 */
#pragma once

#include "engine/core/batch.h"
#include "engine/core/datemath.h"

typedef struct ss_call ss_call;
typedef struct ss_scalar ss_scalar;

/* Also the head of the records of sources, decorators and metrics. */
typedef struct {
    const char *name;
    const char *signature;
    const char *summary;
    const char *example; /* a whole request, over the sample collections */
    const char
        *result; /* its answer as JSON: the value if there is just one, else the tuples; NULL if random */
} ss_doc;

/* A function's results for the rows of a batch: a column, or one value that stands for every row. */
typedef struct {
    const ss_value *values;
    uint32_t mask;
} ss_operand;

static inline ss_operand ss_uniform(const ss_value *value)
{
    return (ss_operand){value, 0};
}

static inline ss_operand ss_per_row(const ss_value *column)
{
    return (ss_operand){column, UINT32_MAX};
}

static inline const ss_value *ss_at(ss_operand operand, uint32_t row)
{
    return &operand.values[row & operand.mask];
}

typedef enum {
    SS_STRICT = 1,       /* a null argument gives null, without a call */
    SS_MAPS_ARRAYS = 2,  /* a list as the first argument gives the array of the results for its items */
    SS_VOLATILE = 4,     /* the same arguments may give another result */
    SS_TAKES_TABLES = 8, /* a stream in a variable arrives as a table, not as tuples: see table.h */
    /* Each name=expression becomes an argument after those without a name, and an option of that name. */
    SS_NAMES_ARGS = 1 << 8,
    SS_NEEDS_ORIGINS = 1 << 9, /* see origin.h */
} ss_function_flag;

/*
 * What the planner may assume a function to mean. Comparisons are by value, chain over more than two
 * operands, and are not true of a null or a NaN. Arithmetic gives null for a null, and is exact up to a
 * double's rounding.
 */
typedef enum {
    SS_OPAQUE,
    SS_MEANS_AND,
    SS_MEANS_OR,
    SS_MEANS_EQ,
    SS_MEANS_LT,
    SS_MEANS_LE,
    SS_MEANS_GT,
    SS_MEANS_GE,
    SS_MEANS_MULTIPLY,
    SS_MEANS_DIVIDE,
    SS_MEANS_ADD,
    SS_MEANS_SUBTRACT,
} ss_meaning;

#define SS_ANY_COUNT UINT32_MAX

typedef struct {
    ss_doc doc;
    uint32_t min_args;
    uint32_t max_args;
    const char *options; /* its named parameters, separated by spaces; NULL for none */
    uint32_t word_args;  /* bit n: a bare word as argument n is that word, not a field */
    unsigned flags;      /* a set of ss_function_flag */
    /*
     * For SQL: the result's type and then each argument's, the last of which repeats. Beside the names of
     * types there are `number`, `time` and `any`; a result may also be of the `first` or `last` argument's
     * type, or the `same` as all. NULL where the statement's syntax decides.
     */
    const char *types;
    ss_meaning meaning;
    /* For a function of one date: the period in UTC throughout which this call gives the same. Optional. */
    ss_time_unit (*grain)(const ss_scalar *call);
    const void *data; /* for functions that share their code */

    /*
     * One of the two. `row` gets the values of one row. `batch` evaluates the arguments itself, with
     * ss_evaluate(), to be lazy or quick, and sets results[row] for each selected row; flags do not apply.
     * A result may borrow from the arguments; anything new goes in call->arena.
     */
    bool (*row)(ss_call *call, const ss_value *args, ss_value *result);
    bool (*batch)(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results);
} ss_function;

typedef struct {
    const char *name; /* a heading of the reference */
    const ss_function *functions;
    size_t count;
} ss_family;

/* The lists end with NULL. */
struct ss_library {
    const ss_family *const *evaluators;
    const ss_family *const *sql;
    const ss_family *const *layouts; /* what plot() and zplot() call */
};

/* NULL if there is none. */
const ss_function *ss_find_function(const ss_family *const *families, ss_str name);
void ss_offer_functions(ss_nearest *nearest, const ss_family *const *families);
