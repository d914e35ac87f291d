/* The families of functions, in the order in which the reference lists them. */
#include "engine/core/function.h"
#include "engine/engine.h"

/* Evaluators of streaming expressions. Each line names an ss_family that another file defines. */
// clang-format off
#define EVALUATOR_FAMILIES(X) \
    X(ss_variable_family) \
    /* end */

/* Scalar functions of SQL. */
#define SQL_FAMILIES(X) \
    /* end */
// clang-format on

#define DECLARE(family) extern const ss_family family;
#define ADDRESS(family) &(family),

EVALUATOR_FAMILIES(DECLARE)
SQL_FAMILIES(DECLARE)

const ss_library ss_standard_library = {
    .evaluators = (const ss_family *const[]){EVALUATOR_FAMILIES(ADDRESS) NULL},
    .sql = (const ss_family *const[]){SQL_FAMILIES(ADDRESS) NULL},
};
