#include "engine/plan/ranges.h"

static bool find_range(ss_call *call, const ss_value *args, ss_value *result)
{
    (void)call;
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
    return true;
}

static const ss_function range = {.doc = {"range", "range(value, bounds)"},
                                  .max_args = 2,
                                  .flags = SS_STRICT | SS_MAPS_ARRAYS,
                                  .row = find_range};

const ss_scalar *ss_scalar_range(ss_query *query, const ss_name *column, ss_values bounds)
{
    ss_scalars args = {0};
    ss_push(&query->arena, &args, ss_scalar_column(query, column));
    ss_push(&query->arena, &args, ss_scalar_constant(query, ss_array(bounds.items, bounds.count)));
    return ss_scalar_call(query, &range, args, (ss_params){0}, SS_NOWHERE);
}
