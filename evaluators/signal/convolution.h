/* Convolution, in n log n where that pays. */
#pragma once

#include "evaluators/numeric/numbers.h"

/* Writes a.count + b.count - 1 numbers. Neither may be empty. */
bool ss_convolve(ss_call *call, ss_numbers a, ss_numbers b, double *out);

/* The same with b reversed: out[b.count - 1 + k] is the sum of a[i + k] * b[i]. */
bool ss_correlate(ss_call *call, ss_numbers a, ss_numbers b, double *out);
