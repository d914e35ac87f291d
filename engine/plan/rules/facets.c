/*
 * An aggregate over a scan becomes facets on each shard, whose buckets are merged here.
 *
 * Exact for keys with docValues, and for counts, sums, means, minima and maxima of fields with one value,
 * provided that 1. a sum of integers stays within 2^53, since facets add doubles; 2. no sum is of 32-bit
 * floats, which facets widen bit by bit and not to their decimal; 3. no minimum or maximum meets a NaN.
 *
 * The fields' profiles suggest what holds. The shards check it in the same request, and if it no longer does,
 * the documents are read after all.
 */
#include "engine/plan/ranges.h"
#include "engine/plan/rules/facet_request.h"
#include "engine/solr/query/literal.h"

#include <math.h>

enum { MAX_LEVELS = 6 };

/* A power of two above the field's values, with room for them to grow. */
static double magnitude_of(const ss_profile *profile)
{
    if (!ss_is_number(&profile->least) || !ss_is_number(&profile->greatest))
        return 1;
    double largest = fmax(fabs(ss_as_double(&profile->least)), fabs(ss_as_double(&profile->greatest)));
    return exp2(ceil(log2(largest + 1)) + 2);
}

bool ss_facets_can_compute(ss_planner *planner, const ss_source *source, const ss_field *field,
                           ss_metric_kind kind, ss_dialect dialect)
{
    bool is_sum = kind == SS_SUM || kind == SS_AVG, is_extreme = kind == SS_MIN || kind == SS_MAX;
    if (!ss_field_is_key(field) ||
        (!is_sum && !is_extreme && kind != SS_COUNT_VALUES && kind != SS_COUNT_MISSING))
        return false;
    if (is_sum ? !ss_field_is_number(field) || field->type == SS_FIELD_FLOAT
               : is_extreme && dialect == SS_DIALECT_ROLLUP && field->type == SS_FIELD_STRING)
        return false;
    const ss_profile *profile = ss_field_profile(planner->query, source, field);
    return profile &&
           (!is_sum || !ss_field_is_integer(field) ||
            magnitude_of(profile) * (double)source->estimated_rows / (double)source->shards.count < 0x1p52);
}

typedef struct {
    ss_planner *planner;
    const ss_plan *project; /* between the aggregate and the scan, or NULL */
    ss_names unnested;
    ss_facets facets;
    ss_aggregation merging;
} translation;

/* A facet counts a document once for each distinct value, as an export delivers those of a string. */
static bool find_scan(translation *t, const ss_plan *plan)
{
    ss_query *query = t->planner->query;
    if (plan->kind == SS_PLAN_PROJECT) {
        t->project = plan;
        plan = plan->inputs.items[0];
    }
    const ss_plan *bottom = plan;
    while (bottom->kind == SS_PLAN_UNNEST)
        bottom = bottom->inputs.items[0];
    const ss_scan *scan = t->facets.scan = &bottom->scan;
    if (bottom->kind != SS_PLAN_SCAN || scan->limit != SS_NO_LIMIT || scan->offset ||
        !ss_scan_can_be_narrowed(scan))
        return false;
    for (; plan != bottom; plan = plan->inputs.items[0]) {
        const ss_scan_column *column = ss_scan_column_named(scan, plan->unnest.column);
        if (!column || !column->field || ss_names_contain(&t->unnested, column->name) ||
            !(plan->unnest.distinct ||
              (column->field->type == SS_FIELD_STRING && ss_scan_is_exportable(scan))))
            return false;
        ss_push(&query->arena, &t->unnested, column->name);
    }
    return true;
}

static const ss_scalar *value_of(const translation *t, const ss_name *name)
{
    return t->project ? ss_projected_value(t->planner, t->project, name)
                      : ss_scalar_column(t->planner->query, name);
}

static const ss_scan_column *column_of(const translation *t, const ss_scalar *value)
{
    const ss_scan_column *column =
        value && value->kind == SS_COLUMN ? ss_scan_column_named(t->facets.scan, value->column) : NULL;
    return column && column->field ? column : NULL;
}

/* Solr would round any other bound to the field's type. */
static bool bounds_fit(ss_query *query, const ss_field *field, const ss_values *bounds)
{
    SS_EACH (bound, *bounds) {
        ss_value converted;
        if (!ss_field_value(&query->arena, field, bound, &converted) || converted.type != bound->type ||
            !ss_value_equal(&converted, bound) || bound->type == SS_STRING)
            return false;
        ss_tick(query, 2);
    }
    return true;
}

static bool add_level(translation *t, const ss_name *key, ss_names *split)
{
    ss_query *query = t->planner->query;
    ss_facet_level level = {0};
    const ss_scalar *value = value_of(t, key);
    if (value && ss_scalar_is_range(value, &level.bounds, &level.keeps_outsiders))
        value = value->args.items[0];
    const ss_scan_column *column = column_of(t, value);
    if (!column || ss_names_contain(split, column->name))
        return false;
    if (!bounds_fit(t->planner->query, column->field, &level.bounds))
        return false;
    bool is_unnested = ss_names_contain(&t->unnested, column->name);
    if (column->field->multi_valued && (!is_unnested || level.bounds.count))
        return false;
    if (is_unnested)
        ss_push(&query->arena, split, column->name);
    level.column = (ss_scan_column){.name = key, .field = column->field};
    level.profile = ss_field_profile(query, t->facets.scan->source, column->field);
    ss_push(&query->arena, &t->facets.levels, level);
    return level.profile;
}

