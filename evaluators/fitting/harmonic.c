/* Waves: amplitude * cos(frequency * x + phase). harmfit starts from the peaks of a periodogram. */
#include "evaluators/fitting/curve.h"
#include "evaluators/fitting/squares.h"
#include "evaluators/numeric/sort.h"
#include "evaluators/signal/fourier.h"

#include <math.h>

enum { COSINE, SINE, FREQUENCY };
enum { OSCILLATE_POINTS = 128, LEAST_POINTS = 4, MAX_PEAKS = 6, FEW_POINTS = 2048 };

/* A peak with less than this share of the highest one's power cannot be the best fit. */
#define RIVAL_SHARE 0.5

typedef struct {
    double amplitude, frequency;
    double origin, phase; /* the phase is that at x = origin, which keeps timestamps accurate */
} wave;

static double angle_at(const wave *shape, double x)
{
    return shape->frequency * (x - shape->origin) + shape->phase;
}

static void evaluate(ss_query *query, const ss_curve *curve, ss_numbers x, double *y)
{
    const wave *shape = curve->shape;
    SS_TICKING (query, i, x.count)
        y[i] = shape->amplitude * cos(angle_at(shape, x.items[i]));
}

static void integrate(ss_query *query, const ss_curve *curve, ss_numbers x, double *areas)
{
    const wave *shape = curve->shape;
    SS_TICKING (query, i, x.count) {
        double half = (x.items[i] - x.items[0]) / 2;
        double reach = shape->frequency != 0 ? sin(shape->frequency * half) / shape->frequency : half;
        areas[i] = 2 * reach * shape->amplitude * cos(angle_at(shape, x.items[0] + half));
    }
}

static const void *differentiate(ss_query *query, const ss_curve *curve)
{
    wave *shape = ss_new(&query->arena, wave);
    *shape = *(const wave *)curve->shape;
    shape->amplitude *= shape->frequency;
    shape->phase += M_PI_2;
    return shape;
}

static const ss_curve_kind wave_kind = {evaluate, integrate, differentiate, .bounded = false};

static bool oscillate(ss_call *call, const ss_value *args, ss_value *result)
{
    wave *shape = ss_new(&call->query->arena, wave);
    if (!ss_arg_number(call, args, 0, &shape->amplitude) ||
        !ss_arg_number(call, args, 1, &shape->frequency) || !ss_arg_number(call, args, 2, &shape->phase))
        return false;
    ss_result_curve(call, &wave_kind, shape, ss_positions(call->query, OSCILLATE_POINTS), NULL, result);
    return true;
}

static double parametric_wave(const double *parameters, double x, double *gradient)
{
    sincos(parameters[FREQUENCY] * x, &gradient[SINE], &gradient[COSINE]);
    gradient[FREQUENCY] = x * (parameters[SINE] * gradient[COSINE] - parameters[COSINE] * gradient[SINE]);
    return parameters[COSINE] * gradient[COSINE] + parameters[SINE] * gradient[SINE];
}

/* The median distance between distinct neighbours; 0 if all are equal. */
static double usual_gap(ss_query *query, ss_numbers x)
{
    ss_arena scratch = {.query = query};
    double *gaps = ss_copy_numbers(&scratch, x);
    ss_sort_numbers(query, gaps, x.count);
    size_t count = 0;
    SS_TICKING (query, i, x.count - 1)
        if (gaps[i + 1] > gaps[i])
            gaps[count++] = gaps[i + 1] - gaps[i];
    if (count)
        ss_sort_numbers_between(query, gaps, count, count / 2, count / 2);
    double gap = count ? gaps[count / 2] : 0;
    ss_arena_free(&scratch);
    return gap;
}

typedef struct {
    double power;
    ss_fit start;
} peak;

/* Keeps the MAX_PEAKS highest, in descending order. */
static void offer_peak(peak *peaks, peak offered)
{
    for (size_t i = MAX_PEAKS; i-- > 0 && offered.power > peaks[i].power;) {
        if (i + 1 < MAX_PEAKS)
            peaks[i + 1] = peaks[i];
        peaks[i] = offered;
    }
}

