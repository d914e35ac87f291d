#include "evaluators/distribution/distribution.h"

#include <math.h>

static ss_value name_of(const ss_object *object, ss_arena *arena)
{
    (void)arena;
    return ss_string(ss_str_of(((const ss_distribution *)object)->name));
}

static const ss_object_class distribution_class = {.name = "a distribution", .plain = name_of};

void *ss_result_distribution(ss_call *call, const ss_distribution_kind *kind, size_t size, ss_value *result)
{
    ss_distribution *d = ss_arena_alloc(&call->query->arena, 1, size);
    *d = (ss_distribution){.object = {&distribution_class},
                           .query = call->query,
                           .kind = kind,
                           .name = call->function->doc.name};
    *result = ss_object_value(&d->object);
    return d;
}

const ss_distribution *ss_as_distribution(const ss_value *value)
{
    return (const ss_distribution *)ss_as_object(value, &distribution_class);
}

bool ss_arg_distribution(ss_call *call, const ss_value *args, size_t index, const ss_distribution **d)
{
    *d = ss_as_distribution(&args[index]);
    return *d || ss_call_expected(call, index, "a distribution of one variable", &args[index]);
}

ss_tails ss_distribution_tails(const ss_distribution *d, double x)
{
    ss_tick(d->query, 4);
    if (isnan(x))
        return (ss_tails){NAN, NAN};
    if (isinf(x))
        return (ss_tails){x > 0, x < 0};
    return d->kind->tails(d, d->kind->discrete ? floor(x) : x);
}

double ss_distribution_density(const ss_distribution *d, double x)
{
    ss_tick(d->query, 4);
    if (isnan(x))
        return NAN;
    return isinf(x) || (d->kind->discrete && x != floor(x)) ? 0 : d->kind->density(d, x);
}

/* Integers that are ordered as the doubles are. */
static double double_at(int64_t place)
{
    uint64_t bits = place < 0 ? -(uint64_t)place : (uint64_t)place;
    double magnitude;
    memcpy(&magnitude, &bits, sizeof magnitude);
    return place < 0 ? -magnitude : magnitude;
}

double ss_distribution_quantile(const ss_distribution *d, double share)
{
    int64_t high = 0x7FEFFFFFFFFFFFFF;
    int64_t low = -high;
    while (low < high) {
        int64_t middle = (low >> 1) + (high >> 1) + (low & high & 1);
        if (ss_distribution_tails(d, double_at(middle)).below >= share)
            high = middle;
        else
            low = middle + 1;
    }
    return double_at(low);
}

size_t ss_first_above(ss_numbers totals, double value)
{
    size_t first = 0;
    for (size_t count = totals.count; count;) {
        size_t half = count / 2;
        first += totals.items[first + half] <= value ? count - half : 0;
        count = half;
    }
    return first;
}

bool ss_distribution_from(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_distribution_recipe *recipe = call->function->data;
    double parameters[3] = {0};
    for (size_t i = 0; i < call->arg_count; i++) {
        const ss_parameter_range *range = recipe->ranges[i];
        double *number = &parameters[i];
        if (!ss_arg_number(call, args, i, number))
            return false;
        if (!(*number >= range->least && *number <= range->most) ||
            (range->whole && *number != floor(*number)))
            return ss_call_expected(call, i, range->description, &args[i]);
    }
    /* Objects last as long as the query, so a simulation must not make the same one in every round. */
    ss_distribution *d = call->state;
    if (!d || d->parameters[0] != parameters[0] || d->parameters[1] != parameters[1] ||
        d->parameters[2] != parameters[2]) {
        call->state = d = ss_result_distribution(call, &recipe->kind, sizeof *d, result);
        memcpy(d->parameters, parameters, sizeof parameters);
        const char *fault = recipe->prepare ? recipe->prepare(d) : NULL;
        if (fault)
            return ss_call_fail(call, "%s", fault);
    }
    *result = ss_object_value(&d->object);
    return true;
}
