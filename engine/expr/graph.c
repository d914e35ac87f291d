/* The functions that walk graphs. */
#include "engine/plan/graph.h"
#include "engine/core/number.h"
#include "engine/expr/bind.h"

enum { MAX_WINDOW = 1000000 };

static bool find_field(ss_binding *call, const ss_source *source, ss_str name, const ss_node *at,
                       const ss_field **field)
{
    *field = ss_source_field(call->query, source, ss_str_trim(name), at->position);
    return *field && ((*field)->doc_values || (*field)->stored ||
                      ss_bind_fail(call, at, "field \"%.*s\" has no docValues and is not stored",
                                   SS_BRIEF((*field)->name)));
}

static bool find_origin_field(ss_binding *call, ss_str name, const ss_node *at, ss_edges *edges)
{
    if (!find_field(call, edges->source, name, at, &edges->from))
        return false;
    if (edges->from->type != SS_FIELD_TEXT && (edges->from->indexed || edges->from->doc_values))
        return true;
    return ss_bind_fail(call, at, "edges cannot start at \"%.*s\": it must be searchable by its whole value",
                        SS_BRIEF(edges->from->name));
}

/* The last arrow divides, since a root may hold one. */
static bool split_walk(ss_binding *call, const ss_node *walk, ss_str *from, ss_str *to)
{
    ss_str text = ss_node_text(walk);
    size_t end = text.len;
    for (; end >= 2 && !ss_str_starts(ss_str_slice(text, end - 2, end), "->"); end--)
        ss_tick(call->query, 1);
    *from = ss_str_trim(ss_str_slice(text, 0, end < 2 ? 0 : end - 2));
    *to = ss_str_trim(ss_str_slice(text, end, text.len));
    return (from->len && to->len) ||
           ss_bind_fail(call, walk, "walk must read \"from->field\", found \"%.*s\"", SS_BRIEF(text));
}

static const ss_plan *plan_roots(ss_binding *call, ss_str roots)
{
    ss_values tuples = {0};
    for (ss_str root; ss_str_split(&roots, ',', &root);) {
        ss_tick(call->query, 4);
        ss_entry *entry = ss_new(call->arena, ss_entry);
        *entry = (ss_entry){SS_STR("node"), ss_string(ss_str_trim(root))};
        if (entry->value.len)
            ss_push(call->arena, &tuples, ss_tuple(entry, 1));
    }
    return ss_plan_values(call->query, tuples);
}

static bool take_scatter(ss_binding *call, ss_walk *walk)
{
    const ss_node *scatter = ss_take_named(call, "scatter", SS_OPTIONAL);
    ss_strs parts = {0};
    walk->leaves = !scatter;
    if (!scatter || !ss_split_list(call, scatter, &parts))
        return !ss_failed(call->query);
    SS_EACH (part, parts) {
        if (ss_str_is_nocase(*part, "branches"))
            walk->branches = true;
        else if (ss_str_is_nocase(*part, "leaves"))
            walk->leaves = true;
        else
            return ss_bind_fail(call, scatter, "scatter takes branches and leaves, found \"%.*s\"",
                                SS_BRIEF(*part));
    }
    return true;
}

static bool take_tracking(ss_binding *call, ss_walk *walk)
{
    bool tracks = false;
    SS_EACH (arg, call->node->args)
        if (ss_str_is((*arg)->name, "trackTraversal"))
            walk->tracking = SS_DO_NOT_TRACK;
    if (!ss_take_flag(call, "trackTraversal", &tracks))
        return false;
    if (tracks)
        walk->tracking = SS_TRACK;
    return true;
}

/* "-3", "2DAYS", "5WEEKDAYS" */
static bool take_window(ss_binding *call, ss_time_window *window)
{
    const ss_node *node = ss_take_named(call, "window", SS_OPTIONAL);
    if (!ss_take_int(call, "lag", SS_OPTIONAL, 0, &window->lag) || ss_failed(call->query))
        return false;
    if (!node)
        return !window->lag || ss_bind_fail(call, NULL, "lag needs a window");
    ss_str text = ss_node_text(node);
    size_t digits = text.len;
    while (digits && !ss_is_digit(text.data[digits - 1]))
        digits--;
    ss_str unit = ss_str_slice(text, digits, text.len);
    window->unit = !unit.len                                ? SS_TEN_SECONDS
                   : ss_str_among(unit, "DAY DAYS")         ? SS_DAYS
                   : ss_str_among(unit, "WEEKDAY WEEKDAYS") ? SS_WEEKDAYS
                                                            : SS_NO_WINDOW;
    if (window->unit == SS_NO_WINDOW || !ss_parse_int(ss_str_slice(text, 0, digits), &window->size))
        return ss_bind_fail(call, node,
                            "window must be like -3 (in tens of seconds), 2DAYS or 5WEEKDAYS, found \"%.*s\"",
                            SS_BRIEF(text));
    return (window->size >= -MAX_WINDOW && window->size <= MAX_WINDOW && window->lag <= MAX_WINDOW) ||
           ss_bind_fail(call, node, "window and lag may be at most %d", MAX_WINDOW);
}

