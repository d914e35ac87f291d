#include "evaluators/signal/fourier.h"

#include "evaluators/numeric/foreign.h"

#include <cblas.h>
#include <gsl/gsl_fft_halfcomplex.h>
#include <gsl/gsl_fft_real.h>
#include <math.h>

enum {
    SHORT_KERNEL = 256,     /* up to here, summing the products is quicker than transforming */
    FEW_PRODUCTS = 4000000, /* and up to here it is quick enough, and exact where the products are 0 */
    KERNELS_IN_BLOCK = 8,
    STRETCH = 1024, /* so many numbers stay in the cache while a kernel passes over them */
};

size_t ss_fourier_size(size_t count)
{
    size_t size = 8;
    while (size < count)
        size *= 2;
    return size / 8 * 5 >= count && size > 8 ? size / 8 * 5 : size / 4 * 3 >= count ? size / 4 * 3 : size;
}

double *ss_padded_copy(ss_query *query, ss_numbers numbers, size_t size)
{
    double *copy = ss_alloc(query, size, sizeof *copy);
    SS_TICKING (query, i, size)
        copy[i] = i < numbers.count ? numbers.items[i] : 0;
    return copy;
}

typedef struct {
    double *data;
    size_t signals;
    gsl_fft_real_workspace workspace;
    bool done;
} transform;

/* Making GSL's table of sines takes about as long as a transform, so it belongs to the job. */
static void run_forward(void *argument)
{
    transform *job = argument;
    size_t size = job->workspace.n;
    gsl_fft_real_wavetable *table = gsl_fft_real_wavetable_alloc(size);
    job->done = table;
    for (size_t i = 0; table && i < job->signals; i++)
        gsl_fft_real_transform(job->data + i * size, 1, size, table, &job->workspace);
    gsl_fft_real_wavetable_free(table);
}

static void run_inverse(void *argument)
{
    transform *job = argument;
    gsl_fft_halfcomplex_wavetable *table = gsl_fft_halfcomplex_wavetable_alloc(job->workspace.n);
    job->done = table;
    for (size_t i = 0; table && i < job->signals; i++)
        gsl_fft_halfcomplex_inverse(job->data + i * job->workspace.n, 1, job->workspace.n, table,
                                    &job->workspace);
    gsl_fft_halfcomplex_wavetable_free(table);
}

static bool run_transform(ss_call *call, void (*run)(void *), double *data, size_t size, size_t signals)
{
    size_t table_bytes = 2 * size * sizeof(double);
    transform job = {.data = data,
                     .signals = signals,
                     .workspace = {.n = size, .scratch = ss_alloc(call->query, size, sizeof(double))}};
    ss_charge(call->query, table_bytes);
    bool ran = ss_compute(call, (double)(size * (signals + 1)) * log2((double)size), run, &job);
    ss_refund(call->query, table_bytes);
    ss_free(call->query, job.workspace.scratch);
    return ran && (job.done || ss_call_fail(call, "the gateway is out of memory"));
}

bool ss_fourier(ss_call *call, double *data, size_t size, size_t signals)
{
    return run_transform(call, run_forward, data, size, signals);
}

bool ss_inverse_fourier(ss_call *call, double *spectra, size_t size, size_t signals)
{
    return run_transform(call, run_inverse, spectra, size, signals);
}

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
        ss_spectrum_set(spectrum, size, k,
                        (ss_complex){x.real * y.real - x.imaginary * y.imaginary,
                                     x.real * y.imaginary + x.imaginary * y.real});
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
