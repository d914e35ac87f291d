#include "evaluators/signal/convolution.h"

#include "evaluators/numeric/foreign.h"
#include "evaluators/signal/fourier.h"

#include <cblas.h>
#include <math.h>

enum {
    SHORT_KERNEL = 256,     /* up to here, summing the products is quicker than transforming */
    FEW_PRODUCTS = 4000000, /* and up to here it is quick enough, and exact where the products are 0 */
    KERNELS_IN_BLOCK = 8,
    STRETCH = 1024, /* so many numbers stay in the cache while a kernel passes over them */
};

typedef struct {
    ss_numbers signal, kernel;
    double *out;
} products;

static void add_products(void *argument)
{
    const products *job = argument;
    for (size_t k = 0; k < job->kernel.count; k++)
        cblas_daxpy((int)job->signal.count, job->kernel.items[k], job->signal.items, 1, job->out + k, 1);
}

static bool convolve_directly(ss_call *call, ss_numbers signal, ss_numbers kernel, double *out)
{
    for (size_t i = 0; i < signal.count; i += STRETCH)
        for (size_t k = 0; k < kernel.count; k += STRETCH) {
            products job = {.signal = {signal.items + i, SS_MIN(signal.count - i, (size_t)STRETCH)},
                            .kernel = {kernel.items + k, SS_MIN(kernel.count - k, (size_t)STRETCH)},
                            .out = out + i + k};
            if (!ss_compute_with_blas(call, (double)(job.signal.count * job.kernel.count) / 2, add_products,
                                      &job))
                return false;
        }
    return true;
}

static bool all_whole(ss_query *query, ss_numbers numbers)
{
    SS_TICKING (query, i, numbers.count)
        if (numbers.items[i] != rint(numbers.items[i]))
            return false;
    return true;
}

static void multiply_spectra(ss_query *query, double *spectrum, const double *by, size_t size)
{
    SS_TICKING (query, k, size / 2 + 1) {
        ss_complex x = ss_spectrum_at(spectrum, size, k);
        ss_complex y = ss_spectrum_at(by, size, k);
        ss_spectrum_set(spectrum, size, k, ss_complex_product(x, y));
    }
}

/* The signal goes in blocks a few kernels long, which transform within the cache. Their results overlap. */
static bool convolve_by_spectra(ss_call *call, ss_numbers signal, ss_numbers kernel, double *out)
{
    ss_query *query = call->query;
    size_t count = signal.count + kernel.count - 1;
    size_t size = ss_fourier_size(SS_MIN(count, KERNELS_IN_BLOCK * kernel.count));
    size_t step = size - kernel.count + 1;
    size_t block_count = (signal.count + step - 1) / step;
    double *spectra = ss_padded_copy(query, kernel, (1 + block_count) * size);
    double *blocks = spectra + size;
    for (size_t block = 0; block < block_count; block++)
        SS_TICKING (query, i, SS_MIN(step, signal.count - block * step))
            blocks[block * size + i] = signal.items[block * step + i];
    if (!ss_fourier(call, spectra, size, 1 + block_count))
        return false;
    for (size_t block = 0; block < block_count; block++)
        multiply_spectra(query, blocks + block * size, spectra, size);
    if (!ss_inverse_fourier(call, blocks, size, block_count))
        return false;
    /* Whole numbers give whole numbers, so rounding takes the transforms' error away. */
    bool whole = all_whole(query, signal) && all_whole(query, kernel);
    for (size_t block = 0; block < block_count; block++)
        SS_TICKING (query, i, SS_MIN(size, count - block * step))
            out[block * step + i] += whole ? rint(blocks[block * size + i]) : blocks[block * size + i];
    ss_free(query, spectra);
    return true;
}

bool ss_convolve(ss_call *call, ss_numbers a, ss_numbers b, double *out)
{
    if (a.count < b.count)
        return ss_convolve(call, b, a, out);
    SS_TICKING (call->query, i, a.count + b.count - 1)
        out[i] = 0;
    /* A transform would spread one NaN or infinity over the whole result. */
    if (b.count <= SHORT_KERNEL || a.count * b.count <= FEW_PRODUCTS ||
        !isfinite(ss_numbers_dot(call->query, a, a) * ss_numbers_dot(call->query, b, b)))
        return convolve_directly(call, a, b, out);
    return convolve_by_spectra(call, a, b, out);
}

bool ss_correlate(ss_call *call, ss_numbers a, ss_numbers b, double *out)
{
    double *reversed = ss_alloc(call->query, b.count, sizeof *reversed);
    SS_TICKING (call->query, i, b.count)
        reversed[i] = b.items[b.count - 1 - i];
    bool done = ss_convolve(call, a, (ss_numbers){reversed, b.count}, out);
    ss_free(call->query, reversed);
    return done;
}
