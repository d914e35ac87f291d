/* timeseries(): metrics for each of a row of adjacent ranges, of a date field or a numeric one. */
#include "engine/core/datemath.h"
#include "engine/core/number.h"
#include "engine/expr/date_format.h"
#include "engine/expr/groups.h"
#include "engine/plan/ranges.h"
#include "engine/plan/variables.h"
#include "engine/solr/query/literal.h"

enum { MAX_BUCKETS = 1000000, SPLIT_LIMIT = 10 };

typedef struct {
    ss_binding *call;
    ss_grouping grouping;
    const ss_field *field;
    const ss_name *key;
    const ss_zone *zone;
    const ss_node *start, *end, *gap;
    ss_values bounds; /* each bucket's start, then the end of the last */
} series;

static bool read_bound(const series *s, const ss_node *node, ss_value *bound)
{
    ss_str text = ss_node_text(node);
    bool is_date = s->field->type == SS_FIELD_DATE, is_integer = ss_field_is_integer(s->field);
    *bound = is_date ? ss_date(0) : ss_int(0);
    if (is_date      ? ss_parse_date_math(s->call->query, text, s->zone, &bound->integer)
        : is_integer ? ss_parse_int(text, &bound->integer)
                     : ss_parse_number(text, bound)) {
        if (!is_date && !is_integer)
            *bound = ss_double(ss_as_double(bound));
        return true;
    }
    return ss_bind_fail(s->call, node, "%.*s must be %s, found \"%.*s\"", SS_FMT(node->name),
                        is_date      ? "a date such as 2024-01-31T00:00:00Z or NOW-1DAY"
                        : is_integer ? "an integer"
                                     : "a number",
                        SS_BRIEF(text));
}

/* As in Solr, the gap is added to the previous bound, so months from 31 January stay on the 29th. */
static bool add_gap(const series *s, ss_str steps, const ss_value *width, ss_value *bound)
{
    ss_value before = *bound;
    bool added = true;
    if (bound->type == SS_DATE)
        added = ss_apply_date_math(s->call->query, steps, s->zone, &bound->integer);
    else if (bound->type == SS_INT)
        added = !__builtin_add_overflow(bound->integer, width->integer, &bound->integer);
    else if (s->field->type == SS_FIELD_FLOAT)
        bound->number = ss_widen_float((float)bound->number + (float)width->number);
    else
        bound->number += width->number;
    if (added && ss_value_compare(&before, bound) < 0)
        return true;
    return ss_bind_fail(s->call, s->gap, "gap must be a step forward%s, found \"%.*s\"",
                        bound->type == SS_DATE ? " such as +1DAY" : "", SS_BRIEF(ss_node_text(s->gap)));
}

/* The last bucket is a whole gap wide, even if it passes the end. */
static bool find_bounds(series *s)
{
    ss_binding *call = s->call;
    ss_value bound, end, width = ss_int(0);
    ss_str steps = ss_node_text(s->gap);
    if (!ss_str_starts(steps, "+"))
        steps = ss_sprintf(call->arena, "+%.*s", SS_FMT(steps));
    if (!read_bound(s, s->start, &bound) || !read_bound(s, s->end, &end) ||
        (bound.type != SS_DATE && !read_bound(s, s->gap, &width)))
        return false;
    for (;;) {
        ss_push(call->arena, &s->bounds, bound);
        if (ss_value_compare(&bound, &end) >= 0)
            return true;
        if (s->bounds.count > MAX_BUCKETS)
            return ss_refuse(call->query, SS_TOO_LARGE, s->gap->position,
                             "timeseries: a series may have at most %d buckets; widen the gap", MAX_BUCKETS);
        ss_tick(call->query, 4);
        if (!add_gap(s, steps, &width, &bound))
            return false;
    }
}

static bool open_zone(series *s)
{
    const ss_str *name = ss_params_get(&s->grouping.scan.search, "TZ");
    s->zone = name ? ss_zone_open(s->call->query, *name) : NULL;
    return !name || s->zone || ss_bind_fail(s->call, NULL, "unknown time zone \"%.*s\"", SS_BRIEF(*name));
}

/* NOW= moves the present, for the bounds as it does for the shards. */
static bool lay_out_buckets(series *s)
{
    ss_query *query = s->call->query;
    const ss_str *now = ss_params_get(&s->grouping.scan.search, "NOW");
    int64_t present = query->now_ms;
    if (now)
        ss_parse_int(*now, &query->now_ms);
    bool done = open_zone(s) && find_bounds(s);
    query->now_ms = present;
    return done;
}

