#include "evaluators/clustering/tree.h"

#include <math.h>

/* With many coordinates a tree rules little out, so its leaves are larger. */
enum { FEW_DIMENSIONS = 8, LARGE_LEAF_PANELS = 16 };

/* How far rounding may bend the triangle inequality. */
#define SLACK 1e-7

typedef struct node {
    size_t first, end;        /* its panels */
    double nearest, farthest; /* its rows' distances from the parent's vantage point */
    size_t least_row;
    bool all_taken;
    const double *vantage; /* NULL in a leaf */
    struct node *halves;
} node;

struct ss_point_tree {
    ss_query *query;
    const ss_matrix *points;
    const ss_measure *measure;
    size_t leaf_panels;
    ss_candidate *slots; /* the row in each lane of each panel */
    bool *taken;         /* by slot */
    double *panels;
    node root;
};

static size_t end_slot(const ss_point_tree *tree, size_t end_panel)
{
    return SS_MIN(end_panel * SS_PANEL_POINTS, tree->points->rows);
}

static void swap(ss_candidate *a, ss_candidate *b)
{
    ss_candidate kept = *a;
    *a = *b;
    *b = kept;
}

/* Moves the `middle` least to the front. */
static void split_at(ss_query *query, ss_candidate *slots, size_t count, size_t middle)
{
    while (count > 1 && middle > 0 && middle < count) {
        swap(&slots[ss_random(query) % count], &slots[count - 1]);
        ss_candidate pivot = slots[count - 1];
        size_t less = 0;
        SS_TICKING (query, i, count - 1) {
            bool precedes = (slots[i].score < pivot.score) |
                            ((slots[i].score == pivot.score) & (slots[i].index < pivot.index));
            swap(&slots[i], &slots[less]);
            less += precedes;
        }
        swap(&slots[less], &slots[count - 1]);
        if (middle <= less) {
            count = less;
        } else {
            slots += less + 1;
            count -= less + 1;
            middle -= less + 1;
        }
    }
}

/* The scores of the node's slots are their distances from the parent's vantage point. */
static void grow(ss_point_tree *tree, ss_arena *arena, node *n, size_t first, size_t end)
{
    ss_candidate *slots = tree->slots + first * SS_PANEL_POINTS;
    size_t count = end_slot(tree, end) - first * SS_PANEL_POINTS;
    ss_candidate farthest = slots[0];
    *n = (node){.first = first, .end = end, .nearest = INFINITY, .least_row = SIZE_MAX};
    SS_TICKING (tree->query, i, count) {
        n->nearest = SS_MIN(n->nearest, slots[i].score);
        n->least_row = SS_MIN(n->least_row, slots[i].index);
        if (slots[i].score > farthest.score)
            farthest = slots[i];
    }
    n->farthest = farthest.score;
    if (end - first <= tree->leaf_panels)
        return;

    n->vantage = ss_matrix_row(tree->points, farthest.index).items;
    for (size_t i = 0; i < count; i++) {
        ss_numbers row = ss_matrix_row(tree->points, slots[i].index);
        double distance = ss_distance(tree->query, tree->measure, n->vantage, row.items, row.count);
        slots[i].score = isnan(distance) ? INFINITY : distance;
    }
    size_t middle = (first + end) / 2;
    split_at(tree->query, slots, count, (middle - first) * SS_PANEL_POINTS);
    n->halves = ss_new_array(arena, node, 2);
    grow(tree, arena, &n->halves[0], first, middle);
    grow(tree, arena, &n->halves[1], middle, end);
}

ss_point_tree *ss_plant_tree(ss_arena *arena, const ss_matrix *points, const ss_measure *measure)
{
    size_t dimensions = points->columns;
    size_t panels = ss_panel_count(points->rows);
    ss_point_tree *tree = ss_new(arena, ss_point_tree);
    *tree = (ss_point_tree){
        .query = arena->query,
        .points = points,
        .measure = measure,
        .leaf_panels = !measure->is_metric           ? panels
                       : dimensions > FEW_DIMENSIONS ? LARGE_LEAF_PANELS
                                                     : 1,
        .slots = ss_new_array(arena, ss_candidate, points->rows),
        .taken = ss_new_array(arena, bool, points->rows),
        .panels = ss_new_numbers(arena, panels * SS_PANEL_POINTS * dimensions),
    };
    SS_TICKING (tree->query, row, points->rows)
        tree->slots[row].index = row;
    grow(tree, arena, &tree->root, 0, panels);
    for (size_t slot = 0; slot < panels * SS_PANEL_POINTS; slot++) {
        size_t lane = slot % SS_PANEL_POINTS;
        const double *row = ss_matrix_row(points, tree->slots[SS_MIN(slot, points->rows - 1)].index).items;
        SS_TICKING (tree->query, k, dimensions)
            tree->panels[(slot - lane) * dimensions + k * SS_PANEL_POINTS + lane] = row[k];
    }
    return tree;
}