static bool take_metrics(ss_binding *call, ss_walk *walk)
{
    if (!ss_take_metrics(call, &walk->metrics))
        return false;
    SS_EACH (metric, walk->metrics) {
        const ss_name *read[] = {metric->argument, metric->weight};
        for (size_t i = 0; i < SS_COUNT(read); i++) {
            ss_scan_column column = {.name = read[i]};
            if (!read[i])
                continue;
            if (!find_field(call, walk->edges.source, read[i]->text, call->node, &column.field))
                return false;
            ss_push(call->arena, &walk->measured, column);
        }
    }
    return true;
}

/* Solr reads the fields of fl, but gives none of them. */
static bool take_edge_search(ss_binding *call, ss_edges *edges)
{
    ss_scan unused = {.source = edges->source};
    return ss_take_fl(call, SS_OPTIONAL, &unused) && ss_take_search(call, edges->source, &edges->search);
}

static const ss_plan *bind_nodes(ss_binding *call)
{
    ss_walk *walk = ss_new(call->arena, ss_walk);
    ss_edges *edges = &walk->edges;
    *edges = (ss_edges){.source = ss_take_source(call), .max_doc_freq = SS_ANY_DOC_FREQ};
    const ss_node *path = edges->source ? ss_take_named(call, "walk", SS_REQUIRED) : NULL;
    const ss_node *gather = path ? ss_take_named(call, "gather", SS_REQUIRED) : NULL;
    ss_str from, to;
    if (!gather || !split_walk(call, path, &from, &to) || !find_origin_field(call, to, path, edges) ||
        !find_field(call, edges->source, ss_node_text(gather), gather, &edges->to) ||
        !take_scatter(call, walk) || !take_tracking(call, walk) || !take_window(call, &walk->window) ||
        !take_metrics(call, walk) ||
        !ss_take_int(call, "maxDocFreq", SS_OPTIONAL, SS_ANY_DOC_FREQ, &edges->max_doc_freq) ||
        !take_edge_search(call, edges))
        return NULL;

    const ss_node *stream = ss_take_stream_node(call);
    const ss_plan *input =
        stream ? ss_bind_stream(call->query, stream, ss_inner_scope(call)) : plan_roots(call, from);
    if (!input || !(walk->start = ss_column_named(call->query, stream ? from : SS_STR("node"))))
        return NULL;
    if (stream && !ss_plan_may_have(call->query, input, walk->start))
        return ss_bind_fail(call, path, "walk starts at \"%.*s\", which the stream does not have",
                            SS_BRIEF(from));
    ss_plan *plan = ss_plan_new(call->query, SS_PLAN_WALK, input);
    plan->walk = walk;
    return plan;
}

static const ss_scalar *text_constant(ss_binding *call, ss_str text)
{
    return ss_scalar_constant(call->query, ss_string(text));
}

/* A facet's bucket becomes the node. The call is already bound, so it has a collection and buckets. */
static const ss_plan *buckets_as_nodes(ss_binding *call, const ss_node *node, const ss_plan *facet)
{
    ss_query *query = call->query;
    ss_binding inner = ss_binding_begin(query, node, ss_inner_scope(call));
    const ss_node *collection = ss_take_collection(&inner);
    ss_names buckets = {0};
    if (!collection || !ss_take_names(&inner, "buckets", SS_REQUIRED, &buckets))
        return NULL;
    if (buckets.count != 1)
        return ss_bind_fail(call, node, "the facet must have one bucket, found %zu", buckets.count);
    const ss_name *bucket = buckets.items[0];
    const ss_output outputs[] = {
        {bucket, ss_scalar_constant(query, SS_NULL_VALUE)},
        {ss_intern_text(query, "node"), ss_scalar_column(query, bucket)},
        {ss_intern_text(query, "collection"), text_constant(call, collection->text)},
        {ss_intern_text(query, "field"), text_constant(call, bucket->text)},
    };
    ss_projection projection = {0};
    ss_push(call->arena, &projection.keep, SS_STR("*"));
    for (size_t i = 0; i < SS_COUNT(outputs); i++)
        ss_push(call->arena, &projection.outputs, outputs[i]);
    return ss_plan_project(query, facet, &projection);
}