static double power_at(const double *spectrum, size_t size, size_t k)
{
    ss_complex bin = ss_spectrum_at(spectrum, size, k);
    return bin.real * bin.real + bin.imaginary * bin.imaginary;
}

/* `bin` is the spectrum at `bin_frequency`, of `count` points that begin at x = -1. */
static ss_fit start_from(ss_complex bin, double bin_frequency, double frequency, size_t count)
{
    double amplitude = 2 * hypot(bin.real, bin.imaginary) / (double)count;
    double phase = atan2(bin.imaginary, bin.real) + bin_frequency;
    return (ss_fit){
        .parameters = {
            [COSINE] = amplitude * cos(phase), [SINE] = -amplitude * sin(phase), [FREQUENCY] = frequency}};
}

/* Spreads the points, which lie from -1 to 1, over an even grid, and finds the peaks of its spectrum. */
static bool find_peaks(ss_call *call, ss_numbers x, ss_numbers y, double gap, peak *peaks)
{
    ss_query *query = call->query;
    bool few = x.count <= FEW_POINTS;
    double steps = round(fmin(2 / gap, 4.0 * (double)SS_MAX(x.count, (size_t)FEW_POINTS)));
    size_t fineness = few ? 2 : 1;
    size_t cells = (size_t)steps * fineness;
    /* Padding puts several frequencies on each peak. */
    size_t size = ss_fourier_size((cells + 1) * (few ? 4 : 2));
    double *grid = ss_padded_copy(query, (ss_numbers){0}, size);
    SS_TICKING (query, i, x.count) {
        double place = fmin(fmax((x.items[i] + 1) / 2, 0), 1) * (double)cells;
        size_t cell = (size_t)place;
        grid[cell] += y.items[i] * ((double)cell + 1 - place);
        grid[cell + 1] += y.items[i] * (place - (double)cell);
    }
    if (!ss_fourier(call, grid, size, 1))
        return false;
    size_t last = size / 2 / fineness;
    double spacing = M_PI * (double)cells / (double)size;
    double before = 0, here = power_at(grid, size, 0);
    SS_TICKING (query, k, last + 1) {
        double after = k < last ? power_at(grid, size, k + 1) : 0;
        if (here >= before && here > after && here > peaks[MAX_PEAKS - 1].power) {
            /* At either end of the spectrum the misfit is level, and a descent would not start. */
            ss_fit start = {.parameters[FREQUENCY] = spacing * (k ? (double)k - 1 : 1)};
            double top = (double)k + (after - before) / (4 * here - 2 * (before + after));
            if (k > 0 && k < last)
                start =
                    start_from(ss_spectrum_at(grid, size, k), spacing * (double)k, spacing * top, x.count);
            offer_peak(peaks, (peak){here, start});
        }
        before = here;
        here = after;
    }
    ss_free(query, grid);
    return true;
}

/* A fit need not converge: on a series that is far from 0, ever longer waves fit ever so slightly better. */
static bool fit_best_peak(ss_call *call, ss_numbers x, ss_numbers y, ss_fit *best)
{
    peak peaks[MAX_PEAKS] = {0};
    double gap = usual_gap(call->query, x);
    if (!find_peaks(call, x, y, gap, peaks))
        return false;
    *best = (ss_fit){.misfit = INFINITY};
    for (size_t i = 0; i < MAX_PEAKS && (i == 0 || peaks[i].power > RIVAL_SHARE * peaks[0].power); i++) {
        ss_fit fit = peaks[i].start;
        if (!ss_refine_fit(call, parametric_wave, x, y, &fit))
            return false;
        if (fit.misfit < best->misfit)
            *best = fit;
    }
    return isfinite(best->misfit) ||
           ss_call_fail(call, "the numbers in argument %zu are too large", call->arg_count);
}

