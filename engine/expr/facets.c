/* facet(), facet2D() and stats(). Their counts and their top lists are exact over all shards. */
#include "engine/core/number.h"
#include "engine/expr/groups.h"

enum { DEFAULT_ROWS = 10 };

/* Solr's ways to trade exactness for speed. The answer here is always exact, so they are only checked. */
static bool take_tuning(ss_binding *call)
{
    ss_str method = SS_STR("smart");
    int64_t overfetch;
    bool refine;
    if (!ss_take_int(call, "overfetch", SS_OPTIONAL, -1, &overfetch) ||
        !ss_take_flag(call, "refine", &refine) || !ss_take_text(call, "method", SS_OPTIONAL, &method))
        return false;
    return ss_str_among(method, "dv uif dvhash enum stream smart") ||
           ss_bind_fail(call, NULL, "method must be dv, uif, dvhash, enum, stream or smart, found \"%.*s\"",
                        SS_BRIEF(method));
}

static bool take_range(ss_binding *call, int64_t *offset, int64_t *rows)
{
    const ss_node *limit = ss_take_named(call, "bucketSizeLimit", SS_OPTIONAL);
    if (limit && (ss_take_named(call, "rows", SS_OPTIONAL) || ss_take_named(call, "offset", SS_OPTIONAL) ||
                  ss_take_named(call, "overfetch", SS_OPTIONAL)))
        return ss_bind_fail(call, limit, "bucketSizeLimit cannot be combined with rows, offset or overfetch");
    const char *name = limit ? "bucketSizeLimit" : "rows";
    if (!ss_take_int(call, name, SS_OPTIONAL, SS_NO_LIMIT, rows) ||
        !ss_take_int(call, "offset", SS_OPTIONAL, 0, offset))
        return false;
    return *rows || ss_bind_fail(call, limit, "%s must be positive, or -1 for all buckets", name);
}

/* A metric that only the order needs is computed under a hidden name. */
static bool resolve_metric(ss_grouping *grouping, const ss_names *buckets, ss_sort_key *key)
{
    ss_binding *call = grouping->call;
    SS_EACH (metric, grouping->metrics)
        if (metric->name == key->name)
            return true;
    if (!ss_str_has(key->name->text, '(')) {
        ss_nearest nearest = {.wrong = key->name->text};
        SS_EACH (bucket, *buckets)
            ss_nearest_offer(&nearest, (*bucket)->text);
        return ss_bind_fail(call, NULL,
                            "bucketSorts names \"%.*s\", which is neither a bucket nor a metric%s",
                            SS_BRIEF(key->name->text), ss_nearest_hint(call->query, &nearest));
    }
    const ss_node *node = ss_parse_quoted_call(call->query, key->name->text, SS_NOWHERE);
    ss_metric metric;
    if (!node || !ss_bind_metric(call->query, node, &metric))
        return false;
    key->name = metric.name = ss_hidden_name(call->query, key->name->text);
    ss_push(call->arena, &grouping->metrics, metric);
    return true;
}

/*
 * Ties are broken by the buckets that the order leaves out. They ascend, unless the order is one bucket: Solr
 * then sorts every level that way. "index" is the bucket of its level.
 */
static bool take_bucket_order(ss_grouping *grouping, const ss_names *buckets, ss_order *order)
{
    ss_binding *call = grouping->call;
    if (!ss_take_order(call, "bucketSorts", SS_OPTIONAL, order))
        return false;
    if (!order->count)
        ss_push(call->arena, order,
                (ss_sort_key){.name = grouping->metrics.items[0].name, .descending = true});
    ss_names named = {0};
    for (size_t i = 0; i < order->count; i++) {
        ss_sort_key *key = &order->items[i];
        ss_tick(call->query, buckets->count + grouping->metrics.count);
        if (!ss_names_contain(buckets, key->name) && ss_str_is(key->name->text, "index") &&
            i < buckets->count)
            key->name = buckets->items[i];
        if (ss_names_contain(buckets, key->name))
            ss_push(call->arena, &named, key->name);
        else if (!resolve_metric(grouping, buckets, key))
            return false;
    }
    bool descending = order->count == 1 && named.count == 1 && order->items[0].descending;
    SS_EACH (bucket, *buckets)
        if (!ss_names_contain(&named, *bucket))
            ss_push(call->arena, order, (ss_sort_key){.name = *bucket, .descending = descending});
    return true;
}

static const ss_plan *bind_facet(ss_binding *call)
{
    ss_grouping grouping;
    ss_names buckets = {0};
    ss_order order = {0};
    int64_t offset = 0, rows = DEFAULT_ROWS;
    if (!ss_take_grouping(call, &grouping) || !ss_take_names(call, "buckets", SS_REQUIRED, &buckets) ||
        !take_bucket_order(&grouping, &buckets, &order) || !take_range(call, &offset, &rows) ||
        !take_tuning(call) || !ss_take_search(call, grouping.scan.source, &grouping.scan.search))
        return NULL;
    const ss_plan *sorted = ss_plan_sort(call->query, ss_plan_groups(&grouping, buckets), order);
    return offset || rows != SS_NO_LIMIT ? ss_plan_limit(call->query, sorted, offset, rows) : sorted;
}

static bool unless_no_match(ss_call *call, const ss_value *args, ss_value *result)
{
    (void)call;
    *result = args[1].integer ? args[0] : SS_NULL_VALUE;
    return true;
}

