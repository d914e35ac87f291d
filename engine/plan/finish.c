#include "engine/plan/requests.h"

/* A node that has several parents is finished for each, so a small text could stand for a huge plan. */
enum { MAX_STEPS = 100000 };

typedef struct {
    ss_query *query;
    size_t steps;
} finisher;

static const ss_plan *lower(finisher *f, const ss_plan *plan)
{
    ss_query *query = f->query;
    ss_check_stack(query);
    ss_tick(query, 16);
    f->steps += plan->kind == SS_PLAN_SCAN ? plan->scan.source->shards.count : 1;
    if (f->steps > MAX_STEPS)
        return ss_refuse(query, SS_TOO_LARGE, SS_NOWHERE, "a query may have at most %d steps", MAX_STEPS);
    if (plan->kind == SS_PLAN_SCAN)
        return ss_plan_requests(query, plan);
    ss_plan *copy = ss_plan_copy(query, plan);
    copy->inputs = (ss_plans){0};
    SS_EACH (input, plan->inputs) {
        const ss_plan *lowered = lower(f, *input);
        if (!lowered)
            return NULL;
        ss_push(&query->arena, &copy->inputs, lowered);
    }
    return copy;
}

const ss_plan *ss_plan_finish(ss_query *query, const ss_plan *plan)
{
    return plan ? lower(&(finisher){.query = query}, plan) : NULL;
}
