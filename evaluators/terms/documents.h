/* Tuples that become the rows of a matrix, each labelled with its id. */
#pragma once

#include "evaluators/numeric/matrix.h"

/* Of argument 1, a table or an array of tuples, one field as a list that is not empty. */
bool ss_arg_field_of_tuples(ss_call *call, const ss_value *args, ss_str field, ss_value *values);

/* Makes *result a matrix, to be filled, with a row for each tuple of argument 1. */
ss_matrix *ss_result_documents(ss_call *call, const ss_value *args, size_t columns, ss_value *result);
