/*
 * monteCarlo(u=sample(d), add(u, 1), 1000). Each round is a row of a batch, and each named expression a
 * column, so a thousand rounds are evaluated at a time. A walk such as v=add(v, sample(d)) reads the round
 * before, and goes singly.
 */
#include "evaluators/distribution/simulation.h"

#include "evaluators/numeric/numbers.h"

enum { EXPRESSION, ROUNDS, FIRST_NAMED };

/* The expressions are compiled again, to run in an arena that each batch of rounds gives back. */
typedef struct {
    ss_builder rounds;
    ss_evaluation evaluation;
    ss_call **calls;
    const ss_name **names; /* by argument, like `calls` */
    ss_names carried;      /* those that a round reads before it sets them */
    ss_value *last;        /* their values in the round before, in the first arena */
    ss_arena last_arenas[2];
} simulation;

static void find_carried(const ss_call *call, simulation *s)
{
    ss_names read = {0};
    for (size_t i = FIRST_NAMED; i < call->arg_count; i++) {
        ss_scalar_columns(call->query, call->scalar->args.items[i], &read);
        if (ss_names_contain(&read, s->names[i]))
            ss_push(&call->query->arena, &s->carried, s->names[i]);
    }
}

static simulation *prepare(ss_call *call)
{
    ss_query *query = call->query;
    simulation *s = ss_call_state(call, simulation);
    if (s->calls)
        return s;
    ss_builder_init(&s->rounds, query);
    s->last_arenas[0].query = s->last_arenas[1].query = query;
    s->names = ss_new_array(&query->arena, const ss_name *, call->arg_count);
    for (size_t i = FIRST_NAMED; i < call->arg_count; i++)
        s->names[i] = ss_intern(query, call->scalar->options.items[i - FIRST_NAMED].name);
    find_carried(call, s);
    s->evaluation.arena = &s->rounds.arena;
    s->evaluation.keeps_no_objects = !s->carried.count && !query->origins;
    s->calls = ss_new_array(&query->arena, ss_call *, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++)
        s->calls[i] = ss_compile(call->scalar->args.items[i], &s->evaluation);
    return s;
}

/* A new value may borrow from an old one, so two arenas take turns. */
static void carry_over(simulation *s)
{
    ss_arena arena = s->last_arenas[1];
    ss_arena_reset(&arena);
    s->last = ss_new_array(&arena, ss_value, s->carried.count);
    for (size_t i = 0; i < s->carried.count; i++)
        s->last[i] = ss_value_copy(&arena, ss_batch_column(&s->rounds.batch, s->carried.items[i]));
    s->last_arenas[1] = s->last_arenas[0];
    s->last_arenas[0] = arena;
}

/* `count` rounds, which all see the fields of the caller's row. NULL on failure. */
static const ss_value *play(ss_call *call, simulation *s, const ss_batch *batch, uint16_t row, uint32_t count)
{
    uint16_t repeats[SS_BATCH_ROWS];
    for (uint32_t i = 0; i < count; i++)
        repeats[i] = row;
    ss_builder_gather(&s->rounds, batch, repeats, count);
    for (size_t i = 0; s->evaluation.rows_before && i < s->carried.count; i++)
        ss_builder_borrow(&s->rounds, s->carried.items[i], &s->last[i]);
    for (size_t i = FIRST_NAMED; i < call->arg_count; i++) {
        const ss_value *column = ss_evaluate_column(s->calls[i], &s->rounds.batch);
        if (!column)
            return NULL;
        ss_builder_borrow(&s->rounds, s->names[i], column);
    }
    if (s->carried.count)
        carry_over(s);
    return ss_evaluate_column(s->calls[EXPRESSION], &s->rounds.batch);
}

static bool simulate(ss_call *call, const ss_batch *batch, uint16_t row, size_t rounds, ss_value *result)
{
    simulation *s = prepare(call);
    double *items = ss_result_whole_vector(call, rounds, result);
    /* Rounds that make large vectors must not pile up, so batches start small and grow while they stay light.
     */
    uint32_t step = 1;
    for (size_t done = 0; done < rounds;) {
        uint32_t count = (uint32_t)SS_MIN(rounds - done, step);
        s->evaluation.rows_before = (int64_t)done;
        const ss_value *values = play(call, s, batch, row, count);
        if (!values)
            return false;
        for (uint32_t i = 0; i < count; i++) {
            if (!ss_is_number(&values[i]))
                return ss_call_fail(call, "the expression must give a number, found %s",
                                    ss_value_describe(call->query, &values[i]));
            items[done] = ss_as_double(&values[i]);
            if (values[i].type != SS_INT || items[done] >= 0x1p53 || items[done] <= -0x1p53)
                result->flags = 0;
            done++;
        }
        if (!s->carried.count && step < SS_BATCH_ROWS && s->rounds.arena.size < SS_BATCH_BYTES)
            step *= 2;
    }
    return true;
}

bool ss_monte_carlo(ss_call *call, const ss_batch *batch, ss_selection rows, ss_value *results)
{
    ss_operand counts;
    if (!ss_evaluate(call->args[ROUNDS], batch, rows, &counts))
        return false;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint16_t row = rows.index[i];
        ss_value args[] = {[ROUNDS] = *ss_at(counts, row)};
        size_t rounds = 0;
        if (!ss_arg_count(call, args, ROUNDS, SS_EXACT_LIMIT, &rounds) ||
            !simulate(call, batch, row, rounds, &results[row]))
            return false;
    }
    return true;
}
