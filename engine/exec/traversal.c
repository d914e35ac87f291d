#include "engine/exec/traversal.h"

#include "engine/core/sort.h"

/* Where an edge's target is kept. */
typedef struct {
    uint32_t level, node;
} place;

typedef struct {
    ss_traversal *traversal;
    ss_edge_reader *reader;
    uint32_t depth; /* the number of the new level */
    ss_arena arena;
    SS_LIST(place) places; /* by target */
    ss_builder rows;
} step;

static bool same_collection(const ss_walk *a, const ss_walk *b)
{
    return ss_str_equal(a->edges.source->name, b->edges.source->name);
}

ss_level *ss_traversal_add_level(ss_traversal *traversal, const ss_walk *walk, ss_str field, bool tracks)
{
    ss_arena *arena = &traversal->arena;
    ss_level *level = ss_new(arena, ss_level);
    *level = (ss_level){walk, field, tracks,
                        .accumulators = ss_new_array(arena, ss_accumulator *, walk->metrics.count)};
    ss_keytable_init(&level->nodes, arena->query, 1);
    for (size_t i = 0; i < walk->metrics.count; i++)
        level->accumulators[i] =
            ss_accumulator_create(arena->query, &walk->metrics.items[i], SS_DIALECT_ROLLUP, SS_NOWHERE);
    ss_push(arena, &level->ancestors, (ss_ancestor){0});
    ss_push(arena, &traversal->levels, level);
    traversal->spans_collections |= !same_collection(walk, traversal->levels.items[0]->walk);
    return level;
}

void ss_traversal_free(ss_traversal *traversal)
{
    SS_EACH (level, traversal->levels) {
        for (size_t i = 0; i < (*level)->walk->metrics.count; i++)
            ss_accumulator_free((*level)->accumulators[i]);
        ss_keytable_free(&(*level)->nodes);
    }
    ss_arena_free(&traversal->arena);
}

static ss_level *level_at(const step *s, uint32_t number)
{
    return s->traversal->levels.items[number];
}

/* Whether this step's edges can change what a level will show. */
static bool affects(const step *s, uint32_t number)
{
    const ss_level *level = level_at(s, number);
    return (level->tracks || level->walk->metrics.count) &&
           (number == s->depth ||
            (s->traversal->shows_branches && same_collection(level->walk, level_at(s, s->depth)->walk)));
}

static void choose_columns(step *s)
{
    ss_edge_reader *reader = s->reader;
    ss_names chosen = {0};
    reader->targets_only = true;
    for (uint32_t number = 0; number <= s->depth; number++) {
        if (!affects(s, number))
            continue;
        reader->targets_only = false;
        SS_EACH (column, level_at(s, number)->walk->measured) {
            ss_tick(reader->query, chosen.count);
            if (ss_names_contain(&chosen, column->name))
                continue;
            ss_push(&s->arena, &chosen, column->name);
            ss_push(&reader->query->arena, &reader->columns, *column);
        }
    }
}

static place place_of(const step *s, const ss_value *name)
{
    ss_level *newest = level_at(s, s->depth);
    ss_tick(s->reader->query, s->depth);
    for (uint32_t number = 0; number < s->depth; number++) {
        const ss_level *level = level_at(s, number);
        uint32_t node = same_collection(level->walk, newest->walk) ? ss_keytable_find_one(&level->nodes, name)
                                                                   : SS_NO_SUCH_KEY;
        if (node != SS_NO_SUCH_KEY)
            return (place){number, node};
    }
    return (place){s->depth, ss_keytable_add_one(&newest->nodes, name)};
}

static void add_ancestor(step *s, ss_level *level, uint32_t node, uint32_t origin)
{
    ss_arena *arena = &s->traversal->arena;
    while (level->first_ancestor.count <= node)
        ss_push(arena, &level->first_ancestor, 0);
    ss_value name = ss_string(ss_value_text(arena, ss_keytable_key(&s->reader->origins, origin)));
    name = ss_value_copy(arena, &name);
    ss_push(arena, &level->ancestors, (ss_ancestor){name, s->depth - 1, level->first_ancestor.items[node]});
    level->first_ancestor.items[node] = (uint32_t)level->ancestors.count - 1;
}

