/*
 * A shard finds its top list twice as fast by the fields alone as by the functions that put missing values
 * in their place:
 *     sort=exists(a) desc, if(a,a,0) desc, id asc   =>   sort=a desc, id asc
 *
 * Missing values then come too early, among the zeros. So a list is exact if it holds neither; otherwise the
 * shards are asked again.
 */
#include "engine/plan/rules/tree.h"

const ss_plan *ss_sort_page_plainly(ss_planner *planner, const ss_plan *plan, const ss_plan *finished)
{
    const ss_scan *scan = &plan->scan;
    if (scan->ranked || scan->limit == SS_NO_LIMIT || scan->limit > SS_PAGE_ROWS - scan->offset ||
        scan->source->estimated_rows <= SS_SMALL_SOURCE || ss_page_would_differ(scan))
        return finished;
    bool gains = false;
    SS_EACH (key, scan->keys) {
        if (!ss_field_is_key(key->by.field))
            return finished;
        gains |= ss_key_has_gaps_last(scan, key);
    }
    return gains ? ss_first_exact(planner->query, ss_plan_hopeful_requests(planner->query, plan), finished)
                 : finished;
}
