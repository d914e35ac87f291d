/*
 * An export in any order but the index's own costs a shard two or three times as much, and far more than
 * sorting here does:
 *     export(c, sort="a desc")   =>   sort(export(c, sort="_version_ asc"), by="a desc")
 *
 * Exact because the order of documents that tie is promised to nobody. The sort goes by way of the disk, so
 * that the export still takes little memory. If the disk will not have it, the shards sort after all.
 */
#include "engine/plan/rules/estimate.h"

enum {
    /* About what a value takes on disk while it is sorted. */
    BYTES_PER_VALUE = 32,
    LEAST_MEMORY = 16 * 1024 * 1024,
};

/* Unique keys often rise with the order of loading. */
static bool is_like_index_order(const ss_scan *scan, const ss_scan_key *key)
{
    const ss_field *field = key->by.field;
    return field && !key->descending &&
           (field == scan->source->unique_key || ss_str_is(field->name, "_version_"));
}

bool ss_shards_should_sort(ss_planner *planner, const ss_scan *scan, const ss_scan_key *first_key)
{
    const ss_policy *policy = planner->query->policy;
    double room = (double)SS_MAX(policy->max_spill, policy->max_memory) / 2;
    double row_size = (double)(scan->columns.count + 1) * BYTES_PER_VALUE;
    return is_like_index_order(scan, first_key) || ((double)scan->source->estimated_rows * row_size > room &&
                                                    ss_estimate_matches(planner, scan) * row_size > room);
}

const ss_plan *ss_sort_scan_here(ss_planner *planner, const ss_plan *plan, const ss_plan *finished)
{
    ss_query *query = planner->query;
    const ss_scan *scan = &plan->scan;
    if (!finished || !scan->keys.count || scan->limit != SS_NO_LIMIT || scan->offset ||
        scan->source->estimated_rows <= SS_SMALL_SOURCE || !ss_scan_is_exportable(scan) ||
        query->policy->max_memory < LEAST_MEMORY || !query->policy->max_spill ||
        ss_shards_should_sort(planner, scan, scan->keys.items))
        return finished;
    ss_plan *sort = ss_plan_unsorted_requests(query, plan);
    if (!sort)
        return NULL;
    sort->limit.relieves_shards = true;
    return ss_first_exact(query, sort, finished);
}
