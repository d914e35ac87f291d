/* Probabilities and samples of distributions, of Markov chains and of several normal variables. */
#include "evaluators/distribution/distribution.h"
#include "evaluators/distribution/simulation.h"
#include "evaluators/numeric/foreign.h"
#include "evaluators/numeric/matrix.h"

#include <gsl/gsl_cblas.h>
#include <gsl/gsl_randist.h>
#include <lapacke.h>
#include <math.h>

enum { LEAST_TABLE_DRAWS = 4096, LARGEST_TABLE = 65536 };

/* A tail that a uniform draw of 53 bits can hardly reach. */
#define NEVER_DRAWN 1e-15

typedef struct {
    ss_object object;
    size_t states;
    const double *totals; /* the running sums of each row */
    size_t *state;        /* as in Solr, a sample goes on where the last one ended */
} markov_chain;

typedef struct {
    ss_object object;
    ss_numbers means;
    double *root; /* Cholesky's factor of the covariances, in the lower triangle */
    lapack_int fault;
} multivariate_normal;

static ss_value class_name(const ss_object *object, ss_arena *arena)
{
    (void)arena;
    return ss_string(ss_str_of(object->class->name));
}

static const ss_object_class chain_class = {.name = "a Markov chain", .plain = class_name};
static const ss_object_class multivariate_class = {.name = "a multivariate normal distribution",
                                                   .plain = class_name};

static const void *object_of(const ss_value *value, const ss_object_class *class)
{
    return ss_as_object(value, class);
}

static bool square_matrix(ss_call *call, const ss_value *args, size_t index, const ss_matrix **matrix)
{
    return ss_arg_matrix(call, args, index, SS_FINITE, matrix) &&
           ((*matrix)->rows == (*matrix)->columns ||
            ss_call_fail(call, "argument %zu must be square, found %zu x %zu", index + 1, (*matrix)->rows,
                         (*matrix)->columns));
}

static bool make_chain(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_arena *arena = &call->query->arena;
    const ss_matrix *matrix;
    if (!square_matrix(call, args, 0, &matrix))
        return false;
    double *totals = ss_copy_numbers(arena, ss_matrix_cells(matrix));
    markov_chain *chain = ss_new(arena, markov_chain);
    *chain = (markov_chain){{&chain_class}, matrix->rows, totals, ss_new(arena, size_t)};
    for (size_t row = 0; row < chain->states; row++, totals += chain->states) {
        double total = 0;
        SS_TICKING (call->query, i, chain->states)
            totals[i] = total += totals[i] < 0 ? NAN : totals[i];
        if (!isnormal(total))
            return ss_call_fail(
                call, "row %zu of argument 1 must hold probabilities: none negative, and not all 0", row);
    }
    *chain->state = ss_draw_below(call->query, chain->states);
    *result = ss_object_value(&chain->object);
    return ss_arg_count(call, args, 1, chain->states, chain->state);
}

static double next_state(ss_query *query, const markov_chain *chain)
{
    ss_numbers totals = {chain->totals + *chain->state * chain->states, chain->states - 1};
    *chain->state = ss_first_above(totals, ss_draw_uniform(query) * totals.items[totals.count]);
    return (double)*chain->state;
}

static void factor_covariances(void *argument)
{
    multivariate_normal *normal = argument;
    lapack_int size = (lapack_int)normal->means.count;
    normal->fault = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, normal->root, size);
}

static bool is_symmetric(ss_query *query, const ss_matrix *matrix)
{
    for (size_t row = 0; row < matrix->rows; row++)
        SS_TICKING (query, column, row) {
            double a = matrix->cells[row * matrix->rows + column];
            double b = matrix->cells[column * matrix->rows + row];
            if (fabs(a - b) > 1e-9 * (fabs(a) + fabs(b)))
                return false;
        }
    return true;
}

static bool make_multivariate(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_arena *arena = &call->query->arena;
    ss_numbers means;
    const ss_matrix *covariances;
    if (!ss_arg_numbers(call, args, 0, 1, SS_FINITE, &means) || !square_matrix(call, args, 1, &covariances))
        return false;
    size_t size = means.count;
    if (covariances->rows != size)
        return ss_call_fail(call, "argument 2 must have a row for each of the %zu means, found %zu", size,
                            covariances->rows);
    if (!is_symmetric(call->query, covariances))
        return ss_call_fail(call, "argument 2 must be symmetric");
    multivariate_normal *normal = ss_new(arena, multivariate_normal);
    *normal = (multivariate_normal){.object = {&multivariate_class},
                                    .means = {ss_copy_numbers(arena, means), size},
                                    .root = ss_copy_numbers(arena, ss_matrix_cells(covariances))};
    *result = ss_object_value(&normal->object);
    return ss_compute_with_blas(call, ss_product_cost(size, size / 4, size), factor_covariances, normal) &&
           (!normal->fault || ss_call_fail(call, "argument 2 is singular or not positive definite"));
}

