/* Broyden, Fletcher, Goldfarb and Shanno's method, with gradients from differences. */
#include "evaluators/forecasting/minimize.h"

#include "evaluators/numeric/numbers.h"

#include <math.h>

enum { MAX_ITERATIONS = 1000, MAX_SHORTENINGS = 20 };

#define NUDGE 1e-6
#define LONGEST_STEP 0.5
#define LEAST_GAIN 1e-11
#define LEVEL_GRADIENT 1e-6

typedef struct {
    ss_query *query;
    ss_objective *objective;
    void *context;
    size_t count;
    double *at, *gradient;
    double value;
    double *inverse; /* the estimate of the inverse of the second derivatives */
    double *step, *trial, *turn, *image;
} search;

static double dot(const search *s, const double *a, const double *b)
{
    return ss_numbers_dot(s->query, (ss_numbers){a, s->count}, (ss_numbers){b, s->count});
}

static void forget_curvature(search *s)
{
    for (size_t i = 0; i < s->count * s->count; i++)
        s->inverse[i] = i % (s->count + 1) == 0;
}

/* Also sets `turn`, the change of the gradient. */
static void find_gradient(search *s)
{
    for (size_t i = 0; i < s->count; i++) {
        double kept = s->at[i];
        s->at[i] += NUDGE;
        double slope = (s->objective(s->context, s->at) - s->value) / NUDGE;
        s->at[i] = kept;
        slope = isfinite(slope) ? slope : 0;
        s->turn[i] = slope - s->gradient[i];
        s->gradient[i] = slope;
    }
}

/* Goes downhill as far as is worthwhile, and returns what that gained. */
static double descend(search *s)
{
    double longest = LONGEST_STEP;
    for (size_t i = 0; i < s->count; i++) {
        s->step[i] = -dot(s, s->inverse + i * s->count, s->gradient);
        longest = fmax(longest, fabs(s->step[i]));
    }
    double scale = LONGEST_STEP / longest;
    for (int attempt = 0; attempt < MAX_SHORTENINGS; attempt++) {
        for (size_t i = 0; i < s->count; i++) {
            s->step[i] *= scale;
            s->trial[i] = s->at[i] + s->step[i];
        }
        double value = s->objective(s->context, s->trial);
        double gain = s->value - value;
        if (isfinite(value) && gain > 0 && gain >= -1e-4 * dot(s, s->step, s->gradient)) {
            memcpy(s->at, s->trial, s->count * sizeof *s->at);
            s->value = value;
            return gain;
        }
        scale = 0.3;
    }
    return 0;
}

/* Where the function curves down, the only lesson is to take longer steps. */
static void learn_curvature(search *s)
{
    double along = dot(s, s->step, s->turn);
    if (!(along > 0)) {
        for (size_t i = 0; i < s->count * s->count; i++)
            s->inverse[i] *= 2;
        return;
    }
    for (size_t i = 0; i < s->count; i++)
        s->image[i] = dot(s, s->inverse + i * s->count, s->turn);
    double stretch = 1 + dot(s, s->turn, s->image) / along;
    for (size_t i = 0; i < s->count; i++)
        for (size_t k = 0; k < s->count; k++)
            s->inverse[i * s->count + k] +=
                (stretch * s->step[i] * s->step[k] - s->image[i] * s->step[k] - s->step[i] * s->image[k]) /
                along;
}

static bool settle(search *s)
{
    forget_curvature(s);
    find_gradient(s);
    bool stalled = false;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        if (sqrt(dot(s, s->gradient, s->gradient)) < LEVEL_GRADIENT)
            return true;
        double gain = descend(s);
        if (gain < LEAST_GAIN && stalled)
            return true;
        stalled = gain < LEAST_GAIN;
        find_gradient(s);
        if (stalled)
            forget_curvature(s);
        else
            learn_curvature(s);
    }
    return false;
}

double ss_minimize(ss_query *query, ss_objective *objective, void *context, double *parameters, size_t count)
{
    ss_arena scratch = {.query = query};
    search s = {
        .query = query,
        .objective = objective,
        .context = context,
        .count = count,
        .at = parameters,
        .value = objective(context, parameters),
        .inverse = ss_new_array(&scratch, double, count *count),
        .gradient = ss_new_array(&scratch, double, count),
        .step = ss_new_array(&scratch, double, count),
        .trial = ss_new_array(&scratch, double, count),
        .turn = ss_new_array(&scratch, double, count),
        .image = ss_new_array(&scratch, double, count),
    };
    bool settled = isfinite(s.value) && settle(&s);
    ss_arena_free(&scratch);
    return settled ? s.value : INFINITY;
}
