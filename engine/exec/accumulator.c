#include "engine/exec/accumulator.h"

#include "engine/core/keytable.h"
#include "engine/core/number.h"
#include "engine/exec/group_values.h"
#include "engine/exec/spill.h"
#include "engine/exec/statistic.h"

enum { VALUES_BETWEEN_CHECKS = 64 };

struct ss_accumulator {
    ss_query *query;
    const ss_metric *metric;
    ss_dialect dialect;
    ss_position at;
    char *states;
    size_t state_size;
    uint32_t groups, capacity;
    ss_arena arena;   /* for what states point to */
    int64_t repeats;  /* of the row at hand */
    ss_keytable seen; /* pairs of a group and a value, for a distinct metric */
    bool may_spill;
    uint32_t unchecked;
    ss_group_values *spilled; /* while there are any, the states are incomplete: see replay() */
};

static size_t state_size(ss_metric_kind kind)
{
    switch (kind) {
    case SS_COUNT_ROWS:
    case SS_COUNT_VALUES:
    case SS_COUNT_MISSING:
        return sizeof(int64_t);
    case SS_SUM:
    case SS_AVG:
        return sizeof(ss_sum);
    case SS_MIN:
    case SS_MAX:
        return sizeof(ss_extreme);
    case SS_PERCENTILE:
        return sizeof(ss_sample);
    case SS_WEIGHTED_MEAN:
        return 2 * sizeof(ss_sum);
    default:
        return sizeof(ss_moments);
    }
}

ss_accumulator *ss_accumulator_create(ss_query *query, const ss_metric *metric, ss_dialect dialect,
                                      ss_position at)
{
    ss_accumulator *a = ss_alloc(query, 1, sizeof *a);
    *a = (ss_accumulator){.query = query,
                          .metric = metric,
                          .dialect = dialect,
                          .at = at,
                          .state_size = state_size(metric->kind),
                          .arena = {.query = query}};
    ss_keytable_init(&a->seen, query, 2);
    return a;
}

void ss_accumulator_allow_spill(ss_accumulator *a)
{
    a->may_spill = true;
}

void ss_accumulator_reset(ss_accumulator *a)
{
    a->groups = 0;
    ss_group_values_free(a->spilled);
    a->spilled = NULL;
    ss_arena_reset(&a->arena);
    if (a->seen.count)
        ss_keytable_free(&a->seen);
}

void ss_accumulator_free(ss_accumulator *a)
{
    if (!a)
        return;
    ss_group_values_free(a->spilled);
    ss_keytable_free(&a->seen);
    ss_arena_free(&a->arena);
    ss_free(a->query, a->states);
    ss_free(a->query, a);
}

static void make_groups(ss_accumulator *a, uint32_t count)
{
    if (count <= a->groups)
        return;
    if (count > a->capacity) {
        a->capacity = SS_MAX(count, a->capacity + a->capacity / 2);
        a->states = ss_realloc(a->query, a->states, a->capacity, a->state_size);
    }
    memset(a->states + a->groups * a->state_size, 0, (count - a->groups) * a->state_size);
    a->groups = count;
}

static inline void *state_of(const ss_accumulator *a, uint32_t group)
{
    return a->states + group * a->state_size;
}

/* Errors show in the query. */
static void spill(ss_accumulator *a)
{
    if (!a->spilled)
        a->spilled = ss_group_values_create(a->query);
    for (uint32_t id = 0; id < a->seen.count && !ss_failed(a->query); id++) {
        const ss_value *pair = ss_keytable_key(&a->seen, id);
        ss_group_values_add(a->spilled, (uint32_t)pair[0].integer, pair[1]);
    }
    if (a->metric->kind == SS_PERCENTILE) {
        for (uint32_t group = 0; group < a->groups; group++, ss_tick(a->query, 1)) {
            ss_sample *sample = state_of(a, group);
            for (size_t i = 0; i < sample->held.count && !ss_failed(a->query); i++)
                ss_group_values_add(a->spilled, group, ss_double(sample->held.items[i]));
            *sample = (ss_sample){.count = sample->count};
        }
        ss_arena_free(&a->arena);
    }
    if (!ss_failed(a->query))
        ss_group_values_write(a->spilled);
    ss_keytable_free(&a->seen);
}

