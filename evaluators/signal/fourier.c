/*
 * GSL transforms what fits the cache. A longer signal is read as a table of ROWS rows: transforming its
 * columns, turning each cell by an angle and transforming the rows gives the same spectrum (Bailey's four
 * steps).
 */
#include "evaluators/signal/fourier.h"

#include "evaluators/numeric/foreign.h"

#include <gsl/gsl_fft_complex.h>
#include <gsl/gsl_fft_real.h>
#include <math.h>

enum {
    LONGEST_AT_ONCE = 16384,
    ROWS = 512,
    TILE = 8, /* so many columns share a cache line */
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
    size_t size, signals;
    bool inverse;
    size_t columns; /* 0 for a signal that is transformed at once */
    gsl_fft_real_wavetable *real_table;
    gsl_fft_complex_wavetable *complex_table;
    double *scratch;           /* GSL's, and then a tile's */
    double *hartley;           /* for the inverse */
    ss_complex *cells;         /* rows 0 to ROWS / 2, which the others mirror */
    ss_complex *fine, *coarse; /* turns by 1 / size of a circle, and by ROWS times that */
    bool done;
} transform;

/* The gap keeps the rows from competing for the same lines of the cache. */
static size_t row_stride(size_t columns)
{
    return columns + TILE / 2;
}

static ss_complex *row_of(const transform *job, size_t row)
{
    return job->cells + row * row_stride(job->columns);
}

static void transform_real(const transform *job, double *signal, size_t size)
{
    gsl_fft_real_transform(signal, 1, size, job->real_table, &(gsl_fft_real_workspace){size, job->scratch});
}

static void transform_columns(const transform *job, const double *signal)
{
    double *tile = job->scratch + ROWS;
    for (size_t left = 0; left < job->columns; left += TILE) {
        for (size_t row = 0; row < ROWS; row++)
            for (size_t i = 0; i < TILE; i++)
                tile[i * ROWS + row] = signal[row * job->columns + left + i];
        for (size_t i = 0; i < TILE; i++)
            transform_real(job, tile + i * ROWS, ROWS);
        for (size_t row = 0; row <= ROWS / 2; row++)
            for (size_t i = 0; i < TILE; i++)
                row_of(job, row)[left + i] = ss_spectrum_at(tile + i * ROWS, ROWS, row);
    }
}

static void transform_rows(const transform *job)
{
    for (size_t row = 0; row <= ROWS / 2; row++) {
        ss_complex *cells = row_of(job, row);
        for (size_t i = 0, steps = 0; i < job->columns; i++, steps += row)
            cells[i] = ss_complex_product(
                cells[i], ss_complex_product(job->coarse[steps / ROWS], job->fine[steps % ROWS]));
        gsl_fft_complex_forward(&cells->real, 1, job->columns, job->complex_table,
                                &(gsl_fft_complex_workspace){job->columns, job->scratch});
    }
}

static void transform_forward(const transform *job, double *signal)
{
    if (!job->columns) {
        transform_real(job, signal, job->size);
        return;
    }
    transform_columns(job, signal);
    transform_rows(job);
    for (size_t k = 0; k <= job->size / 2; k++) {
        bool mirrored = k % ROWS > ROWS / 2;
        size_t at = mirrored ? job->size - k : k;
        ss_complex bin = row_of(job, at % ROWS)[at / ROWS];
        ss_spectrum_set(signal, job->size, k,
                        (ss_complex){bin.real, mirrored ? -bin.imaginary : bin.imaginary});
    }
}

static void write_hartley(const double *spectrum, size_t size, double factor, double *to)
{
    for (size_t k = 0; k <= size / 2; k++) {
        ss_complex bin = ss_spectrum_at(spectrum, size, k);
        to[k] = (bin.real - bin.imaginary) * factor;
        to[k ? size - k : 0] = (bin.real + bin.imaginary) * factor;
    }
}

/* Hartley's transform is its own inverse, and follows from Fourier's. */
static void transform_back(const transform *job, double *spectrum)
{
    write_hartley(spectrum, job->size, 1, job->hartley);
    transform_forward(job, job->hartley);
    write_hartley(job->hartley, job->size, 1 / (double)job->size, spectrum);
}

static void fill_turns(ss_complex *turns, size_t count, size_t in_a_circle)
{
    for (size_t i = 0; i < count; i++)
        sincos(-2 * M_PI * (double)i / (double)in_a_circle, &turns[i].imaginary, &turns[i].real);
}

/* Making GSL's tables of sines can take as long as a transform, so it belongs to the job. */
static void run(void *argument)
{
    transform *job = argument;
    job->real_table = gsl_fft_real_wavetable_alloc(job->columns ? ROWS : job->size);
    if (job->columns) {
        job->complex_table = gsl_fft_complex_wavetable_alloc(job->columns);
        fill_turns(job->fine, ROWS, job->size);
        fill_turns(job->coarse, job->columns, job->columns);
    }
    job->done = job->real_table && (job->complex_table || !job->columns);
    for (size_t i = 0; job->done && i < job->signals; i++)
        (job->inverse ? transform_back : transform_forward)(job, job->data + i * job->size);
    gsl_fft_complex_wavetable_free(job->complex_table);
    gsl_fft_real_wavetable_free(job->real_table);
}

static bool run_transform(ss_call *call, transform job)
{
    ss_query *query = call->query;
    ss_arena arena = {.query = query};
    size_t columns = job.columns = job.size > LONGEST_AT_ONCE ? job.size / ROWS : 0;
    size_t scratch_size = columns ? SS_MAX(2 * columns, (size_t)(1 + TILE) * ROWS) : job.size;
    job.scratch = ss_new_numbers(&arena, scratch_size);
    if (job.inverse)
        job.hartley = ss_new_numbers(&arena, job.size);
    if (columns) {
        job.cells = (ss_complex *)ss_new_numbers(&arena, 2 * row_stride(columns) * (ROWS / 2 + 1));
        job.fine = ss_new_array(&arena, ss_complex, ROWS);
        job.coarse = ss_new_array(&arena, ss_complex, columns);
    }
    size_t table_bytes = 2 * scratch_size * sizeof(double);
    ss_charge(query, table_bytes);
    bool ran = ss_compute(call, (double)(job.size * (job.signals + 1)) * log2((double)job.size), run, &job);
    ss_refund(query, table_bytes);
    ss_arena_free(&arena);
    return ran && (job.done || ss_call_fail(call, "the gateway is out of memory"));
}

bool ss_fourier(ss_call *call, double *data, size_t size, size_t signals)
{
    return run_transform(call, (transform){.data = data, .size = size, .signals = signals});
}

bool ss_inverse_fourier(ss_call *call, double *spectra, size_t size, size_t signals)
{
    return run_transform(call,
                         (transform){.data = spectra, .size = size, .signals = signals, .inverse = true});
}
