/*
 * nodes(): reads its input to the end, takes one step from there, and gives the nodes. While it reads,
 * query->traversal tells the steps inside its input which walk they belong to.
 */
#include "engine/core/date.h"
#include "engine/exec/traversal.h"

enum { TEN_SECONDS_MS = 10000 };

typedef struct {
    ss_op base;
    ss_traversal own;
    ss_traversal *traversal; /* NULL until the step is taken */
    ss_edge_reader *reader;
    size_t level, end_level; /* to give */
    uint32_t node;
} walk_op;

/* 1 January 1970 was a Thursday. */
static bool is_weekend(int64_t day)
{
    int64_t since_monday = day + 3 - 7 * ss_floor_div(day + 3, 7);
    return since_monday >= 5;
}

static bool add_window(walk_op *self, const ss_value *time)
{
    ss_query *query = self->base.query;
    const ss_time_window *window = &self->base.plan->walk->window;
    int64_t ms = time->integer;
    if (time->type != SS_DATE && !(time->type == SS_STRING && ss_parse_date(ss_as_str(time), &ms)))
        return ss_fail_at(query, self->base.plan->position,
                          "nodes: a window needs dates to walk from, found %s",
                          ss_value_describe(query, time));
    int64_t length = window->unit == SS_TEN_SECONDS ? TEN_SECONDS_MS : SS_MS_PER_DAY;
    int64_t direction = window->size > 0 ? 1 : -1, wanted = window->lag + window->size * direction;
    for (int64_t unit = ss_floor_div(ms, length), counted = 0; counted < wanted; unit += direction) {
        ss_tick(query, 1);
        ss_value start = ss_date(0);
        if (window->unit == SS_WEEKDAYS && is_weekend(unit))
            continue;
        if (counted++ >= window->lag && !__builtin_mul_overflow(unit, length, &start.integer))
            (void)ss_edges_add_origin(self->reader, &start);
    }
    return true;
}

/* The input's values are the roots, unless a step inside it has begun the walk. */
static bool add_start(walk_op *self, ss_keytable *roots, const ss_value *value)
{
    if (value->type == SS_NULL || (value->flags & SS_NO_KEY))
        return true;
    if (!self->traversal->levels.count) {
        ss_value name = ss_node_name(&self->base.out.arena, value);
        (void)ss_keytable_add_one(roots, &name);
    }
    if (self->base.plan->walk->window.unit != SS_NO_WINDOW)
        return add_window(self, value);
    (void)ss_edges_add_origin(self->reader, value);
    return true;
}

static void read_input(walk_op *self, ss_keytable *roots)
{
    ss_op *op = &self->base;
    for (const ss_batch *batch; (batch = ss_op_next(op->inputs[0]));) {
        const ss_value *values = ss_batch_column(batch, op->plan->walk->start);
        ss_builder_reset(&op->out);
        for (uint32_t row = 0; row < batch->rows; row++) {
            bool several = ss_is_list(&values[row]);
            for (uint32_t i = 0; i < (several ? values[row].len : 1); i++) {
                ss_value value = several ? ss_item(&values[row], i) : values[row];
                if (!add_start(self, roots, &value))
                    return;
            }
        }
    }
}

static bool take_step(walk_op *self)
{
    ss_query *query = self->base.query;
    const ss_walk *walk = self->base.plan->walk;
    ss_traversal *around = query->traversal, *traversal = around ? around : &self->own;
    self->own.arena.query = query;
    self->traversal = query->traversal = traversal;
    self->reader = ss_edges_open(query, &walk->edges);
    traversal->shows_branches |= walk->branches;

    ss_keytable roots;
    ss_keytable_init(&roots, query, 1);
    read_input(self, &roots);
    query->traversal = around;
    if (walk->tracking != SS_TRACK_AS_BEFORE)
        traversal->tracks = walk->tracking == SS_TRACK;
    if (traversal->levels.count)
        ss_keytable_free(&roots);
    else
        ss_traversal_add_level(traversal, walk, walk->start->text, traversal->tracks)->nodes = roots;
    if (!ss_traversal_step(traversal, walk, self->reader, traversal->tracks))
        return false;

    ss_edges_close(self->reader);
    self->reader = NULL;
    query->graph_spans_collections |= traversal->spans_collections;
    size_t last = traversal->levels.count - 1;
    self->level = walk->branches ? 0 : last;
    self->end_level = walk->leaves ? last + 1 : last;
    return true;
}

static const ss_batch *walk_next(ss_op *op)
{
    walk_op *self = (walk_op *)op;
    if ((!self->traversal && !take_step(self)) || self->level == self->end_level ||
        !ss_traversal_read(self->traversal, self->level, &self->node, &op->out))
        return NULL;
    if (!op->out.batch.rows) {
        self->level++;
        self->node = 0;
    }
    return &op->out.batch;
}

static void walk_close(ss_op *op)
{
    walk_op *self = (walk_op *)op;
    ss_edges_close(self->reader);
    if (self->traversal == &self->own)
        ss_traversal_free(&self->own);
}

const ss_op_class ss_walk_op = {.size = sizeof(walk_op), .next = walk_next, .close = walk_close};
