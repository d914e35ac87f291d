/*
 * An aggregate that facets cannot compute is split, so that they compute most of it. Documents that agree in
 * every field which the steps between look at are summed up first, and pass those steps as one row:
 *
 *     SELECT p.category, SUM(s.amount) FROM sales s JOIN products p USING (item) GROUP BY 1
 *  => SELECT p.category, SUM(s.total)
 *     FROM (SELECT item, SUM(amount) AS total FROM sales GROUP BY item) s JOIN products p USING (item) GROUP
 * BY 1
 *
 * A metric's field travels as such a summary if it is only renamed on the way, or multiplied under a sum. Any
 * other becomes one more key of the first aggregate, and the metric counts each row as often as it stands
 * for. Exact when each step treats every row on its own, and no outer join makes up rows for this side.
 */
#include "engine/plan/rules/estimate.h"
#include "engine/plan/rules/time_buckets.h"
#include "engine/solr/profile.h"

typedef struct {
    ss_plan *node;
    size_t input;
} step;

typedef struct {
    ss_planner *planner;
    ss_plan *top;
    SS_LIST(step) path; /* copies, from the aggregate down to what lies above the scan */
    const ss_scan *scan;
    ss_aggregation first;
} split;

static const ss_plan *scan_under_unnests(const ss_plan *plan)
{
    while (plan->kind == SS_PLAN_UNNEST)
        plan = plan->inputs.items[0];
    return plan->kind == SS_PLAN_SCAN ? plan : NULL;
}

static bool find_path(split *s)
{
    ss_query *query = s->planner->query;
    for (step at = {s->top, 0};;) {
        ss_push(&query->arena, &s->path, at);
        const ss_plan **link = &at.node->inputs.items[at.input];
        if (scan_under_unnests(*link)) {
            s->scan = &scan_under_unnests(*link)->scan;
            return true;
        }
        ss_plan *node = ss_copy_node(query, *link);
        bool is_join = node->kind == SS_PLAN_HASH_JOIN && node->join.type != SS_JOIN_FULL;
        if ((!is_join && node->kind != SS_PLAN_PROJECT && node->kind != SS_PLAN_FILTER) ||
            ss_node_is_volatile(query, node))
            return false;
        bool right_is_larger =
            is_join && node->join.type == SS_JOIN_INNER &&
            ss_largest_source(query, node->inputs.items[1]) > ss_largest_source(query, node->inputs.items[0]);
        *link = node;
        at = (step){node, right_is_larger};
    }
}

static void add_output(ss_query *query, ss_plan *project, const ss_name *name, const ss_scalar *value)
{
    project->project.outputs = ss_list_copy(project->project.outputs);
    ss_push(&query->arena, &project->project.outputs, (ss_output){name, value});
}

/* Has the first aggregate compute a summary, and the projections on the way hand it up. */
static const ss_name *add_summary(split *s, ss_metric_kind kind, const ss_name *column)
{
    ss_query *query = s->planner->query;
    SS_EACH (known, s->first.metrics)
        if (known->kind == kind && known->argument == column && kind != SS_SUM)
            return known->name;
    const ss_name *name = ss_hidden_name(query, column ? column->text : SS_STR("documents"));
    ss_push(&query->arena, &s->first.metrics, (ss_metric){.kind = kind, .name = name, .argument = column});
    SS_EACH (at, s->path)
        if (at->node->kind == SS_PLAN_PROJECT)
            add_output(query, at->node, name, ss_scalar_column(query, name));
    return name;
}

/* Where a metric's argument comes from. */
typedef struct {
    const ss_scan_column *column;
    ss_plan *multiplier; /* the projection that multiplies it, if one does */
    const ss_scalar *product;
    size_t factor;
} origin;

static double distinct_values(const split *s, const origin *found)
{
    const ss_profile *profile = ss_field_profile(s->planner->query, s->scan->source, found->column->field);
    return profile ? profile->distinct : 0;
}

static bool trace(const split *s, size_t depth, const ss_name *name, bool may_multiply, origin *found);

/* The other factors will be keys, so the one with the most values is the one to sum. */
static bool trace_product(const split *s, size_t depth, const ss_scalar *product, origin *found)
{
    for (size_t i = 0; i < product->args.count; i++) {
        origin factor = {.multiplier = s->path.items[depth].node, .product = product, .factor = i};
        const ss_scalar *arg = product->args.items[i];
        if (arg->kind == SS_COLUMN && trace(s, depth + 1, arg->column, false, &factor) &&
            (!found->column || distinct_values(s, &factor) > distinct_values(s, found)))
            *found = factor;
    }
    return found->column;
}