typedef struct {
    const multivariate_normal *normal;
    double *rows;
    size_t count;
} correlation;

static void correlate(void *argument)
{
    const correlation *job = argument;
    int size = (int)job->normal->means.count;
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, (int)job->count, size, 1,
                job->normal->root, size, job->rows, size);
}

static bool sample_multivariate(ss_call *call, const multivariate_normal *normal, size_t count,
                                ss_value *result)
{
    size_t size = normal->means.count;
    gsl_rng generator = ss_draw_generator(call->query);
    double *cells = call->arg_count == 1 ? ss_result_vector(call, size, result)
                                         : ss_result_matrix(call, count, size, result)->cells;
    SS_TICKING (call->query, i, count * size)
        cells[i] = gsl_ran_gaussian_ziggurat(&generator, 1);
    if (!ss_compute_with_blas(call, ss_product_cost(count, size, size), correlate,
                              &(correlation){normal, cells, count}))
        return false;
    for (size_t row = 0; row < count; row++)
        SS_TICKING (call->query, i, size)
            cells[row * size + i] += normal->means.items[i];
    return true;
}

static bool multivariate_density(ss_call *call, const multivariate_normal *normal, const ss_value *args,
                                 ss_value *result)
{
    size_t size = normal->means.count;
    ss_numbers point;
    if (!ss_arg_numbers(call, args, 1, 0, SS_ANY_NUMBERS, &point))
        return false;
    if (point.count != size)
        return ss_call_fail(call, "argument 2 must have %zu numbers, found %zu", size, point.count);
    double *z = ss_new_numbers(call->arena, size);
    double exponent = 0;
    SS_TICKING (call->query, i, size) {
        const double *row = normal->root + i * size;
        double explained = ss_numbers_dot(call->query, (ss_numbers){row, i}, (ss_numbers){z, i});
        z[i] = (point.items[i] - normal->means.items[i] - explained) / row[i];
        exponent -= z[i] * z[i] / 2 + log(row[i] * sqrt(2 * M_PI));
    }
    *result = ss_double(exp(exponent));
    return true;
}

static void free_aliases(void *aliases)
{
    gsl_ran_discrete_free(aliases);
}

/* Many draws of few whole numbers are quicker from Walker's alias table. False if that would not pay. */
static bool draw_from_table(ss_call *call, const ss_distribution *d, double *items, size_t count)
{
    ss_query *query = call->query;
    if (!d->kind->discrete || d->points.count)
        return false;
    double first = ss_distribution_quantile(d, NEVER_DRAWN);
    double size = ss_distribution_quantile(d, 1 - NEVER_DRAWN) - first + 1;
    if (!(size <= LARGEST_TABLE && size * 4 <= (double)count))
        return false;
    double *masses = ss_new_numbers(call->arena, (size_t)size);
    for (size_t i = 0; i < (size_t)size; i++)
        masses[i] = ss_distribution_density(d, first + (double)i);
    ss_foreign *held = ss_foreign_reserve(query, (size_t)size * 5 * sizeof(double), free_aliases);
    const gsl_ran_discrete_t *aliases = ss_foreign_keep(held, gsl_ran_discrete_preproc((size_t)size, masses));
    gsl_rng generator = ss_draw_generator(query);
    SS_TICKING (query, i, count)
        items[i] = first + (double)gsl_ran_discrete(&generator, aliases);
    ss_foreign_release(held);
    return true;
}

static bool sample(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_query *query = call->query;
    size_t count = 1;
    if (call->arg_count == 2 && !ss_arg_count(call, args, 1, SS_EXACT_LIMIT, &count))
        return false;
    const multivariate_normal *normal = object_of(&args[0], &multivariate_class);
    if (normal)
        return sample_multivariate(call, normal, count, result);
    const markov_chain *chain = object_of(&args[0], &chain_class);
    const ss_distribution *d = ss_as_distribution(&args[0]);
    if (!chain && !d)
        return ss_call_expected(call, 0, "a distribution or a Markov chain", &args[0]);
    gsl_rng generator = ss_draw_generator(query);
    bool whole = chain || d->kind->discrete;
    bool many = call->arg_count == 2;
    double one = 0;
    double *items = !many ? &one : (whole ? ss_result_whole_vector : ss_result_vector)(call, count, result);
    if (d && count >= LEAST_TABLE_DRAWS && draw_from_table(call, d, items, count))
        return true;
    for (size_t i = 0; i < count; i++, ss_tick(query, 2))
        items[i] = chain ? next_state(query, chain) : d->kind->draw(d, &generator);
    if (!many)
        *result = whole ? ss_int((int64_t)one) : ss_double(one);
    return true;
}

