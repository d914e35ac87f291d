#include "engine/plan/window.h"

const ss_plan *ss_plan_window(ss_query *query, const ss_plan *input, const ss_window *window)
{
    if (window->order.count)
        input = ss_plan_sort(query, input, window->order);
    if (!input)
        return NULL;
    ss_plan *plan = ss_plan_new(query, SS_PLAN_WINDOW, input);
    plan->window = window;
    plan->order = ss_list_copy(input->order);
    return plan;
}