static const ss_name *ask_for(translation *t, const char *function, const ss_field *field,
                              const ss_field *typed_as)
{
    ss_arena *arena = &t->planner->query->arena;
    ss_facets *facets = &t->facets;
    ss_str call = ss_sprintf(arena, "%s(%.*s)", function, SS_FMT(field->name));
    for (size_t i = 0; i < facets->metrics.count; i++)
        if (ss_str_equal(facets->functions.items[i], call))
            return facets->metrics.items[i].name;
    const ss_name *name = ss_hidden_name(arena->query, call);
    ss_push(arena, &facets->metrics,
            (ss_bucket_metric){ss_sprintf(arena, "m%zu", facets->metrics.count), name, typed_as});
    ss_push(arena, &facets->functions, call);
    return name;
}

static const ss_name *count_of_values(translation *t, const ss_field *field, const ss_profile *profile)
{
    if (profile->has_gaps)
        return ask_for(t, "countvals", field, NULL);
    ss_facets_assume_present(t->planner->query, &t->facets, field);
    return t->facets.count;
}

static void assume_magnitude(translation *t, const ss_field *field, double magnitude)
{
    ss_facets_assume_within(t->planner->query, &t->facets, field, (ss_bound){ss_double(-magnitude), true},
                            (ss_bound){ss_double(magnitude), true});
}

static void translate_metric(translation *t, ss_metric *metric, const ss_field *field)
{
    const ss_profile *profile = ss_field_profile(t->planner->query, t->facets.scan->source, field);
    if (metric->kind == SS_MIN || metric->kind == SS_MAX) {
        metric->argument = ask_for(t, metric->kind == SS_MIN ? "min" : "max", field, field);
        if (field->type == SS_FIELD_FLOAT || field->type == SS_FIELD_DOUBLE)
            assume_magnitude(t, field, INFINITY);
        return;
    }
    metric->weight = count_of_values(t, field, profile);
    if (metric->kind == SS_COUNT_VALUES || metric->kind == SS_COUNT_MISSING) {
        metric->argument = metric->kind == SS_COUNT_VALUES ? metric->weight : t->facets.count;
        return;
    }
    metric->argument = ask_for(t, "sum", field, field);
    if (ss_field_is_integer(field)) {
        assume_magnitude(t, field, magnitude_of(profile));
        t->facets.max_matches = SS_MIN(t->facets.max_matches, (int64_t)(0x1p53 / magnitude_of(profile)));
    }
}

static bool add_metric(translation *t, ss_metric metric)
{
    if (metric.partial || metric.repeats || metric.distinct)
        return false;
    if (metric.kind == SS_COUNT_ROWS) {
        metric.argument = t->facets.count;
    } else {
        const ss_scan_column *column = column_of(t, value_of(t, metric.argument));
        if (!column || !ss_facets_can_compute(t->planner, t->facets.scan->source, column->field, metric.kind,
                                              t->merging.dialect))
            return false;
        translate_metric(t, &metric, column->field);
    }
    metric.partial = true;
    ss_push(&t->planner->query->arena, &t->merging.metrics, metric);
    return true;
}

static bool translate(translation *t, const ss_plan *aggregate)
{
    const ss_aggregation *aggregation = &aggregate->aggregate;
    if (aggregation->keys.count > MAX_LEVELS || aggregation->metrics.count > SS_MAX_FACET_METRICS ||
        !find_scan(t, aggregate->inputs.items[0]))
        return false;
    t->facets.count = ss_hidden_name(t->planner->query, SS_STR("count"));
    t->facets.max_matches = INT64_MAX;
    t->merging = *aggregation;
    t->merging.metrics = (ss_metrics){0};
    ss_names split = {0};
    SS_EACH (key, aggregation->keys)
        if (!add_level(t, *key, &split))
            return false;
    SS_EACH (metric, aggregation->metrics)
        if (!add_metric(t, *metric))
            return false;
    return split.count == t->unnested.count && ss_facets_arrange(t->planner, &t->facets);
}

bool ss_facets_pay(ss_planner *planner, const ss_plan *aggregate)
{
    return translate(&(translation){.planner = planner}, aggregate);
}

const ss_plan *ss_aggregate_by_facets(ss_planner *planner, const ss_plan *aggregate, const ss_plan *finished)
{
    ss_query *query = planner->query;
    translation t = {.planner = planner};
    if (!translate(&t, aggregate))
        return NULL;
    ss_plan *merged = ss_plan_aggregate(query, ss_facets_read_all(query, &t.facets), &t.merging);
    merged->position = aggregate->position;
    const ss_plan *by_facets = ss_restore_order(query, merged, aggregate->order);
    if (!t.facets.doubts.count)
        return by_facets;
    return ss_first_exact(query, by_facets, ss_restore_order(query, finished, by_facets->order));
}