/* Before a value is kept. Tables and lists grow by doubling, and the sort needs room too. */
static void make_room(ss_accumulator *a)
{
    if (!a->may_spill || ++a->unchecked % VALUES_BETWEEN_CHECKS)
        return;
    size_t held =
        a->metric->distinct ? a->seen.arena.size + 3 * sizeof(ss_value) * a->seen.capacity : a->arena.size;
    if (ss_should_spill(a->query, 2 * held))
        spill(a);
}

static bool is_repeat(ss_accumulator *a, uint32_t group, const ss_value *value)
{
    make_room(a);
    uint32_t before = a->seen.count;
    return ss_keytable_add_one(&a->seen, (ss_value[]){ss_int(group), *value}) < before;
}

static void add_number(ss_accumulator *a, void *state, const ss_value *number, const ss_value *weight)
{
    switch (a->metric->kind) {
    case SS_SUM:
    case SS_AVG:
        ss_sum_add_repeated(state, number, a->repeats);
        break;
    case SS_PERCENTILE:
        for (int64_t i = 0; i < a->repeats; i++, ss_tick(a->query, 1)) {
            make_room(a);
            ss_push(&a->arena, &((ss_sample *)state)->held, ss_as_double(number));
            ((ss_sample *)state)->count++;
        }
        break;
    case SS_WEIGHTED_MEAN:
        if (ss_is_number(weight)) {
            ss_value product = ss_double(ss_as_double(number) * ss_as_double(weight));
            ss_sum_add_repeated(state, &product, a->repeats);
            ss_sum_add_repeated((ss_sum *)state + 1, weight, a->repeats);
        }
        break;
    default:
        ss_moments_add(state, ss_as_double(number), a->repeats);
    }
}

static ss_value as_number_if_text(const ss_accumulator *a, ss_value value)
{
    if (a->dialect == SS_DIALECT_ROLLUP && value.type == SS_STRING)
        ss_parse_number(ss_str_trim(ss_as_str(&value)), &value);
    return value;
}

static bool add_value(ss_accumulator *a, uint32_t group, const ss_value *given, const ss_value *weight)
{
    const ss_metric *metric = a->metric;
    void *state = state_of(a, group);
    if (metric->kind == SS_COUNT_VALUES) {
        *(int64_t *)state += a->repeats;
        return true;
    }
    ss_value value = as_number_if_text(a, *given), factor = as_number_if_text(a, *weight);
    if (metric->kind == SS_MIN || metric->kind == SS_MAX) {
        ss_extreme_add(state, &value, metric->kind == SS_MAX, &a->arena);
        return true;
    }
    if (a->dialect == SS_DIALECT_FACET && metric->kind == SS_AVG && value.type == SS_DATE)
        value = ss_int(value.integer);
    if (!ss_is_number(&value) || (factor.type != SS_NULL && !ss_is_number(&factor)))
        return ss_fail_at(a->query, a->at, "%.*s needs numbers, found %s", SS_BRIEF(metric->name->text),
                          ss_value_describe(a->query, ss_is_number(&value) ? &factor : &value));
    add_number(a, state, &value, &factor);
    return true;
}

static inline bool add_if_new(ss_accumulator *a, uint32_t group, const ss_value *value,
                              const ss_value *weight)
{
    return value->type == SS_NULL || (a->metric->distinct && is_repeat(a, group, value)) ||
           add_value(a, group, value, weight);
}

static bool add_cell(ss_accumulator *a, uint32_t group, const ss_value *cell, const ss_value *weight)
{
    if (!ss_is_list(cell))
        return add_if_new(a, group, cell, weight);
    for (uint32_t i = 0; i < cell->len; i++) {
        ss_value item = ss_item(cell, i);
        if (!add_if_new(a, group, &item, weight))
            return false;
        ss_tick(a->query, 1);
    }
    return true;
}

