#include "engine/plan/fetch.h"

ss_plan *ss_plan_fetch(ss_query *query, const ss_plan *input, const ss_lookup *fetch)
{
    if (!input)
        return NULL;
    ss_lookup *copy = ss_new(&query->arena, ss_lookup);
    *copy = *fetch;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_FETCH, input);
    plan->lookup = copy;
    ss_join join = {.type = SS_JOIN_LEFT};
    ss_push(&query->arena, &join.left_keys, fetch->key);
    ss_push(&query->arena, &join.right_keys, ss_intern(query, fetch->field->name));
    plan->order = ss_join_order(query, input, ss_plan_scan(query, &fetch->scan), &join);
    return plan;
}

const ss_plan *ss_plan_lookup(ss_query *query, const ss_lookup *fetch, ss_key_filter *filter,
                              const ss_name *found_key)
{
    ss_scan scan = fetch->scan;
    scan.columns = ss_list_copy(scan.columns);
    ss_push(&query->arena, &scan.columns, (ss_scan_column){.name = found_key, .field = fetch->field});
    ss_push(&query->arena, &scan.key_filters, filter);
    const ss_field *version = ss_source_find_field(query, scan.source, SS_STR("_version_"));
    if (version)
        ss_push(&query->arena, &scan.keys, (ss_scan_key){.by.field = version});
    return ss_plan_scan(query, &scan);
}
