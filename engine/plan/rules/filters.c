/*
 * Filters move to the shards:
 *     having(export(c, fl="a,b"), and(gt(a, 5), f(b)))   =>   having(export(c, fq="a:{5 TO *]", fl="a,b"),
 * f(b))
 *
 * Exact for a condition on one scan's fields that is not true where one is missing. The condition is dropped
 * here only if the query is exact, and no outer join can have put nulls in place of the rows that it removed.
 */
#include "engine/plan/rules/conditions.h"
#include "engine/solr/query/search.h"

/* Each is a query on every shard. */
enum { MAX_PUSHED = 32 };

typedef struct {
    ss_planner *planner;
    const ss_plan *input;
    size_t pushed;
} pushdown;

/* True if the shards now do all of it. */
static bool push(pushdown *p, const ss_scalar *condition)
{
    ss_query *query = p->planner->query;
    ss_descent descent;
    if (p->pushed == MAX_PUSHED || !ss_descend(p->planner, p->input, condition, &descent))
        return false;
    ss_buffer clause = {.query = query};
    ss_query_fit fit = ss_put_condition(&clause, &descent.scan->scan, descent.value);
    ss_str filter = ss_buffer_finish(&clause, &query->arena);
    if (fit == SS_QUERY_NONE)
        return false;
    ss_params_add(&query->arena, &descent.scan->scan.search, "fq", ss_uncached_filter(query, filter));
    p->input = descent.top;
    p->pushed++;
    return fit == SS_QUERY_EXACT && !descent.passes_join;
}

/* What is left to check here; NULL for nothing. */
static const ss_scalar *push_conjuncts(pushdown *p, const ss_scalar *condition)
{
    ss_query *query = p->planner->query;
    if (condition->kind != SS_CALL || condition->function->meaning != SS_MEANS_AND)
        return push(p, condition) ? NULL : condition;
    ss_check_stack(query);
    ss_scalar *rest = ss_new(&query->arena, ss_scalar);
    *rest = *condition;
    rest->args = (ss_scalars){0};
    SS_EACH (arg, condition->args) {
        const ss_scalar *left = push_conjuncts(p, *arg);
        if (left)
            ss_push(&query->arena, &rest->args, left);
    }
    return rest->args.count > 1 ? rest : rest->args.count ? rest->args.items[0] : NULL;
}

const ss_plan *ss_push_filters(ss_planner *planner, const ss_plan *plan)
{
    ss_plan *copy = ss_rewrite_inputs(planner, plan, ss_push_filters);
    if (copy->kind != SS_PLAN_FILTER || ss_node_is_volatile(planner->query, copy))
        return copy;
    pushdown p = {planner, copy->inputs.items[0], 0};
    copy->filter = push_conjuncts(&p, copy->filter);
    copy->inputs.items[0] = p.input;
    return copy->filter ? copy : p.input;
}
