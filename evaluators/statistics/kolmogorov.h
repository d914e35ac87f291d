/* The p-values of the two-sided Kolmogorov-Smirnov test. */
#pragma once

#include "engine/core/query.h"

/* That `count` draws stray from their distribution by `distance` or more. */
double ss_kolmogorov_one_sample(ss_query *query, size_t count, double distance);

/* That two samples, of m and n draws, stray from each other by gap / (m n) or more. */
double ss_kolmogorov_two_samples(ss_query *query, int64_t m, int64_t n, int64_t gap);