/* Of the second argument, or of each of its items. */
static bool evaluate_at(ss_call *call, const ss_value *args,
                        double (*function)(const ss_distribution *, double), ss_value *result)
{
    const ss_distribution *d;
    double x = 0;
    ss_numbers points = {&x, 1};
    bool many = ss_is_list(&args[1]);
    if (!ss_arg_distribution(call, args, 0, &d) ||
        !(many ? ss_arg_numbers(call, args, 1, 0, SS_ANY_NUMBERS, &points)
               : ss_arg_number(call, args, 1, &x)))
        return false;
    double *items = ss_result_vector(call, points.count, result);
    for (size_t i = 0; i < points.count; i++)
        items[i] = function(d, points.items[i]);
    if (!many)
        *result = ss_item(result, 0);
    return true;
}

static double below(const ss_distribution *d, double x)
{
    return ss_distribution_tails(d, x).below;
}

static bool cumulative_probability(ss_call *call, const ss_value *args, ss_value *result)
{
    return evaluate_at(call, args, below, result);
}

static bool density(ss_call *call, const ss_value *args, ss_value *result)
{
    const multivariate_normal *normal = object_of(&args[0], &multivariate_class);
    return normal ? multivariate_density(call, normal, args, result)
                  : evaluate_at(call, args, ss_distribution_density, result);
}

static bool probability(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_distribution *d;
    if (!ss_arg_distribution(call, args, 0, &d))
        return false;
    if (call->arg_count == 2 && !d->kind->discrete)
        return ss_call_fail(
            call, "argument 1 is continuous, so a range must follow: probability(distribution, from, to)");
    if (call->arg_count == 2)
        return evaluate_at(call, args, ss_distribution_density, result);
    double from = 0;
    double to = 0;
    if (!ss_arg_number(call, args, 1, &from) || !ss_arg_number(call, args, 2, &to))
        return false;
    if (from > to)
        return ss_call_fail(call, "argument 2 must not be greater than argument 3, found %g and %g", from,
                            to);
    ss_tails start = ss_distribution_tails(d, from);
    ss_tails end = ss_distribution_tails(d, to);
    *result = ss_double(start.below > 0.5 ? start.above - end.above : end.below - start.below);
    return true;
}

#define NORMAL_PAIR "multiVariateNormalDistribution(array(0, 0), matrix(array(1, 0), array(0, 1)))"

static const ss_function functions[] = {
    {.doc = {"cumulativeProbability", "cumulativeProbability(distribution, x)",
             "The probability of at most x, or of each item of a vector.",
             "cumulativeProbability(uniformDistribution(0, 8), 6)", "0.75"},
     .min_args = 2,
     .max_args = 2,
     .flags = SS_STRICT,
     .row = cumulative_probability},
    {.doc = {"probability", "probability(distribution, x) or probability(distribution, from, to)",
             "The probability of one whole number; or that of more than `from` and at most `to`.",
             "probability(uniformDistribution(0, 8), 1, 3)", "0.25"},
     .min_args = 2,
     .max_args = 3,
     .flags = SS_STRICT,
     .row = probability},
    {.doc = {"density", "density(distribution, x)",
             "The density at a number, or at a point of several variables.",
             "density(uniformDistribution(0, 8), 1)", "0.125"},
     .min_args = 2,
     .max_args = 2,
     .flags = SS_STRICT,
     .row = density},
    {.doc = {"sample", "sample(distribution, [count])",
             "One random draw, or a vector of them. Draws of several variables are the rows of a matrix.",
             "sample(normalDistribution(0, 1), 3)", NULL},
     .min_args = 1,
     .max_args = 2,
     .flags = SS_VOLATILE,
     .row = sample},
    {.doc = {"markovChain", "markovChain(matrix, [state])",
             "A chain to sample. Row i holds the probabilities of the states after state i. It starts at "
             "random unless told.",
             "sample(markovChain(matrix(array(0, 1), array(1, 0)), 0), 3)", "[1, 0, 1]"},
     .min_args = 1,
     .max_args = 2,
     .flags = SS_VOLATILE,
     .row = make_chain},
    {.doc = {"multiVariateNormalDistribution", "multiVariateNormalDistribution(means, covariances)",
             "Several normal variables that vary together.",
             "precision(density(" NORMAL_PAIR ", array(0, 0)), 4)", "0.1592"},
     .min_args = 2,
     .max_args = 2,
     .row = make_multivariate},
    {.doc = {"monteCarlo", "monteCarlo(name=expression, ..., expression, rounds)",
             "The results of evaluating an expression again and again. Named expressions are evaluated in "
             "order in each round, and keep their values for the next.",
             "monteCarlo(u=sample(normalDistribution(0, 1)), sub(u, u), 2)", "[0.0, 0.0]"},
     .min_args = 2,
     .max_args = 2,
     .flags = SS_VOLATILE | SS_NAMES_ARGS,
     .batch = ss_monte_carlo},
};

const ss_family ss_sampling_family = SS_FAMILY("Probabilities and samples", functions);