static bool harmfit(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_query *query = call->query;
    ss_numbers x, y;
    if (!ss_arg_points(call, args, call->arg_count, LEAST_POINTS, SS_FINITE, &x, &y))
        return false;
    double least, most;
    ss_numbers_range(query, x, &least, &most);
    double radius = most / 2 - least / 2;
    double middle = most / 2 + least / 2;
    if (!isnormal(radius))
        return ss_call_fail(call, "argument 1 must hold different numbers");
    double *scaled = ss_alloc(query, x.count, sizeof *scaled);
    SS_TICKING (query, i, x.count)
        scaled[i] = (x.items[i] - middle) / radius;
    ss_fit fit;
    if (!fit_best_peak(call, (ss_numbers){scaled, x.count}, y, &fit))
        return false;
    ss_free(query, scaled);

    const double *found = fit.parameters;
    wave *shape = ss_new(&query->arena, wave);
    *shape = (wave){.amplitude = hypot(found[COSINE], found[SINE]),
                    .frequency = fabs(found[FREQUENCY]) / radius,
                    .origin = middle,
                    .phase = atan2(found[FREQUENCY] < 0 ? found[SINE] : -found[SINE], found[COSINE])};
    ss_result_curve(call, &wave_kind, shape, x, NULL, result);
    return true;
}

static const wave *arg_wave(ss_call *call, const ss_value *args)
{
    const ss_curve *curve = ss_as_curve(&args[0]);
    if (!curve || curve->kind != &wave_kind)
        return ss_call_expected(call, 0, "a wave from harmfit or oscillate", &args[0]);
    return curve->shape;
}

static bool get_amplitude(ss_call *call, const ss_value *args, ss_value *result)
{
    const wave *shape = arg_wave(call, args);
    if (shape)
        *result = ss_double(shape->amplitude);
    return shape;
}

static bool get_frequency(ss_call *call, const ss_value *args, ss_value *result)
{
    const wave *shape = arg_wave(call, args);
    if (shape)
        *result = ss_double(shape->frequency);
    return shape;
}

static bool get_phase(ss_call *call, const ss_value *args, ss_value *result)
{
    const wave *shape = arg_wave(call, args);
    if (shape)
        *result = ss_double(remainder(angle_at(shape, 0), 2 * M_PI));
    return shape;
}

static const ss_function functions[] = {
    {.doc = {"oscillate", "oscillate(amplitude, angularFrequency, phase)",
             "The wave amplitude * cos(angularFrequency * x + phase), for x from 0 to 127.",
             "predict(oscillate(3, 0.2, 0), 0)", "3.0"},
     .min_args = 3,
     .max_args = 3,
     .row = oscillate},
    {.doc = {"harmfit", "harmfit([x,] y)", "The least-squares wave around 0; subtract the mean of y first.",
             "precision(predict(harmfit(array(2, 0, -2, 0, 2, 0, -2, 0)), 10), 6)", "-2.0"},
     .min_args = 1,
     .max_args = 2,
     .row = harmfit},
    {.doc = {"harmonicFit", "harmonicFit([x,] y)", "Another name for harmfit.",
             "precision(predict(harmonicFit(array(2, 0, -2, 0, 2, 0, -2, 0)), 12), 6)", "2.0"},
     .min_args = 1,
     .max_args = 2,
     .row = harmfit},
    {.doc = {"getAmplitude", "getAmplitude(wave)", "The amplitude of a wave.",
             "precision(getAmplitude(harmfit(oscillate(4, 0.35, 1.2))), 6)", "4.0"},
     .min_args = 1,
     .max_args = 1,
     .row = get_amplitude},
    {.doc = {"getAngularFrequency", "getAngularFrequency(wave)",
             "The frequency of a wave, in radians for each unit of x.",
             "precision(getAngularFrequency(harmfit(oscillate(4, 0.35, 1.2))), 6)", "0.35"},
     .min_args = 1,
     .max_args = 1,
     .row = get_frequency},
    {.doc = {"getPhase", "getPhase(wave)", "The phase of a wave at x = 0, from -pi to pi.",
             "precision(getPhase(harmfit(oscillate(4, 0.35, 1.2))), 6)", "1.2"},
     .min_args = 1,
     .max_args = 1,
     .row = get_phase},
};

const ss_family ss_harmonic_family = SS_FAMILY("Curve fitting", functions);