static const ss_plan *bind_score_nodes(ss_binding *call)
{
    ss_str term_freq = SS_STR("count(*)");
    if (!ss_take_text(call, "termFreq", SS_OPTIONAL, &term_freq))
        return NULL;
    const ss_name *weight = ss_column_named(call->query, term_freq);
    const ss_node *facet = ss_take_call(call, "facet");
    const ss_plan *input =
        facet ? ss_bind_stream(call->query, facet, ss_inner_scope(call)) : ss_take_stream(call);
    if (input && facet)
        input = buckets_as_nodes(call, facet, input);
    if (!input || !weight)
        return NULL;
    ss_plan *plan = ss_plan_new(call->query, SS_PLAN_SCORE_NODES, input);
    plan->term_freq = weight;
    return plan;
}

/* The gateway sizes its own requests, so threads and partitionSize are only checked. */
static const ss_plan *bind_shortest_path(ss_binding *call)
{
    ss_path_search *search = ss_new(call->arena, ss_path_search);
    ss_edges *edges = &search->edges;
    *edges = (ss_edges){.source = ss_take_source(call), .max_doc_freq = SS_ANY_DOC_FREQ};
    const ss_node *edge = edges->source ? ss_take_named(call, "edge", SS_REQUIRED) : NULL;
    if (!edge)
        return NULL;
    ss_str to = ss_node_text(edge), from;
    if (!ss_str_has(to, '=') || !ss_str_split(&to, '=', &from))
        return ss_bind_fail(call, edge, "edge must read \"field=field\", found \"%.*s\"", SS_BRIEF(to));
    int64_t unused;
    if (!find_origin_field(call, from, edge, edges) ||
        !find_field(call, edges->source, to, edge, &edges->to) ||
        !ss_take_text(call, "from", SS_REQUIRED, &search->start) ||
        !ss_take_text(call, "to", SS_REQUIRED, &search->goal) ||
        !ss_take_int(call, "maxDepth", SS_REQUIRED, 0, &search->max_depth) ||
        !ss_take_int(call, "threads", SS_OPTIONAL, 1, &unused) ||
        !ss_take_int(call, "partitionSize", SS_OPTIONAL, 1, &unused) || !take_edge_search(call, edges))
        return NULL;
    ss_plan *plan = ss_plan_new(call->query, SS_PLAN_PATHS, NULL);
    plan->path_search = search;
    return plan;
}

#define NODES_PARAMETERS                                                                                     \
    "(collection, stream, walk=\"from->field\", gather=, fq=, scatter=, trackTraversal=, maxDocFreq=, "      \
    "window=, lag=, metrics...)"
#define AUTHOR_OF_A_BOOK "(books, walk=\"b131->id\", gather=\"author\", count(*))"
#define AUTHOR_NODE                                                                                          \
    "\"node\": \"author 02\", \"collection\": \"books\", \"field\": \"author\", \"level\": 1, "              \
    "\"count(*)\": 1"

static const ss_stream_function functions[] = {
    {{"nodes", "nodes" NODES_PARAMETERS,
      "One step of a breadth-first walk: the values of gather in the documents that the walk reaches.",
      "nodes" AUTHOR_OF_A_BOOK, "[{" AUTHOR_NODE "}]"},
     bind_nodes},
    {{"gatherNodes", "gatherNodes" NODES_PARAMETERS, "Another name for nodes.",
      "gatherNodes" AUTHOR_OF_A_BOOK, "[{" AUTHOR_NODE "}]"},
     bind_nodes},
    {{"scoreNodes", "scoreNodes(stream, termFreq=\"count(*)\")",
      "Scores nodes, or the buckets of a facet, by their count and their rarity.",
      "scoreNodes(nodes" AUTHOR_OF_A_BOOK ")",
      "[{" AUTHOR_NODE ", \"nodeScore\": 4.91452, \"docFreq\": 7, \"numDocs\": 400}]"},
     bind_score_nodes},
    {{"shortestPath", "shortestPath(collection, from=, to=, edge=\"field=field\", maxDepth=, fq=)",
      "Every shortest path between two nodes.",
      "shortestPath(emails, from=\"p58@example.com\", to=\"p42@example.com\", edge=\"from=to\", maxDepth=3)",
      "[{\"path\": [\"p58@example.com\", \"p42@example.com\"]}]"},
     bind_shortest_path},
};

const ss_stream_family ss_graph_streams = {SS_GRAPHS, functions, SS_COUNT(functions)};