static bool add_edges(step *s, uint32_t number, const ss_batch *batch)
{
    const ss_edge_reader *reader = s->reader;
    ss_level *level = level_at(s, number);
    uint16_t rows[SS_BATCH_ROWS];
    uint32_t nodes[SS_BATCH_ROWS], count = 0;
    ss_tick(reader->query, reader->count);
    for (uint32_t i = 0; i < reader->count; i++) {
        place target = s->places.items[reader->target[i]];
        if (target.level != number)
            continue;
        if (level->tracks)
            add_ancestor(s, level, target.node, reader->origin[i]);
        rows[count] = reader->row[i];
        nodes[count++] = target.node;
    }
    ss_builder_gather(&s->rows, batch, rows, count);
    for (size_t i = 0; count && i < level->walk->metrics.count; i++)
        if (!ss_accumulate(level->accumulators[i], &s->rows.batch, 0, count, nodes, level->nodes.count))
            return false;
    return true;
}

bool ss_traversal_step(ss_traversal *traversal, const ss_walk *walk, ss_edge_reader *reader, bool tracks)
{
    ss_query *query = reader->query;
    step s = {traversal, reader, (uint32_t)traversal->levels.count, .arena.query = query};
    ss_builder_init(&s.rows, query);
    ss_traversal_add_level(traversal, walk, walk->edges.to->name, tracks);
    choose_columns(&s);
    for (const ss_batch *batch; (batch = ss_edges_next(reader));) {
        while (s.places.count < reader->targets.count)
            ss_push(&s.arena, &s.places,
                    place_of(&s, ss_keytable_key(&reader->targets, (uint32_t)s.places.count)));
        for (uint32_t number = 0; number <= s.depth; number++)
            if (affects(&s, number) && !add_edges(&s, number, batch))
                break;
    }
    ss_builder_free(&s.rows);
    ss_arena_free(&s.arena);
    return !ss_failed(query);
}

static int compare_ancestors(const void *left, const void *right)
{
    const ss_ancestor *a = left, *b = right;
    return a->level != b->level ? (a->level > b->level) - (a->level < b->level)
                                : ss_str_compare(ss_as_str(&a->name), ss_as_str(&b->name));
}

/* By level, then by name. */
static ss_value ancestors_of(const ss_traversal *traversal, const ss_level *level, uint32_t node,
                             ss_arena *arena)
{
    SS_LIST(ss_ancestor) found = {0};
    uint32_t link = node < level->first_ancestor.count ? level->first_ancestor.items[node] : 0;
    for (; link; link = level->ancestors.items[link].next) {
        ss_tick(arena->query, 4);
        ss_push(arena, &found, level->ancestors.items[link]);
    }
    ss_sort_items(arena->query, found.items, found.count, sizeof *found.items, compare_ancestors);
    ss_value *names = ss_new_array(arena, ss_value, found.count);
    for (size_t i = 0; i < found.count; i++) {
        ss_tick(arena->query, 4);
        names[i] = found.items[i].name;
        if (!traversal->spans_collections)
            continue;
        ss_buffer name = {.query = arena->query};
        ss_put_format(&name, "%.*s/",
                      SS_FMT(traversal->levels.items[found.items[i].level]->walk->edges.source->name));
        ss_put(&name, ss_as_str(&names[i]));
        names[i] = ss_string(ss_buffer_finish(&name, arena));
    }
    return ss_array(names, found.count);
}

static void fill_column(ss_builder *out, const char *name, uint32_t rows, ss_value value)
{
    ss_value *column = ss_builder_column(out, ss_intern_text(out->arena.query, name));
    for (uint32_t row = 0; row < rows; row++)
        column[row] = value;
}

bool ss_traversal_read(ss_traversal *traversal, size_t number, uint32_t *node, ss_builder *out)
{
    ss_query *query = traversal->arena.query;
    const ss_level *level = traversal->levels.items[number];
    uint32_t first = *node, rows = SS_MIN(level->nodes.count - first, (uint32_t)SS_BATCH_ROWS);
    ss_builder_reset(out);
    if (!rows)
        return true;
    ss_builder_borrow(out, ss_intern_text(query, "node"), ss_keytable_key(&level->nodes, first));
    fill_column(out, "collection", rows, ss_string(level->walk->edges.source->name));
    fill_column(out, "field", rows, ss_string(level->field));
    fill_column(out, "level", rows, ss_int((int64_t)number));
    ss_value *ancestors = level->tracks ? ss_builder_column(out, ss_intern_text(query, "ancestors")) : NULL;
    for (uint32_t row = 0; ancestors && row < rows; row++)
        ancestors[row] = ancestors_of(traversal, level, first + row, &out->arena);
    for (size_t i = 0; i < level->walk->metrics.count; i++) {
        ss_value *results = ss_builder_column(out, level->walk->metrics.items[i].name);
        for (uint32_t row = 0; row < rows; row++)
            if (!ss_accumulator_result(level->accumulators[i], first + row, &results[row]))
                return false;
    }
    out->batch.rows = rows;
    *node += rows;
    return true;
}
