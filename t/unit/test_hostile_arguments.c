/*
 * Calls every function of the library with wrong, empty, null, NaN and huge arguments. Each call must give a
 * value that can be written, or an error that names the function.
 *
 * Arguments picked at random would seldom get past the first check. So each call changes one argument of the
 * call before it: the one that was refused, or else any.
 */
#include "engine/core/services.h"
#include "engine/engine.h"
#include "engine/expr/bind.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { CALLS = 1200, CALLS_PER_COUNT = 100, MOST_ARGS = 8, MOST_TURNS = 4, MEMORY = 16 << 20 };

#define SQUARE "matrix(array(2, 1), array(1, 3))"
#define POINTS "matrix(array(0, 0), array(8, 1), array(3, 7), array(4, 3), array(2, 2))"
#define SERIES "scalarAdd(3, sin(natural(32)))"

// clang-format off
// NOLINTBEGIN(bugprone-suspicious-missing-comma): macros are pasted into the texts
static const char *const expressions[] = {
    "null", "true", "0", "1", "2", "3", "-1", "0.5", "-0.0", "1e-320", "1e308", "-1e308", "4294967297",
    "9223372036854775807", "-9223372036854775808", "sqrt(-1)", "log(0)", "recip(0)",
    "\"\"", "\"a\"", "\"7\"", "\"é😀(%s\"", "\"2024-02-29T23:59:59Z\"", "\"yyyy\"", "\"40.5,-73.5\"",
    "array()", "array(1)", "array(1, 2)", "array(1, 2, 3, 5, 8)", "array(4, -1, 0.5, 9, 2)", "zeros(5)", "ones(32)", SERIES,
    "array(1, null, 3, null, 5)", "array(1, sqrt(-1), 3, 4, 5)", "array(log(0), 1, 2, 3, recip(0))",
    "array(-1e308, 0, 1e-320, 1, 1e308)", "array(\"a\", \"b\")", "array(array(), array(1, \"x\"))",
    "freqTable(array(1, 1, 2))", "describe(array(1, 2))",
    "matrix(array())", "matrix(array(1))", SQUARE, POINTS, "matrix(zeros(2), zeros(2), zeros(2), zeros(2), zeros(2))",
    "matrix(array(1e308, sqrt(-1)), array(1, 2))", "matrix(array(1e308, -1e308), array(-1e308, 1e308), array(0, 1))",
    "matrixMult(transpose(matrix(natural(5))), matrix(natural(5)))", "corr(" POINTS ")",
    "normalDistribution(0, 1)", "gammaDistribution(1e-100, 1e308)", "betaDistribution(1e-100, 1e9)",
    "uniformDistribution(-1e308, 1e308)", "poissonDistribution(2e9)", "binomialDistribution(0, 1)",
    "zipFDistribution(1e12, 1e-9)", "geometricDistribution(1)", "empiricalDistribution(array(-1e308, 1, 1e308), 2)",
    "enumeratedDistribution(array(1, 2))", "markovChain(" SQUARE ")", "multiVariateNormalDistribution(zeros(2), " SQUARE ")",
    "spline(array(1, 4, 2, 8, 5))", "polyfit(array(1, 4, 2, 8, 5))", "gaussfit(array(1, 4, 9, 4, 1))", "harmfit(oscillate(1, 1, 1))",
    "regress(array(1, 2, 3), array(1, 2, 4))", "olsRegress(" POINTS ", natural(5))", "knnRegress(" POINTS ", natural(5), 2)",
    "bicubicSpline(natural(5), natural(5), matrix(ones(5), zeros(5), natural(5), ones(5), ones(5)))",
    "manhattan()", "haversineMeters()", "fuzzyKmeans(" POINTS ", 2)", "dbscan(" POINTS ", 3, 1)", "convexHull(" POINTS ")",
    "enclosingDisk(" POINTS ")", "arima(" SERIES ", 1, 0, 0)", "forecast(arima(" SERIES ", 0, 1, 0), 2)",
    "setColumnLabels(" SQUARE ", array(\"a\", \"b\"))",
    "array(setValue(setValue(describe(array()), terms, array(\"elm\", \"oak\")), x, \"1,2\"))",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

static const char *const option_texts[] = {"", "0", "1", "2", "-1", "0.5", "1e308", "9223372036854775807", "true", "x", "kendalls", "desc"};
// clang-format on

typedef struct {
    ss_query query;
    ss_host host;
    ss_value pool[SS_COUNT(expressions)];

    const ss_function *function;
    size_t picks[MOST_ARGS];
    size_t count;
    ss_arena arena;
    size_t calls;      /* begun so far */
    size_t turns_left; /* for the present one */
    bool any_succeeded;
    bool is_sql; /* whose errors give the place of an operator or a cast, not a name */
    const char *fault;
    unsigned seed;
} trial;

static size_t below(trial *t, size_t count)
{
    return (size_t)rand_r(&t->seed) % count;
}

static bool accept_job(ss_host *host, ss_job *job)
{
    (void)host;
    (void)job;
    return true;
}

static bool refuse_analysis(ss_arena *arena, ss_analyzer **analyzer, ss_str field, ss_position at,
                            ss_value *texts, size_t count)
{
    (void)analyzer, (void)field, (void)texts, (void)count;
    return ss_fail_at(arena->query, at, "analyze: there is no Solr here");
}

/* False if it dropped a call that had used up its turns, as a deadline would. */
static bool run(trial *t, ss_task_body *body)
{
    ss_query *query = &t->query;
    t->turns_left = SIZE_MAX;
    ss_task_start(query->task, body, t);
    while (ss_task_run(query->task) != SS_TASK_FINISHED) {
        if (query->job.running)
            query->job.work(query->job.argument);
        query->job.running = false;
        if (!--t->turns_left)
            return false;
    }
    return true;
}

static void fill_pool(void *argument)
{
    trial *t = argument;
    for (size_t i = 0; i < SS_COUNT(expressions); i++) {
        ss_str text = ss_sprintf(&t->query.arena, "pool(%s)", expressions[i]);
        const ss_node *node = ss_parse_expression(&t->query, text);
        const ss_scalar *scalar = node ? ss_bind_scalar(&t->query, node->args.items[0]) : NULL;
        if (!scalar || !ss_evaluate_once(scalar, &t->query.arena, &t->pool[i]))
            return;
    }
}

static void begin_query(trial *t)
{
    static const ss_policy policy = {.max_memory = MEMORY};
    static const ss_services services = {.analyze = refuse_analysis};
    t->host = (ss_host){.offload = accept_job};
    assert_true(ss_query_init(&t->query, &policy, &t->host));
    t->query.library = &ss_standard_library;
    t->query.services = &services;
    t->query.draw_state = t->seed;
    t->arena = (ss_arena){.query = &t->query};
    run(t, fill_pool);
    if (ss_failed(&t->query))
        fail_msg("%s", t->query.error.message);
}

static ss_params pick_options(trial *t)
{
    static const char *const names[] = {"y", "x", "dist", "table", "heat", "clusters", "forecast"};
    const ss_function *function = t->function;
    ss_params options = {0};
    for (size_t i = function->min_args; (function->flags & SS_NAMES_ARGS) && i < t->count; i++)
        ss_params_add(&t->arena, &options, names[t->count == 1 ? below(t, SS_COUNT(names)) : i % 2],
                      SS_STR(""));
    for (ss_str rest = ss_str_of(function->options ? function->options : ""), name;
         ss_str_split(&rest, ' ', &name);)
        if (name.len && below(t, 4) == 0)
            ss_push(&t->arena, &options,
                    (ss_param){name, ss_str_of(option_texts[below(t, SS_COUNT(option_texts))])});
    return options;
}

static void call_once(trial *t)
{
    ss_query *query = &t->query;
    ss_arena_reset(&t->arena);
    ss_scalars args = {0};
    for (size_t i = 0; i < t->count; i++)
        ss_push(&t->arena, &args, ss_scalar_constant(query, t->pool[t->picks[i]]));
    const ss_scalar *call = ss_scalar_call(query, t->function, args, pick_options(t), SS_NOWHERE);
    ss_value result;
    bool succeeded = call && ss_evaluate_once(call, &t->arena, &result);
    if (succeeded)
        ss_value_text(&t->arena, &result);
    t->any_succeeded |= succeeded;
    if (succeeded == ss_failed(query))
        t->fault = "the return value and the recorded error disagree";
    else if (!succeeded && !t->is_sql && !strcasestr(query->error.message, t->function->doc.name))
        t->fault = query->error.message;
}

static void change_an_argument(trial *t)
{
    const char *named = ss_failed(&t->query) ? strstr(t->query.error.message, "argument ") : NULL;
    size_t refused = named ? strtoul(named + strlen("argument "), NULL, 10) : 0;
    size_t index =
        refused && refused <= t->count && below(t, 16) ? refused - 1 : below(t, SS_MAX(t->count, 1));
    t->picks[index] = below(t, SS_COUNT(expressions));
}

static bool is_crowded(const trial *t)
{
    return t->query.heap.used > MEMORY / 2;
}

/* Switching tasks is slow under ASan, so one task makes calls until a limit stops it. */
static void keep_calling(void *argument)
{
    trial *t = argument;
    const ss_function *function = t->function;
    size_t extra =
        function->flags & SS_NAMES_ARGS ? 2 : SS_MIN(function->max_args, MOST_ARGS) - function->min_args;
    while (t->calls < CALLS && !t->fault && !is_crowded(t)) {
        t->count = function->min_args + t->calls++ / CALLS_PER_COUNT % (extra + 1);
        change_an_argument(t);
        t->query.error.status = 0;
        t->turns_left = MOST_TURNS;
        call_once(t);
    }
}

/* Whether any call succeeded. */
static bool try_function(trial *t, const ss_function *function)
{
    t->function = function;
    t->seed = 1;
    t->calls = 0;
    t->any_succeeded = false;
    while (t->calls < CALLS) {
        bool ended = run(t, keep_calling);
        for (size_t i = 0; t->fault && i < t->count; i++)
            print_error("argument %zu is %s\n", i + 1, expressions[t->picks[i]]);
        if (t->fault)
            fail_msg("%s failed with: %s", function->doc.name, t->fault);
        if (!ended || is_crowded(t)) {
            ss_query_destroy(&t->query);
            begin_query(t);
        }
    }
    return t->any_succeeded;
}

static void every_function_survives(void **state)
{
    const ss_family *const *families = *state;
    trial t = {.is_sql = families == ss_standard_library.sql};
    size_t tried = 0;
    size_t succeeded = 0;
    begin_query(&t);
    for (; *families; families++)
        for (size_t i = 0; i < (*families)->count; i++, tried++)
            succeeded += try_function(&t, &(*families)->functions[i]);
    ss_query_destroy(&t.query);
    /* Otherwise the calls would have tried little but the first checks. */
    assert_true(succeeded * 10 >= tried * 9);
}

int main(void)
{
    const ss_library *library = &ss_standard_library;
    const struct CMUnitTest tests[] = {
        {.name = "evaluators",
         .test_func = every_function_survives,
         .initial_state = (void *)library->evaluators},
        {.name = "plots", .test_func = every_function_survives, .initial_state = (void *)library->layouts},
        {.name = "SQL functions",
         .test_func = every_function_survives,
         .initial_state = (void *)library->sql},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
