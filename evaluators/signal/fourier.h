/* Fourier transforms of real signals. */
#pragma once

#include "evaluators/numeric/numbers.h"

typedef struct {
    double real, imaginary;
} ss_complex;

static inline ss_complex ss_complex_product(ss_complex x, ss_complex y)
{
    return (ss_complex){x.real * y.real - x.imaginary * y.imaginary,
                        x.real * y.imaginary + x.imaginary * y.real};
}

/* The least even size, no less than `count`, that transforms quickly. */
size_t ss_fourier_size(size_t count);

/* The numbers, then zeros; for the caller to ss_free(). */
double *ss_padded_copy(ss_query *query, ss_numbers numbers, size_t size);

/* Turns `signals` signals, one after the other, into their spectra. Their `size` is one that
 * ss_fourier_size() gives, or 2 or 4. */
bool ss_fourier(ss_call *call, double *data, size_t size, size_t signals);
bool ss_inverse_fourier(ss_call *call, double *spectra, size_t size, size_t signals);

/* `k` is at most size / 2. The first bin and the last are real, and take one number each. */
static inline ss_complex ss_spectrum_at(const double *spectrum, size_t size, size_t k)
{
    if (k == 0 || 2 * k == size)
        return (ss_complex){spectrum[k ? size - 1 : 0], 0};
    return (ss_complex){spectrum[2 * k - 1], spectrum[2 * k]};
}

static inline void ss_spectrum_set(double *spectrum, size_t size, size_t k, ss_complex bin)
{
    spectrum[k ? 2 * k - 1 : 0] = bin.real;
    if (k && 2 * k < size)
        spectrum[2 * k] = bin.imaginary;
}