/* Rows [from, to) of the metric's two columns, and their groups. */
typedef struct {
    const ss_value *values, *weights;
    const ss_value *repeats; /* NULL if each row stands for itself */
    const uint32_t *groups;
    uint32_t from, to;
} slice;

static inline int64_t count_in(const ss_value *value)
{
    return value->type == SS_INT ? value->integer : 0;
}

static inline int64_t repeats_of(slice rows, uint32_t row)
{
    return rows.repeats ? count_in(&rows.repeats[row]) : 1;
}

static void add_counts(ss_accumulator *a, slice rows)
{
    int64_t *counts = (int64_t *)a->states;
    const ss_metric *metric = a->metric;
    for (uint32_t row = rows.from; row < rows.to; row++) {
        const ss_value *value = &rows.values[row];
        if (metric->partial)
            counts[rows.groups[row]] +=
                count_in(value) - (metric->kind == SS_COUNT_MISSING ? count_in(&rows.weights[row]) : 0);
        else if (metric->kind == SS_COUNT_ROWS || value->type == SS_NULL ||
                 (ss_is_list(value) && !value->len))
            counts[rows.groups[row]] += repeats_of(rows, row);
    }
}

static bool add_sums(ss_accumulator *a, slice rows)
{
    ss_sum *sums = (ss_sum *)a->states;
    for (uint32_t row = rows.from; row < rows.to; row++) {
        const ss_value *value = &rows.values[row];
        ss_sum *sum = &sums[rows.groups[row]];
        int64_t count = a->metric->partial ? count_in(&rows.weights[row]) : 1;
        sum->has_rows = true;
        a->repeats = repeats_of(rows, row);
        if (ss_is_number(value) && !a->metric->distinct && a->repeats == 1) {
            if (count)
                ss_sum_add(sum, value, count);
        } else if (!add_cell(a, rows.groups[row], value, &rows.weights[row])) {
            return false;
        }
    }
    return !ss_failed(a->query);
}

bool ss_accumulate(ss_accumulator *a, const ss_batch *batch, uint32_t from, uint32_t to,
                   const uint32_t *groups, uint32_t group_count)
{
    const ss_metric *metric = a->metric;
    slice rows = {ss_batch_column(batch, metric->argument),
                  ss_batch_column(batch, metric->weight),
                  metric->repeats ? ss_batch_column(batch, metric->repeats) : NULL,
                  groups,
                  from,
                  to};
    make_groups(a, group_count);
    ss_tick(a->query, 1 + (to - from) / 2);
    if (metric->kind == SS_SUM || metric->kind == SS_AVG)
        return add_sums(a, rows);
    if (metric->kind == SS_COUNT_ROWS || metric->kind == SS_COUNT_MISSING ||
        (metric->kind == SS_COUNT_VALUES && metric->partial)) {
        add_counts(a, rows);
        return true;
    }
    for (uint32_t row = from; row < to; row++) {
        a->repeats = repeats_of(rows, row);
        if (!add_cell(a, groups[row], &rows.values[row], &rows.weights[row]))
            return false;
    }
    return !ss_failed(a->query);
}

/* Completes the states. A value may have been spilled more than once, so distinct ones are added up anew. */
static bool replay(ss_accumulator *a)
{
    spill(a);
    if (a->metric->distinct)
        memset(a->states, 0, a->groups * a->state_size);
    a->repeats = 1;
    for (ss_group_value next; !ss_failed(a->query) && ss_group_values_next(a->spilled, &next);) {
        if (!a->metric->distinct)
            ss_sample_replay(state_of(a, next.group), next.value.number, a->metric->fraction, &a->arena);
        else if (!next.is_repeat)
            add_value(a, next.group, &next.value, &SS_NULL_VALUE);
    }
    ss_group_values_free(a->spilled);
    a->spilled = NULL;
    return !ss_failed(a->query);
}