static bool take_axis(series *s)
{
    ss_binding *call = s->call;
    const ss_node *name = ss_take_named(call, "field", SS_REQUIRED);
    s->start = ss_take_named(call, "start", SS_REQUIRED);
    s->end = ss_take_named(call, "end", SS_REQUIRED);
    s->gap = ss_take_named(call, "gap", SS_REQUIRED);
    if (ss_failed(call->query))
        return false;
    s->key = ss_intern(call->query, name->text);
    s->field = ss_source_field(call->query, s->grouping.scan.source, name->text, name->position);
    if (s->field && s->field->type != SS_FIELD_DATE && !ss_field_is_number(s->field))
        return ss_bind_fail(call, name, "the field \"%.*s\" holds neither dates nor numbers",
                            SS_BRIEF(name->text));
    return s->field;
}

/* One row for each bucket, or pair of a bucket and a value of `split`, that has a document. */
static const ss_plan *plan_groups(const series *s, const ss_names *split)
{
    ss_binding *call = s->call;
    ss_query *query = call->query;
    ss_grouping within = s->grouping;
    ss_buffer filter = {.query = query};
    ss_put_range(&filter, s->field, (ss_bound){s->bounds.items[0], true},
                 (ss_bound){s->bounds.items[s->bounds.count - 1], false});
    within.scan.search = ss_list_copy(within.scan.search);
    ss_params_add(call->arena, &within.scan.search, "fq",
                  ss_uncached_filter(query, ss_buffer_finish(&filter, call->arena)));

    ss_grouped_scan grouped;
    if (!ss_scan_groups(&within, *split, &grouped))
        return NULL;
    const ss_name *value = ss_hidden_name(query, s->key->text),
                  *bucket = ss_hidden_name(query, SS_STR("bucket"));
    ss_push(call->arena, &grouped.scan.columns, (ss_scan_column){.name = value, .field = s->field});
    ss_projection ranged = {0};
    SS_EACH (column, grouped.scan.columns)
        if (column->name != value)
            ss_push(call->arena, &ranged.outputs,
                    (ss_output){column->name, ss_scalar_field(query, column->name)});
    ss_push(call->arena, &ranged.outputs, (ss_output){bucket, ss_scalar_range(query, value, s->bounds)});
    const ss_plan *rows = ss_plan_project(query, ss_plan_group_rows(call, &grouped), &ranged);
    if (s->field->multi_valued)
        rows = ss_plan_unnest(query, rows, (ss_unnesting){.column = bucket, .distinct = true});

    ss_names keys = {0};
    ss_push(call->arena, &keys, bucket);
    SS_EACH (name, *split)
        ss_push(call->arena, &keys, *name);
    grouped.aggregation.keys = keys;
    const ss_plan *groups = ss_having_keys(call, ss_plan_aggregate(query, rows, &grouped.aggregation), keys);
    return ss_with_column(call, groups, s->key, ss_scalar_column(query, bucket));
}

/* Every bucket, as it is without documents. */
static const ss_plan *plan_empty_buckets(const series *s)
{
    ss_binding *call = s->call;
    ss_entries entries = {0};
    ss_values tuples = {0};
    ss_push(call->arena, &entries, (ss_entry){s->key->text, ss_array(s->bounds.items, s->bounds.count - 1)});
    SS_EACH (metric, s->grouping.metrics)
        if (metric->kind <= SS_SUM)
            ss_push(call->arena, &entries, (ss_entry){metric->name->text, ss_int(0)});
    ss_push(call->arena, &tuples, ss_tuple(entries.items, entries.count));
    return ss_plan_unnest(call->query, ss_plan_values(call->query, tuples), (ss_unnesting){.column = s->key});
}

/*
 * Solr gives every bucket, but none if the search has no match, in the series or outside it. The shards are
 * asked about that only if there is no group.
 */
