/*
 * shortestPath(): searches breadth first from both ends, each time from the one with fewer nodes to leave,
 * until an edge joins them. The paths, of which there may be very many, are then counted off one by one.
 */
#include "engine/exec/edges.h"
#include "engine/solr/query/literal.h"

/* A way back towards the end that a side began at. */
typedef struct {
    uint32_t node;
    uint32_t next; /* another way back from the same node; 0 ends the list */
} way;

typedef struct {
    ss_edges edges;
    ss_edge_reader *reader;
    ss_keytable nodes;
    uint32_t frontier; /* the nodes from here on are the farthest */
    size_t depth;
    SS_LIST(uint32_t) first_way; /* of each node */
    SS_LIST(way) ways;
    uint32_t *trail; /* the present path: `depth` ways, from a farthest node back */
} side;

/* An edge between the farthest nodes of the two sides. */
typedef struct {
    uint32_t node[2];
} bridge;

typedef struct {
    ss_op base;
    ss_arena arena;
    side sides[2]; /* from the start, and from the goal */
    SS_LIST(bridge) bridges;
    size_t bridge;
    bool searched;
} paths_op;

static void begin_side(paths_op *self, side *s, const ss_field *field, ss_str end)
{
    ss_value given = ss_string(end), held;
    ss_value name =
        ss_field_value(&self->arena, field, &given, &held) ? ss_node_name(&self->arena, &held) : given;
    s->reader = ss_edges_open(self->base.query, &s->edges);
    ss_keytable_init(&s->nodes, self->base.query, 1);
    (void)ss_keytable_add_one(&s->nodes, &name);
    ss_push(&self->arena, &s->first_way, 0);
    ss_push(&self->arena, &s->ways, (way){0});
}

static bool paths_open(ss_op *op)
{
    paths_op *self = (paths_op *)op;
    const ss_path_search *search = op->plan->path_search;
    self->arena.query = op->query;
    self->sides[0].edges = self->sides[1].edges = search->edges;
    self->sides[1].edges.from = search->edges.to;
    self->sides[1].edges.to = search->edges.from;
    begin_side(self, &self->sides[0], search->edges.from, search->start);
    begin_side(self, &self->sides[1], search->edges.to, search->goal);
    return true;
}

static void follow_edge(paths_op *self, int from, uint32_t origin, const ss_value *name, uint32_t known)
{
    side *s = &self->sides[from];
    bridge joining;
    joining.node[from] = origin;
    joining.node[!from] = ss_keytable_find_one(&self->sides[!from].nodes, name);
    if (joining.node[!from] != SS_NO_SUCH_KEY)
        ss_push(&self->arena, &self->bridges, joining);
    if (self->bridges.count)
        return;
    uint32_t node = ss_keytable_add_one(&s->nodes, name);
    if (node < known)
        return;
    if (node == s->first_way.count)
        ss_push(&self->arena, &s->first_way, 0);
    ss_push(&self->arena, &s->ways, (way){origin, s->first_way.items[node]});
    s->first_way.items[node] = (uint32_t)s->ways.count - 1;
}

static void expand(paths_op *self, int from)
{
    side *s = &self->sides[from];
    ss_edge_reader *reader = s->reader;
    uint32_t known = s->nodes.count;
    SS_LIST(uint32_t) node_of_origin = {0};
    for (uint32_t node = s->frontier; node < known; node++)
        if (ss_edges_add_origin(reader, ss_keytable_key(&s->nodes, node)) == node_of_origin.count)
            ss_push(&self->arena, &node_of_origin, node);
    while (node_of_origin.count && ss_edges_next(reader))
        for (uint32_t i = 0; i < reader->count; i++)
            follow_edge(self, from, node_of_origin.items[reader->origin[i]],
                        ss_keytable_key(&reader->targets, reader->target[i]), known);
    ss_edges_clear(reader);
    if (!self->bridges.count) {
        s->frontier = known;
        s->depth++;
    }
}

static uint32_t frontier_size(const side *s)
{
    return s->nodes.count - s->frontier;
}

/* Takes the first way back from `node`, at each step of the trail from `at` on. */
static void restart_trail(side *s, size_t at, uint32_t node)
{
    for (; at < s->depth; at++) {
        s->trail[at] = s->first_way.items[node];
        node = s->ways.items[s->trail[at]].node;
    }
}

static bool advance_trail(side *s)
{
    for (size_t at = s->depth; at-- > 0;) {
        uint32_t next = s->ways.items[s->trail[at]].next;
        if (next) {
            s->trail[at] = next;
            restart_trail(s, at + 1, s->ways.items[next].node);
            return true;
        }
    }
    return false;
}

static void restart_side(paths_op *self, int which)
{
    if (self->bridge < self->bridges.count)
        restart_trail(&self->sides[which], 0, self->bridges.items[self->bridge].node[which]);
}

static void search(paths_op *self)
{
    const ss_path_search *plan = self->base.plan->path_search;
    const ss_field *to = plan->edges.to;
    bool is_reversible = to->type == plan->edges.from->type && (to->indexed || to->doc_values);
    for (int64_t length = 0; length < plan->max_depth && !self->bridges.count; length++) {
        int from = is_reversible && frontier_size(&self->sides[1]) < frontier_size(&self->sides[0]);
        if (!frontier_size(&self->sides[from]) || ss_failed(self->base.query))
            break;
        expand(self, from);
    }
    for (int which = 0; which < 2; which++) {
        self->sides[which].trail = ss_new_array(&self->arena, uint32_t, self->sides[which].depth);
        restart_side(self, which);
    }
    self->searched = true;
}

static ss_value present_path(paths_op *self)
{
    size_t middle = self->sides[0].depth, length = middle + self->sides[1].depth + 2;
    ss_value *path = ss_new_array(&self->base.out.arena, ss_value, length);
    for (int which = 0; which < 2; which++) {
        const side *s = &self->sides[which];
        for (size_t at = 0; at <= s->depth; at++) {
            uint32_t node =
                at ? s->ways.items[s->trail[at - 1]].node : self->bridges.items[self->bridge].node[which];
            path[which ? middle + 1 + at : middle - at] = *ss_keytable_key(&s->nodes, node);
        }
    }
    ss_tick(self->base.query, length);
    return ss_array(path, length);
}

static void advance_path(paths_op *self)
{
    if (advance_trail(&self->sides[1]))
        return;
    if (!advance_trail(&self->sides[0])) {
        self->bridge++;
        restart_side(self, 0);
    }
    restart_side(self, 1);
}

static const ss_batch *paths_next(ss_op *op)
{
    paths_op *self = (paths_op *)op;
    if (!self->searched)
        search(self);
    const ss_name *path = ss_intern_text(op->query, "path");
    ss_builder_reset(&op->out);
    for (; self->bridge < self->bridges.count && !ss_builder_is_full(&op->out); advance_path(self)) {
        ss_builder_add_row(&op->out);
        ss_builder_set(&op->out, path, present_path(self));
    }
    return op->out.batch.rows ? &op->out.batch : NULL;
}

static void paths_close(ss_op *op)
{
    paths_op *self = (paths_op *)op;
    for (int which = 0; which < 2; which++) {
        ss_edges_close(self->sides[which].reader);
        ss_keytable_free(&self->sides[which].nodes);
    }
    ss_arena_free(&self->arena);
}

const ss_op_class ss_paths_op = {
    .size = sizeof(paths_op), .open = paths_open, .next = paths_next, .close = paths_close};
