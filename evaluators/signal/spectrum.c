/* fft, ifft, conv and finddelay. */
#include "evaluators/numeric/matrix.h"
#include "evaluators/signal/convolution.h"
#include "evaluators/signal/fourier.h"

#include <math.h>

static bool check_power_of_two(ss_call *call, size_t count)
{
    return (count & (count - 1)) == 0 ||
           ss_call_fail(call, "the length of argument 1 must be a power of 2, found %zu", count);
}

static bool fft(ss_call *call, const ss_value *args, ss_value *result)
{
    static const ss_value labels[] = {SS_STRING_CONSTANT("real"), SS_STRING_CONSTANT("imaginary")};
    ss_numbers signal;
    if (!ss_arg_numbers(call, args, 0, 1, SS_ANY_NUMBERS, &signal) || !check_power_of_two(call, signal.count))
        return false;
    size_t size = signal.count;
    double *spectrum = ss_padded_copy(call->query, signal, size);
    if (size > 1 && !ss_fourier(call, spectrum, size, 1))
        return false;
    ss_matrix *matrix = ss_result_matrix(call, 2, size, result);
    matrix->row_labels = ss_array(labels, 2);
    SS_TICKING (call->query, k, size) {
        bool mirrored = 2 * k > size;
        ss_complex bin = ss_spectrum_at(spectrum, size, mirrored ? size - k : k);
        matrix->cells[k] = bin.real;
        matrix->cells[size + k] = mirrored ? 0 - bin.imaginary : bin.imaginary;
    }
    ss_free(call->query, spectrum);
    return true;
}

static bool ifft(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_matrix *matrix;
    if (!ss_arg_matrix(call, args, 0, SS_ANY_NUMBERS, &matrix) || !check_power_of_two(call, matrix->columns))
        return false;
    if (matrix->rows != 2)
        return ss_call_fail(call, "argument 1 must have 2 rows, real and imaginary, found %zu", matrix->rows);
    size_t size = matrix->columns;
    const double *real = matrix->cells;
    const double *imaginary = real + size;
    double *signal = ss_result_vector(call, size, result);
    /* The real part of a signal comes from the symmetric part of its spectrum. */
    SS_TICKING (call->query, k, size / 2 + 1) {
        size_t mirror = k ? size - k : 0;
        ss_spectrum_set(signal, size, k,
                        (ss_complex){(real[k] + real[mirror]) / 2, (imaginary[k] - imaginary[mirror]) / 2});
    }
    return size == 1 || ss_inverse_fourier(call, signal, size, 1);
}

static bool conv(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers a, b;
    return ss_arg_numbers(call, args, 0, 1, SS_ANY_NUMBERS, &a) &&
           ss_arg_numbers(call, args, 1, 1, SS_ANY_NUMBERS, &b) &&
           ss_convolve(call, a, b, ss_result_vector(call, a.count + b.count - 1, result));
}

static bool find_delay(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_numbers a, b;
    if (!ss_arg_numbers(call, args, 0, 1, SS_FINITE, &a) || !ss_arg_numbers(call, args, 1, 1, SS_FINITE, &b))
        return false;
    size_t count = a.count + b.count - 1;
    double *overlaps = ss_alloc(call->query, count, sizeof *overlaps);
    if (!ss_correlate(call, a, b, overlaps))
        return false;
    /* Rounding must not decide a tie, which goes to the first. */
    size_t best = 0;
    SS_TICKING (call->query, i, count)
        if (fabs(overlaps[i]) > fabs(overlaps[best]) * (1 + 1e-14))
            best = i;
    ss_free(call->query, overlaps);
    *result = ss_double((double)best + 1 - (double)b.count);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"fft", "fft(array)",
             "The Fourier transform of 2^n numbers: a matrix with the rows real and imaginary.",
             "fft(array(1, 2, 3, 4))", "[[10.0, -2.0, -2.0, -2.0], [0.0, 2.0, 0.0, -2.0]]"},
     .min_args = 1,
     .max_args = 1,
     .row = fft},
    {.doc = {"ifft", "ifft(matrix)", "The real part of the inverse of fft.", "ifft(fft(array(1, 2, 3, 4)))",
             "[1.0, 2.0, 3.0, 4.0]"},
     .min_args = 1,
     .max_args = 1,
     .row = ifft},
    {.doc = {"conv", "conv(array, array)", "The convolution of two signals.",
             "conv(array(1, 2, 3), array(1, -1))", "[1.0, 1.0, 1.0, -3.0]"},
     .min_args = 2,
     .max_args = 2,
     .row = conv},
    {.doc = {"finddelay", "finddelay(array, array)",
             "How many steps the first signal lags behind the second.",
             "finddelay(array(0, 0, 1, 6, 2), array(1, 6, 2))", "2.0"},
     .min_args = 2,
     .max_args = 2,
     .row = find_delay},
};

const ss_family ss_spectrum_family = SS_FAMILY("Signals", functions);