static const ss_plan *with_empty_buckets(const series *s, const ss_plan *groups)
{
    ss_query *query = s->call->query;
    ss_arena *arena = s->call->arena;
    const ss_name *held = ss_hidden_name(query, SS_STR("groups"));
    ss_outputs assignments = {0}, outputs = {0};
    ss_plans streams = {0}, witnesses = {0};
    ss_names keys = {0};
    if (!groups)
        return NULL;
    ss_push(arena, &assignments, (ss_output){held, NULL});
    ss_push(arena, &streams, groups);
    ss_push(arena, &outputs, (ss_output){held, ss_scalar_column(query, held)});
    ss_push(arena, &keys, s->key);
    const ss_plan *replayed = ss_plan_tuple(query, outputs, SS_SPREAD_ALWAYS);

    ss_scan any = s->grouping.scan;
    any.ranked = true;
    any.limit = 1;
    ss_push(arena, &any.columns, (ss_scan_column){.name = s->key, .field = s->field});
    ss_push(arena, &witnesses, replayed);
    /* A let sends no request of its body before that is read. */
    ss_push(arena, &witnesses, ss_plan_let(query, (ss_outputs){0}, (ss_plans){0}, ss_plan_scan(query, &any)));
    const ss_plan *buckets = ss_plan_hash_join(query, plan_empty_buckets(s),
                                               ss_plan_limit(query, ss_plan_concat(query, witnesses), 0, 1),
                                               &(ss_join){.type = SS_JOIN_SEMI});
    ss_plan *filled = ss_plan_hash_join(
        query, buckets, replayed, &(ss_join){.type = SS_JOIN_LEFT, .left_keys = keys, .right_keys = keys});
    ss_push(arena, &filled->order, (ss_sort_key){.name = s->key});
    return ss_plan_let(query, assignments, streams, filled);
}

static const ss_plan *best_of_each_bucket(const series *s, const ss_plan *groups, const ss_name *split,
                                          int64_t limit)
{
    ss_binding *call = s->call;
    ss_order order = {0};
    ss_push(call->arena, &order, (ss_sort_key){.name = s->key});
    ss_push(call->arena, &order,
            (ss_sort_key){.name = s->grouping.metrics.items[0].name, .descending = true});
    ss_push(call->arena, &order, (ss_sort_key){.name = split});
    return ss_first_of_each(call, ss_plan_sort(call->query, groups, order), s->key, limit);
}

static const ss_plan *formatted(const series *s, const ss_plan *rows, const ss_node *format)
{
    if (s->field->type != SS_FIELD_DATE)
        return ss_bind_fail(s->call, format, "format needs a date field");
    return ss_with_column(s->call, rows, s->key, ss_bind_date_format(s->call, s->key, format));
}

static const ss_plan *bind_timeseries(ss_binding *call)
{
    series s = {.call = call};
    ss_names split = {0};
    int64_t limit = SPLIT_LIMIT;
    if (!ss_take_grouping(call, &s.grouping) || !take_axis(&s))
        return NULL;
    const ss_node *format = ss_take_named(call, "format", SS_OPTIONAL);
    if (!ss_take_names(call, "split", SS_OPTIONAL, &split) ||
        !ss_take_int(call, "limit", SS_OPTIONAL, SS_NO_LIMIT, &limit) ||
        !ss_take_search(call, s.grouping.scan.source, &s.grouping.scan.search) || !lay_out_buckets(&s))
        return NULL;
    if (split.count > 1 || ss_names_contain(&split, s.key))
        return ss_bind_fail(call, NULL, "split must be one field, other than \"%.*s\"",
                            SS_BRIEF(s.key->text));
    if (s.bounds.count == 1)
        return ss_plan_values(call->query, (ss_values){0});
    const ss_plan *groups = plan_groups(&s, &split);
    const ss_plan *rows =
        split.count ? best_of_each_bucket(&s, groups, split.items[0], limit) : with_empty_buckets(&s, groups);
    return format ? formatted(&s, rows, format) : rows;
}

static const ss_stream_function functions[] = {
    {{"timeseries",
      "timeseries(collection, q=, fq=, field=, start=, end=, gap=, format=, split=, limit=10, metric...)",
      "Metrics for each step of time. With split, for the best values of another field in each step.",
      "timeseries(reviews, field=\"ts\", start=\"2024-01-01T00:00:00Z\", end=\"2024-03-01T00:00:00Z\", "
      "gap=\"+1MONTH\", format=\"yyyy-MM\", count(*))",
      "[{\"count(*)\": 218, \"ts\": \"2024-01\"}, {\"count(*)\": 191, \"ts\": \"2024-02\"}]"},
     bind_timeseries},
};

const ss_stream_family ss_timeseries_streams = {SS_SOURCES, functions, SS_COUNT(functions)};
