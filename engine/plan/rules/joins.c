/*
 * Inner joins whose order nobody needs are rearranged by what the shards count. The largest input streams;
 * the others are held in memory, and the one that lets the fewest rows through is joined first.
 *
 * Exact when no two inputs have a column of the same name, other than a key that is the same on both.
 */
#include "engine/plan/rules/estimate.h"

#include <math.h>

enum { MAX_RELATIONS = 32 };

typedef struct {
    const ss_plan *plan;
    ss_names columns;
    bool is_joined;
} relation;

typedef struct {
    const ss_name *names[2];
    size_t relations[2];
} equality;

typedef struct {
    ss_planner *planner;
    SS_LIST(relation) relations;
    SS_LIST(equality) equalities;
    ss_scalars conditions;
} join_graph;

static bool is_free_join(ss_planner *planner, const ss_plan *plan)
{
    if (plan->kind != SS_PLAN_HASH_JOIN || plan->join.type != SS_JOIN_INNER || !plan->join.in_any_order ||
        !plan->join.left_keys.count || ss_node_is_volatile(planner->query, plan))
        return false;
    for (size_t i = 0; i < plan->join.left_keys.count; i++) {
        bool shares_name = plan->join.left_keys.items[i] == plan->join.right_keys.items[i];
        if ((shares_name || plan->join.text_matches) && !ss_keys_are_alike(planner, plan, i))
            return false;
    }
    return true;
}

/* Of the relations in [from, to), the last that has the column; `to` if none has. */
static size_t owner_of(const join_graph *graph, size_t from, size_t to, const ss_name *name)
{
    for (size_t i = to; i-- > from;)
        if (ss_names_contain(&graph->relations.items[i].columns, name))
            return i;
    return to;
}

static bool names_collide(const join_graph *graph, const ss_join *join, size_t left, size_t right)
{
    for (size_t i = right; i < graph->relations.count; i++) {
        SS_EACH (name, graph->relations.items[i].columns) {
            ss_tick(graph->planner->query, graph->relations.items[left].columns.count / 4 + right - left);
            if (owner_of(graph, left, right, *name) < right && !ss_join_shares_key(join, *name))
                return true;
        }
    }
    return false;
}

static bool add_to_graph(join_graph *graph, const ss_plan *plan)
{
    ss_query *query = graph->planner->query;
    ss_check_stack(query);
    if (!is_free_join(graph->planner, plan)) {
        relation leaf = {.plan = plan};
        bool is_known = ss_list_columns(query, plan, &leaf.columns);
        ss_push(&query->arena, &graph->relations, leaf);
        return is_known && graph->relations.count <= MAX_RELATIONS;
    }
    size_t left = graph->relations.count;
    if (!add_to_graph(graph, plan->inputs.items[0]))
        return false;
    size_t right = graph->relations.count;
    if (!add_to_graph(graph, plan->inputs.items[1]) || names_collide(graph, &plan->join, left, right))
        return false;
    for (size_t i = 0, end = graph->relations.count; i < plan->join.left_keys.count; i++) {
        const ss_name *a = plan->join.left_keys.items[i], *b = plan->join.right_keys.items[i];
        equality edge = {{a, b}, {owner_of(graph, left, right, a), owner_of(graph, right, end, b)}};
        if (edge.relations[0] == right || edge.relations[1] == end)
            return false;
        ss_push(&query->arena, &graph->equalities, edge);
    }
    if (plan->join.condition)
        ss_push(&query->arena, &graph->conditions, plan->join.condition);
    return true;
}

/* How a relation is joined to those that are joined already. */
static ss_join join_for(const join_graph *graph, size_t index)
{
    ss_arena *arena = &graph->planner->query->arena;
    ss_join join = {.in_any_order = true};
    SS_EACH (edge, graph->equalities) {
        for (size_t side = 0; side < 2; side++) {
            if (edge->relations[side] == index &&
                graph->relations.items[edge->relations[1 - side]].is_joined) {
                ss_push(arena, &join.left_keys, edge->names[1 - side]);
                ss_push(arena, &join.right_keys, edge->names[side]);
            }
        }
    }
    return join;
}

static size_t largest(const join_graph *graph)
{
    size_t best = 0;
    for (size_t i = 1; i < graph->relations.count; i++)
        if (ss_estimate_rows(graph->planner, graph->relations.items[i].plan) >
            ss_estimate_rows(graph->planner, graph->relations.items[best].plan))
            best = i;
    return best;
}

static size_t most_selective(const join_graph *graph)
{
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i < graph->relations.count; i++) {
        const ss_plan *plan = graph->relations.items[i].plan;
        if (graph->relations.items[i].is_joined || !join_for(graph, i).left_keys.count)
            continue;
        double share =
            ss_estimate_rows(graph->planner, plan) / fmax(1, ss_largest_source(graph->planner->query, plan));
        if (share < least) {
            least = share;
            best = i;
        }
    }
    return best;
}

static const ss_plan *rejoin(join_graph *graph)
{
    ss_query *query = graph->planner->query;
    const ss_plan *joined = NULL;
    for (size_t count = 0; count < graph->relations.count; count++) {
        size_t next = joined ? most_selective(graph) : largest(graph);
        const ss_plan *plan = ss_arrange_joins(graph->planner, graph->relations.items[next].plan);
        ss_join join = join_for(graph, next);
        joined = joined ? ss_plan_hash_join(query, joined, plan, &join) : plan;
        graph->relations.items[next].is_joined = true;
    }
    SS_EACH (condition, graph->conditions)
        joined = ss_plan_filter(query, joined, *condition);
    return joined;
}

const ss_plan *ss_arrange_joins(ss_planner *planner, const ss_plan *plan)
{
    join_graph graph = {.planner = planner};
    if (is_free_join(planner, plan) && add_to_graph(&graph, plan))
        return rejoin(&graph);
    return ss_rewrite_inputs(planner, plan, ss_arrange_joins);
}
