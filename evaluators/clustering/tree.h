/*
 * The rows of a matrix, arranged to find those near a point without measuring the way to all.
 *
 * It is a vantage-point tree: each node halves its rows by their distance from one of them. That needs
 * nothing but the triangle inequality; under a measure that lacks it, all rows are one leaf.
 */
#pragma once

#include "evaluators/clustering/measure.h"
#include "evaluators/clustering/shortlist.h"

typedef struct ss_point_tree ss_point_tree;

ss_point_tree *ss_plant_tree(ss_arena *arena, const ss_matrix *points, const ss_measure *measure);

/* Offers the list each row that may belong on it, scored by its distance. */
void ss_tree_nearest(ss_point_tree *tree, const double *point, ss_shortlist *nearest);

/* Whether at least `count` rows, taken or not, are within `radius` of the point. */
bool ss_tree_has_within(ss_point_tree *tree, const double *point, double radius, size_t count);

/* Writes the rows within `radius` that no earlier call has taken, and returns how many they are. */
size_t ss_tree_take_within(ss_point_tree *tree, const double *point, double radius, uint32_t *rows);
