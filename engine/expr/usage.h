/* Finds the streams that a let() reads only through col(), so that their other fields need not be fetched. */
#pragma once

#include "engine/expr/variables.h"

/* `let` must be the whole request. Narrows the streams of `variables` to the columns that it reads. */
void ss_narrow_streams(ss_query *query, const ss_node *let, ss_variables *variables);
