#include "engine/plan/ranges.h"

static bool find_range(ss_call *call, const ss_value *args, ss_value *result)
{
    const ss_value *bounds = args[1].items;
    size_t reached = 0;
    for (size_t beyond = args[1].len; reached < beyond;) {
        size_t middle = (reached + beyond) / 2;
        if (ss_value_compare(&bounds[middle], &args[0]) <= 0)
            reached = middle + 1;
        else
            beyond = middle;
    }
    if (reached && reached < args[1].len)
        *result = bounds[reached - 1];
    else if (*(const bool *)call->function->data)
        *result = args[0];
    return true;
}

#define RANGE_FUNCTION(name, keeps_outsiders)                                                                \
    {                                                                                                        \
        .doc = {name, name "(value, bounds)"}, .max_args = 2, .flags = SS_STRICT | SS_MAPS_ARRAYS,           \
        .data = &(const bool){keeps_outsiders}, .row = find_range                                            \
    }

static const ss_function range = RANGE_FUNCTION("range", false), rounded = RANGE_FUNCTION("rounded", true);

static const ss_scalar *call_of(ss_query *query, const ss_function *function, const ss_name *column,
                                ss_values bounds)
{
    ss_scalars args = {0};
    ss_push(&query->arena, &args, ss_scalar_field(query, column));
    ss_push(&query->arena, &args, ss_scalar_constant(query, ss_array(bounds.items, bounds.count)));
    return ss_scalar_call(query, function, args, (ss_params){0}, SS_NOWHERE);
}

const ss_scalar *ss_scalar_range(ss_query *query, const ss_name *column, ss_values bounds)
{
    return call_of(query, &range, column, bounds);
}

const ss_scalar *ss_scalar_rounded(ss_query *query, const ss_name *column, ss_values bounds)
{
    return call_of(query, &rounded, column, bounds);
}

bool ss_scalar_is_range(const ss_scalar *scalar, ss_values *bounds, bool *keeps_outsiders)
{
    if (scalar->function != &range && scalar->function != &rounded)
        return false;
    const ss_value *list = &scalar->args.items[1]->constant;
    *bounds = (ss_values){(ss_value *)list->items, list->len, 0};
    *keeps_outsiders = scalar->function == &rounded;
    return true;
}