/* Of no match, Solr gives count(*) alone. The other metrics but countDist are null then anyway. */
static const ss_plan *bind_stats(ss_binding *call)
{
    static const ss_function guard = {
        .doc = {"ifAny", "ifAny(value, count)"}, .max_args = 2, .row = unless_no_match};
    ss_grouping grouping;
    if (!ss_take_grouping(call, &grouping) ||
        !ss_take_search(call, grouping.scan.source, &grouping.scan.search))
        return NULL;
    ss_projection distinct_counts = {0};
    const ss_name *matches = ss_hidden_name(call->query, SS_STR("matches"));
    SS_EACH (metric, grouping.metrics) {
        const ss_scalar *args[] = {ss_scalar_field(call->query, metric->name),
                                   ss_scalar_field(call->query, matches)};
        if (metric->distinct)
            ss_push(call->arena, &distinct_counts.outputs,
                    (ss_output){metric->name, ss_call_function(call, &guard, SS_COUNT(args), args)});
    }
    if (!distinct_counts.outputs.count)
        return ss_plan_groups(&grouping, (ss_names){0});
    ss_push(call->arena, &grouping.metrics, (ss_metric){.kind = SS_COUNT_ROWS, .name = matches});
    ss_push(call->arena, &distinct_counts.keep, SS_STR("*"));
    return ss_plan_project(call->query, ss_plan_groups(&grouping, (ss_names){0}), &distinct_counts);
}

static bool take_dimensions(ss_binding *call, int64_t *sizes)
{
    const ss_node *node = ss_take_named(call, "dimensions", SS_OPTIONAL);
    ss_strs items = {0};
    if (!node || !ss_split_list(call, node, &items))
        return !ss_failed(call->query);
    for (size_t i = 0; i < 2; i++)
        if (items.count != 2 || !ss_parse_int(items.items[i], &sizes[i]) || sizes[i] < SS_NO_LIMIT)
            return ss_bind_fail(call, node, "dimensions must be two counts such as \"10,5\", found \"%.*s\"",
                                SS_BRIEF(ss_node_text(node)));
    return true;
}

/* The best groups of the first `levels` axes, by the first metric. */
static const ss_plan *ranked_groups(const ss_grouping *grouping, ss_names axes, size_t levels)
{
    ss_binding *call = grouping->call;
    ss_order order = {0};
    ss_push(call->arena, &order, (ss_sort_key){.name = grouping->metrics.items[0].name, .descending = true});
    ss_push(call->arena, &order, (ss_sort_key){.name = axes.items[levels - 1]});
    return ss_plan_sort(call->query, ss_plan_groups(grouping, (ss_names){axes.items, levels, 0}), order);
}

/* The best values of x, each joined to its best pairs. */
static const ss_plan *bind_facet_2d(ss_binding *call)
{
    ss_query *query = call->query;
    ss_grouping pairs;
    ss_names axes = {0};
    int64_t sizes[] = {DEFAULT_ROWS, DEFAULT_ROWS};
    if (!ss_take_grouping(call, &pairs) || !ss_take_names(call, "x", SS_REQUIRED, &axes) ||
        !ss_take_names(call, "y", SS_REQUIRED, &axes) || !take_dimensions(call, sizes) ||
        !ss_take_search(call, pairs.scan.source, &pairs.scan.search))
        return NULL;
    if (axes.count != 2)
        return ss_bind_fail(call, NULL, "x and y must each be one field");
    ss_grouping rows = pairs;
    rows.metrics = (ss_metrics){0};
    ss_push(call->arena, &rows.metrics, pairs.metrics.items[0]);
    rows.metrics.items[0].name = ss_hidden_name(query, pairs.metrics.items[0].name->text);
    ss_names x = {axes.items, 1, 0};
    const ss_plan *best = ss_plan_limit(query, ranked_groups(&rows, axes, 1), 0, sizes[0]);
    const ss_plan *joined = ss_plan_hash_join(query, best, ranked_groups(&pairs, axes, 2),
                                              &(ss_join){.left_keys = x, .right_keys = x});
    return ss_first_of_each(call, joined, axes.items[0], sizes[1]);
}

static const ss_stream_function functions[] = {
    {{"facet",
      "facet(collection, q=, fq=, buckets=, bucketSorts=, rows=10, offset=, bucketSizeLimit=, metric...)",
      "Metrics for each combination of some fields' values, best first. rows=-1 gives all.",
      "facet(books, buckets=\"genre\", bucketSorts=\"count(*) desc\", rows=2, count(*))",
      "[{\"genre\": \"fiction\", \"count(*)\": 85}, {\"genre\": \"history\", \"count(*)\": 70}]"},
     bind_facet},
    {{"facet2D", "facet2D(collection, q=, fq=, x=, y=, dimensions=\"10,10\", metric)",
      "The best values of x by a metric, and for each of them the best values of y.",
      "facet2D(books, x=\"genre\", y=\"in_stock\", dimensions=\"2,1\", count(*))",
      "[{\"genre\": \"fiction\", \"in_stock\": true, \"count(*)\": 63}, {\"genre\": \"history\", "
      "\"in_stock\": true, \"count(*)\": 50}]"},
     bind_facet_2d},
    {{"stats", "stats(collection, q=, fq=, metric...)", "Metrics of all the matches.",
      "stats(books, q=\"genre:poetry\", count(*), max(pages))",
      "[{\"count(*)\": 52, \"max(pages)\": 898.0}]"},
     bind_stats},
};

const ss_stream_family ss_facet_streams = {SS_SOURCES, functions, SS_COUNT(functions)};
