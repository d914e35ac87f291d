/*
 * Of many groups, only those that can be among the first are computed:
 *     facet(sales, buckets="item", rows=10, sum(amount))   =>   each shard's best items, then only those
 *
 * The shards' best buckets give the candidates, and a bound that no other group can pass. Exact when the last
 * wanted row comes before that bound. The operator checks this, and otherwise all groups are computed.
 */
#include "engine/plan/top_groups.h"

#include "engine/plan/rules/tree.h"
#include "engine/solr/profile.h"
#include "engine/solr/query/literal.h"

enum {
    MOST_WANTED = 1000,
    ASKED_PER_WANTED = 4,
    ASKED_BEYOND = 200,
    /* Asking for a greater share of a shard's buckets would save too little. */
    BUCKETS_PER_ASKED = 12,
    MOST_ASKED = 20000,
};

/*
 * Copies the projections and filters below `node` and the first node of another kind, which it gives. *name
 * follows a column down. NULL if the column is computed on the way.
 */
static ss_plan *follow(ss_planner *planner, ss_plan *node, const ss_name **name)
{
    for (;;) {
        ss_plan *input = ss_copy_node(planner->query, node->inputs.items[0]);
        node->inputs.items[0] = input;
        node = input;
        if (node->kind != SS_PLAN_PROJECT && node->kind != SS_PLAN_FILTER)
            return node;
        if (ss_node_is_volatile(planner->query, node))
            return NULL;
        if (node->kind == SS_PLAN_FILTER)
            continue;
        const ss_scalar *value = ss_projected_value(planner, node, *name);
        if (!value || value->kind != SS_COLUMN ||
            (!value->ignores_variable && ss_may_be_variable(planner, value->column)))
            return NULL;
        *name = value->column;
    }
}

/* The field that an aggregate reads under this name, if every document reaches it, and reaches it once. */
static const ss_field *field_below(ss_planner *planner, const ss_plan *aggregate, const ss_name *name,
                                   ss_descent *descent)
{
    const ss_field *field = ss_descend_to_field(planner, aggregate->inputs.items[0], name, descent);
    return ss_field_is_key(field) && descent->is_one_to_one && !descent->passes_join ? field : NULL;
}

static bool is_by_total(ss_planner *planner, const ss_plan *aggregate, const ss_name *name,
                        ss_top_groups *top)
{
    const ss_metric *metric = NULL;
    ss_descent descent;
    SS_EACH (other, aggregate->aggregate.metrics)
        if (other->name == name)
            metric = other;
    if (!metric || metric->distinct || metric->partial || metric->repeats)
        return false;
    if (metric->kind != SS_SUM)
        return metric->kind == SS_COUNT_ROWS;
    top->summed = field_below(planner, aggregate, metric->argument, &descent);
    return ss_facets_can_compute(planner, top->scan->source, top->summed, SS_SUM,
                                 aggregate->aggregate.dialect);
}

static bool choose_sizes(ss_planner *planner, const ss_field *key, ss_top_groups *top)
{
    const ss_source *source = top->scan->source;
    const ss_profile *profile = ss_field_profile(planner->query, source, key);
    if (!profile)
        return false;
    top->first_asked = top->by_key ? top->wanted + 1 : top->wanted * ASKED_PER_WANTED + ASKED_BEYOND;
    top->most_asked = SS_MIN((int64_t)profile->shard_distinct / BUCKETS_PER_ASKED, (int64_t)MOST_ASKED);
    top->most_asked = SS_MIN(top->most_asked, (int64_t)(ss_max_filter_keys(key) / source->shards.count));
    return top->first_asked <= top->most_asked;
}

/* `sort` is a copy, and becomes the sort of the candidates. */
static ss_top_groups *narrow(ss_planner *planner, ss_plan *sort)
{
    ss_query *query = planner->query;
    const ss_sort_key *first = sort->order.items;
    const ss_name *name = first->name;
    ss_plan *aggregate = follow(planner, sort, &name);
    if (!aggregate || aggregate->kind != SS_PLAN_AGGREGATE || aggregate->aggregate.keys.count != 1)
        return NULL;
    ss_descent descent;
    const ss_field *key = field_below(planner, aggregate, aggregate->aggregate.keys.items[0], &descent);
    /* -0.0 and 0.0 are two buckets but one group. */
    if (!key || key->type == SS_FIELD_FLOAT || key->type == SS_FIELD_DOUBLE)
        return NULL;
    ss_scan *scan = &descent.scan->scan;
    ss_top_groups *top = ss_new(&query->arena, ss_top_groups);
    *top = (ss_top_groups){
        .scan = scan, .wanted = sort->limit.count, .by_key = name == aggregate->aggregate.keys.items[0]};
    if (scan->source->estimated_rows <= SS_SMALL_SOURCE ||
        !(top->by_key || (first->descending && first->nulls == SS_NULLS_LEAST &&
                          is_by_total(planner, aggregate, name, top))) ||
        !choose_sizes(planner, key, top))
        return NULL;
    top->filter = ss_new(&query->arena, ss_key_filter);
    top->filter->field = key;
    top->filter->column = aggregate->aggregate.keys.items[0];
    scan->key_filters = ss_list_copy(scan->key_filters);
    ss_push(&query->arena, &scan->key_filters, top->filter);
    aggregate->inputs.items[0] = descent.top;
    return top;
}

const ss_plan *ss_narrow_top_groups(ss_planner *planner, const ss_plan *plan)
{
    ss_query *query = planner->query;
    ss_plan *all = ss_rewrite_inputs(planner, plan, ss_narrow_top_groups);
    if (all->kind != SS_PLAN_SORT || !all->order.count || all->limit.count < 1 ||
        all->limit.count > MOST_WANTED)
        return all;
    ss_plan *sort = ss_copy_node(query, all);
    const ss_top_groups *top = narrow(planner, sort);
    if (!top)
        return all;
    ss_plan *checked = ss_plan_new(query, SS_PLAN_TOP_GROUPS, sort);
    checked->top_groups = top;
    checked->order = sort->order;
    return ss_first_exact(query, ss_plan_limit(query, checked, 0, top->wanted), all);
}