/* One of `nearest`, `taken` and `missing` says what is sought. */
typedef struct {
    ss_point_tree *tree;
    const double *point;
    double radius;
    ss_shortlist *nearest;
    uint32_t *taken; /* where the next row goes */
    size_t missing;  /* how many rows are still to be found */
} search;

static bool worth_visiting(const search *s, const node *n, double least_distance)
{
    if (s->nearest)
        return ss_shortlist_wants(s->nearest, (ss_candidate){least_distance, n->least_row});
    return least_distance <= s->radius && (s->taken ? !n->all_taken : s->missing > 0);
}

static void meet(search *s, size_t slot, double distance)
{
    size_t row = s->tree->slots[slot].index;
    if (s->nearest) {
        ss_shortlist_offer(s->nearest, (ss_candidate){distance, row});
    } else if (!s->taken) {
        s->missing -= distance <= s->radius && s->missing;
    } else if (distance <= s->radius && !s->tree->taken[slot]) {
        s->tree->taken[slot] = true;
        *s->taken++ = (uint32_t)row;
    }
}

static bool has_untaken(const ss_point_tree *tree, size_t first, size_t end)
{
    return memchr(tree->taken + first * SS_PANEL_POINTS, false,
                  end_slot(tree, end) - first * SS_PANEL_POINTS);
}

static void visit_leaf(search *s, node *leaf)
{
    const ss_point_tree *tree = s->tree;
    size_t dimensions = tree->points->columns;
    for (size_t panel = leaf->first; panel < leaf->end && worth_visiting(s, leaf, 0); panel++) {
        if (s->taken && !has_untaken(tree, panel, panel + 1))
            continue;
        size_t first = panel * SS_PANEL_POINTS;
        double distances[SS_PANEL_POINTS];
        ss_panel_distances(tree->query, tree->measure, s->point, tree->panels + first * dimensions,
                           dimensions, distances);
        for (size_t slot = first, end = end_slot(tree, panel + 1); slot < end; slot++)
            meet(s, slot, distances[slot - first]);
    }
    if (s->taken)
        leaf->all_taken = !has_untaken(tree, leaf->first, leaf->end);
}

static void visit(search *s, node *n)
{
    if (!n->vantage) {
        visit_leaf(s, n);
        return;
    }
    const ss_point_tree *tree = s->tree;
    double away = ss_distance(tree->query, tree->measure, s->point, n->vantage, tree->points->columns);
    size_t own_side = away > n->halves[0].farthest;
    for (size_t i = 0; i < 2; i++) {
        node *half = &n->halves[own_side ^ i];
        double gap = SS_MAX(half->nearest - away, away - half->farthest) - SLACK * (away + half->farthest);
        if (worth_visiting(s, half, gap > 0 ? gap : 0))
            visit(s, half);
    }
    n->all_taken = n->halves[0].all_taken && n->halves[1].all_taken;
}

void ss_tree_nearest(ss_point_tree *tree, const double *point, ss_shortlist *nearest)
{
    visit(&(search){.tree = tree, .point = point, .nearest = nearest}, &tree->root);
}

bool ss_tree_has_within(ss_point_tree *tree, const double *point, double radius, size_t count)
{
    search s = {.tree = tree, .point = point, .radius = radius, .missing = count};
    visit(&s, &tree->root);
    return s.missing == 0;
}

size_t ss_tree_take_within(ss_point_tree *tree, const double *point, double radius, uint32_t *rows)
{
    search s = {.tree = tree, .point = point, .radius = radius, .taken = rows};
    visit(&s, &tree->root);
    return (size_t)(s.taken - rows);
}
