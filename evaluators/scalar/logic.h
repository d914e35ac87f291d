/* Three-valued logic, which the evaluators and SQL share. Each is the `batch` of a function. */
#pragma once

#include "engine/core/scalar.h"

/* AND or OR. The function's `data` is the bool that settles a row: false for AND. */
bool ss_connect(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results);
bool ss_negate(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results);

/* The function's `data` is the bool to give for a null. */
bool ss_test_null(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results);
