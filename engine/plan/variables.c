#include "engine/plan/variables.h"

ss_plan *ss_plan_let(ss_query *query, ss_outputs assignments, ss_plans streams, const ss_plan *body)
{
    if (!body)
        return NULL;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_LET, NULL);
    plan->inputs = ss_list_copy(streams);
    ss_push(&query->arena, &plan->inputs, body);
    plan->assignments = assignments;
    plan->order = ss_list_copy(body->order);
    return plan;
}

ss_plan *ss_plan_tuple(ss_query *query, ss_outputs outputs, ss_spread spread)
{
    ss_plan *plan = ss_plan_new(query, SS_PLAN_TUPLE, NULL);
    plan->tuple.outputs = outputs;
    plan->tuple.spread = spread;
    return plan;
}
