#pragma once

#include "engine/core/query.h"

/* Tau-b of each two variables, below the diagonal of `table`. `cells` holds `count` numbers of each in turn.
 */
void ss_fill_kendall_table(ss_query *query, const double *cells, size_t variables, size_t count,
                           double *table);
