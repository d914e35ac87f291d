#include "evaluators/forecasting/series.h"

#include "evaluators/signal/moving.h"

#include <math.h>

enum { TIME_SEPARATOR = 10 };

/* Also a date that is cut short, such as 2024-03 or 2024-03-05 07:00. */
static bool read_date(const ss_value *label, int64_t *milliseconds)
{
    char whole[] = "0000-01-01T00:00:00Z";
    if (label->type == SS_DATE)
        *milliseconds = label->integer;
    if (label->type != SS_STRING || label->len < strlen("yyyy"))
        return label->type == SS_DATE;
    if (label->len >= strlen(whole))
        return ss_parse_date(ss_as_str(label), milliseconds);
    memcpy(whole, label->text, label->len);
    return ss_parse_date(ss_str_of(whole), milliseconds);
}

static bool date_at(const ss_timeline *timeline, size_t index, int64_t *milliseconds)
{
    int64_t count;
    *milliseconds = timeline->first;
    return timeline->step && !__builtin_mul_overflow(timeline->step, (int64_t)index, &count) &&
           ss_date_add(milliseconds, count, timeline->unit);
}

ss_value ss_series_label(ss_arena *arena, const ss_series *series, size_t index)
{
    const ss_value *sample = &series->timeline.sample;
    int64_t date;
    if (!date_at(&series->timeline, index, &date))
        return ss_int((int64_t)index);
    if (sample->type == SS_DATE)
        return (ss_value){.type = SS_DATE, .flags = sample->flags, .integer = date};
    char text[SS_DATE_TEXT];
    size_t length = ss_format_date(text, date, false);
    if (sample->len > TIME_SEPARATOR)
        text[TIME_SEPARATOR] = sample->text[TIME_SEPARATOR];
    if (sample->len < strlen("0000-01-01T00:00:00Z"))
        length = sample->len;
    return ss_string(ss_str_copy(arena, (ss_str){text, length}));
}

static bool follows(ss_query *query, const ss_value *tuples, ss_str field, const ss_timeline *timeline)
{
    SS_TICKING (query, i, tuples->len) {
        int64_t found, expected;
        if (!read_date(ss_get_str(&tuples->items[i], field), &found) || !date_at(timeline, i, &expected) ||
            found != expected)
            return false;
    }
    return true;
}

static bool find_timeline(ss_call *call, const ss_value *tuples, ss_timeline *timeline)
{
    for (uint32_t i = 0; i < tuples->items[0].len; i++) {
        const ss_entry *entry = &tuples->items[0].entries[i];
        int64_t first, second, gap;
        if (!read_date(&entry->value, &first) ||
            !read_date(ss_get_str(&tuples->items[1], entry->name), &second) ||
            __builtin_sub_overflow(second, first, &gap))
            continue;
        if (gap < 0)
            return ss_call_fail(call,
                                "argument 1 must begin with its oldest tuple, but %.*s goes back in time",
                                SS_BRIEF(entry->name));
        ss_value sample = ss_value_copy(&call->query->arena, &entry->value);
        ss_timeline guesses[] = {
            {first, llround((double)gap / (30.44 * SS_MS_PER_DAY)), SS_UNIT_MONTH, sample},
            {first, gap, SS_UNIT_MILLISECOND, sample}};
        for (size_t guess = 0; guess < SS_COUNT(guesses); guess++)
            if (follows(call->query, tuples, entry->name, &guesses[guess])) {
                *timeline = guesses[guess];
                return true;
            }
    }
    return true;
}

static bool find_field(ss_call *call, const ss_value *tuple, ss_str *field)
{
    *field = ss_option_text(call, "field", (ss_str){0});
    if (field->len)
        return true;
    size_t count = 0;
    for (uint32_t i = 0; i < tuple->len; i++)
        if (ss_is_number(&tuple->entries[i].value)) {
            *field = tuple->entries[i].name;
            count++;
        }
    return count == 1 ||
           ss_call_fail(call,
                        "the first tuple of argument 1 has %zu numeric fields; name one with field=", count);
}

static bool read_tuples(ss_call *call, const ss_value *tuples, size_t least, ss_series *series)
{
    ss_str field;
    if (tuples->len < least)
        return ss_call_fail(call, "argument 1 must hold at least %zu tuples, found %u", least, tuples->len);
    if (!find_field(call, &tuples->items[0], &field))
        return false;
    double *values = ss_new_numbers(&call->query->arena, tuples->len);
    SS_TICKING (call->query, i, tuples->len) {
        const ss_value *found = ss_get_str(&tuples->items[i], field);
        ss_value number;
        if (!ss_to_number(found, &number) || !isfinite(ss_as_double(&number)))
            return ss_call_fail(
                call, "%.*s must be a finite number in each tuple of argument 1, found %s at index %zu",
                SS_BRIEF(field), ss_value_describe(call->query, found), i);
        values[i] = ss_as_double(&number);
    }
    series->values = (ss_numbers){values, tuples->len};
    return tuples->len < 2 || find_timeline(call, tuples, &series->timeline);
}

static bool read_numbers(ss_call *call, const ss_value *args, size_t least, ss_series *series)
{
    if (ss_option_text(call, "field", (ss_str){0}).len)
        return ss_call_expected(call, 0, "an array of tuples if field is given", &args[0]);
    if (!ss_arg_numbers(call, args, 0, least, SS_FINITE, &series->values))
        return false;
    series->values.items = ss_copy_numbers(&call->query->arena, series->values);
    return true;
}

bool ss_arg_series(ss_call *call, const ss_value *args, size_t least, ss_series *series)
{
    *series = (ss_series){0};
    ss_value list = ss_plain(call, &args[0]);
    bool has_tuples = list.type == SS_ARRAY && list.len && list.items[0].type == SS_TUPLE;
    if (!(has_tuples ? read_tuples(call, &list, least, series) : read_numbers(call, args, least, series)))
        return false;
    /* Every method adds up squares, after differences that may magnify them. */
    return ss_numbers_dot(call->query, series->values, series->values) < 1e290 ||
           ss_call_fail(call, "the numbers in argument 1 are too large");
}

ss_numbers ss_differenced(ss_arena *arena, ss_numbers values, size_t lag)
{
    double *differences = ss_new_numbers(arena, values.count - lag);
    ss_subtract_lagged(arena->query, values, lag, differences);
    return (ss_numbers){differences, values.count - lag};
}

ss_numbers ss_centred_means(ss_arena *arena, ss_numbers values, size_t period)
{
    size_t count = values.count - period + 1;
    double *means = ss_new_numbers(arena, count);
    ss_moving_means(arena->query, values, period, means);
    if (period % 2)
        return (ss_numbers){means, count};
    SS_TICKING (arena->query, i, count - 1)
        means[i] = (means[i] + means[i + 1]) / 2;
    return (ss_numbers){means, count - 1};
}