void ss_accumulator_combine(ss_group into, ss_group first, ss_group second)
{
    make_groups(into.accumulator, into.number + 1);
    make_groups(first.accumulator, first.number + 1);
    make_groups(second.accumulator, second.number + 1);
    void *whole = memmove(state_of(into.accumulator, into.number), state_of(first.accumulator, first.number),
                          into.accumulator->state_size);
    void *rest = state_of(second.accumulator, second.number);
    ss_metric_kind kind = into.accumulator->metric->kind;
    if (kind == SS_SUM || kind == SS_AVG)
        ss_sum_merge(whole, rest);
    else if (kind == SS_MIN || kind == SS_MAX)
        ss_extreme_merge(whole, rest, kind == SS_MAX);
    else if (kind < SS_SUM)
        *(int64_t *)whole += *(int64_t *)rest;
    else
        ss_moments_merge(whole, rest);
}

/* Facets give doubles, but not at the price of a wrong digit. */
static ss_value in_dialect(const ss_accumulator *a, ss_value value)
{
    bool is_exact = value.type == SS_INT && value.integer >= -(1LL << 53) && value.integer <= 1LL << 53;
    return a->dialect == SS_DIALECT_FACET && is_exact ? ss_double((double)value.integer) : value;
}

static bool sum_result(const ss_accumulator *a, const ss_sum *sum, ss_value *result)
{
    bool fits = sum->integers == (int64_t)sum->integers;
    if (!sum->count) {
        bool is_zero = a->dialect == SS_DIALECT_ROLLUP || (a->dialect == SS_DIALECT_FACET && sum->has_rows);
        *result = is_zero ? ss_double(0) : SS_NULL_VALUE;
    } else if (sum->has_doubles || (a->dialect == SS_DIALECT_ROLLUP && !sum->integers) ||
               (!fits && a->dialect == SS_DIALECT_FACET)) {
        *result = ss_double(ss_sum_total(sum));
    } else if (fits) {
        *result = in_dialect(a, ss_int((int64_t)sum->integers));
    } else {
        return ss_fail_at(a->query, a->at, "%.*s: integer overflow, the sum needs more than 64 bits",
                          SS_BRIEF(a->metric->name->text));
    }
    return true;
}

static ss_value mean_of(const ss_sum *sum, double divisor)
{
    return sum->count && divisor != 0 ? ss_double(ss_sum_total(sum) / divisor) : SS_NULL_VALUE;
}

bool ss_accumulator_result(ss_accumulator *a, uint32_t group, ss_value *result)
{
    make_groups(a, group + 1);
    if (a->spilled && !replay(a))
        return false;
    void *state = state_of(a, group);
    ss_metric_kind kind = a->metric->kind;
    switch (kind) {
    case SS_COUNT_ROWS:
    case SS_COUNT_VALUES:
    case SS_COUNT_MISSING:
        *result = ss_int(*(int64_t *)state);
        return true;
    case SS_SUM:
        return sum_result(a, state, result);
    case SS_AVG:
        *result = mean_of(state, (double)((ss_sum *)state)->count);
        return true;
    case SS_WEIGHTED_MEAN:
        *result = mean_of(state, ss_sum_total((ss_sum *)state + 1));
        return true;
    case SS_MIN:
    case SS_MAX:
        *result = in_dialect(a, ((ss_extreme *)state)->value);
        return true;
    case SS_PERCENTILE:
        *result = ss_sample_percentile(a->query, state, a->metric->fraction);
        return true;
    default:
        *result = ss_moments_result(state, kind == SS_VAR_SAMP || kind == SS_STDDEV_SAMP,
                                    kind == SS_STDDEV_POP || kind == SS_STDDEV_SAMP);
        /* To the streaming language, one value deviates by 0. */
        if (result->type == SS_NULL && a->dialect != SS_DIALECT_SQL)
            *result = ss_moments_result(state, false, true);
        return true;
    }
}