static bool trace(const split *s, size_t depth, const ss_name *name, bool may_multiply, origin *found)
{
    for (; depth < s->path.count; depth++) {
        step at = s->path.items[depth];
        if (at.node->kind == SS_PLAN_HASH_JOIN && !ss_join_gives_only_left(&at.node->join) &&
            ss_plan_may_have(s->planner->query, at.node->inputs.items[1 - at.input], name))
            return false;
        if (at.node->kind != SS_PLAN_PROJECT)
            continue;
        const ss_scalar *value = ss_projected_value(s->planner, at.node, name);
        if (value && value->kind == SS_CALL && may_multiply && value->function->meaning == SS_MEANS_MULTIPLY)
            return trace_product(s, depth, value, found);
        if (!value || value->kind != SS_COLUMN)
            return false;
        name = value->column;
    }
    found->column = ss_scan_column_named(s->scan, name);
    return found->column && ss_field_is_key(found->column->field) && !ss_may_be_variable(s->planner, name);
}

/* a×b + a×c = a×(b + c): the product is computed again, of the sum. */
static void multiply_summary(ss_query *query, const origin *found, const ss_name *summary)
{
    ss_scalar *product = ss_new(&query->arena, ss_scalar);
    *product = *found->product;
    product->args = (ss_scalars){0};
    for (size_t i = 0; i < found->product->args.count; i++)
        ss_push(&query->arena, &product->args,
                i == found->factor ? ss_scalar_column(query, summary) : found->product->args.items[i]);
    ss_outputs *outputs = &found->multiplier->project.outputs;
    outputs->items[outputs->count - 1].value = product;
}

static void rewrite_metric(split *s, ss_metric *metric)
{
    const ss_name *documents = add_summary(s, SS_COUNT_ROWS, NULL);
    bool is_sum = metric->kind == SS_SUM || metric->kind == SS_AVG;
    origin found = {0};
    if (metric->kind == SS_COUNT_ROWS) {
        metric->argument = documents;
    } else if (metric->distinct || !trace(s, 1, metric->argument, is_sum, &found) ||
               !ss_facets_can_compute(s->planner, s->scan->source, found.column->field, metric->kind,
                                      s->top->aggregate.dialect)) {
        metric->repeats = metric->distinct ? NULL : documents;
        return;
    } else if (is_sum || metric->kind == SS_COUNT_MISSING) {
        metric->weight = add_summary(s, SS_COUNT_VALUES, found.column->name);
        metric->argument = is_sum ? add_summary(s, SS_SUM, found.column->name) : documents;
        if (found.multiplier)
            multiply_summary(s->planner->query, &found, metric->argument);
    } else {
        metric->argument = add_summary(s, metric->kind, found.column->name);
    }
    metric->partial = true;
}

/* What is still read of the scan, once the metrics read summaries, are the keys. */
static ss_names remaining_columns(split *s, const ss_plan **lowest_step)
{
    const ss_plan *node = ss_drop_unused_columns(s->planner, s->top);
    SS_EACH (at, s->path) {
        *lowest_step = node;
        node = node->inputs.items[at->input];
    }
    ss_names keys = {0};
    SS_EACH (column, scan_under_unnests(node)->scan.columns)
        ss_push(&s->planner->query->arena, &keys, column->name);
    return keys;
}

static const ss_plan *split_aggregate(ss_planner *planner, const ss_plan *aggregate)
{
    ss_query *query = planner->query;
    split s = {.planner = planner, .top = ss_copy_node(query, aggregate), .first = {.needs_rows = true}};
    if (!find_path(&s) || s.scan->patterns.count || s.scan->keys.count || s.scan->limit != SS_NO_LIMIT)
        return NULL;
    s.top->aggregate.metrics = (ss_metrics){0};
    SS_EACH (given, aggregate->aggregate.metrics) {
        ss_metric metric = *given;
        if (metric.partial || metric.repeats || s.first.metrics.count > SS_MAX_FACET_METRICS)
            return NULL;
        rewrite_metric(&s, &metric);
        ss_push(&query->arena, &s.top->aggregate.metrics, metric);
    }
    const ss_plan *lowest_step = NULL;
    s.first.keys = remaining_columns(&s, &lowest_step);
    step last = s.path.items[s.path.count - 1];
    const ss_plan **link = &last.node->inputs.items[last.input];
    ss_plan *first =
        ss_plan_aggregate(query, ss_coarsen_dates(planner, *link, s.scan, lowest_step, &s.first), &s.first);
    first->position = aggregate->position;
    if (!ss_facets_pay(planner, first))
        return NULL;
    *link = first;
    return ss_drop_unused_columns(planner, s.top);
}

const ss_plan *ss_aggregate_early(ss_planner *planner, const ss_plan *plan)
{
    ss_plan *copy = ss_rewrite_inputs(planner, plan, ss_aggregate_early);
    if (copy->kind != SS_PLAN_AGGREGATE || ss_facets_pay(planner, copy))
        return copy;
    const ss_plan *in_two_steps = split_aggregate(planner, copy);
    return in_two_steps ? in_two_steps : copy;
}
