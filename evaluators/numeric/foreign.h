/*
 * Calling GSL, LAPACK and BLAS, which know nothing of budgets and turns. GSL's abort handler is off, so look
 * at its status codes. Prefer views and the LAPACKE_*_work functions on the query's own memory, which
 * allocate nothing.
 */
#pragma once

#include "engine/core/scalar.h"

/*
 * Runs `work`, which may not allocate from the query, tick or fail. `nanoseconds` estimates how long it
 * takes: a short one runs here, a long one on another thread, and one that would take too long is refused.
 */
bool ss_compute(ss_call *call, double nanoseconds, void (*work)(void *argument), void *argument);

/*
 * The same for work that reaches BLAS, as LAPACK and GSL's linear algebra and fitting do. Serial OpenBLAS
 * shares its buffers without a lock, so every call of it must come through here.
 */
bool ss_compute_with_blas(ss_call *call, double nanoseconds, void (*work)(void *argument), void *argument);

/* Floating-point operations in a nanosecond, for estimates, in blocked routines such as dgemm. */
#define SS_BLAS_SPEED 10.0

/* The nanoseconds for a product of an m x k and a k x n matrix. Thin ones are bound by memory. */
static inline double ss_product_cost(size_t m, size_t k, size_t n)
{
    double rows = (double)m, inner = (double)k, columns = (double)n;
    return 2 * rows * inner * columns / SS_BLAS_SPEED + rows * inner + inner * columns + rows * columns;
}

/*
 * An object that a library allocates:
 *
 *     ss_foreign *held = ss_foreign_reserve(query, bytes, free_workspace);
 *     gsl_x_workspace *workspace = ss_foreign_keep(held, gsl_x_alloc(n));
 *     ...
 *     ss_foreign_release(held);
 *
 * It is also released if the query ends first.
 */
typedef struct ss_foreign ss_foreign;

ss_foreign *ss_foreign_reserve(ss_query *query, size_t bytes, void (*release)(void *object));
/* Stops the query if `object` is NULL. */
void *ss_foreign_keep(ss_foreign *held, void *object) __attribute__((returns_nonnull));
void ss_foreign_release(ss_foreign *held);
