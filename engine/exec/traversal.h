/* What the steps of one walk have found so far: the roots, and one level of nodes for each step. */
#pragma once

#include "engine/exec/accumulator.h"
#include "engine/exec/edges.h"

typedef struct {
    ss_value name;
    uint32_t level; /* of the ancestor */
    uint32_t next;  /* the node's next link; 0 ends its list */
} ss_ancestor;

typedef struct {
    const ss_walk *walk; /* whose collection and metrics it has */
    ss_str field;
    bool tracks;
    ss_keytable nodes;
    ss_accumulator **accumulators;
    SS_LIST(uint32_t) first_ancestor; /* of each node that has one */
    SS_LIST(ss_ancestor) ancestors;
} ss_level;

struct ss_traversal {
    ss_arena arena;
    SS_LIST(ss_level *) levels;
    bool tracks;            /* as the last step that said so */
    bool shows_branches;    /* so edges back to earlier nodes matter too */
    bool spans_collections; /* so an ancestor is named with its collection */
};

ss_level *ss_traversal_add_level(ss_traversal *traversal, const ss_walk *walk, ss_str field, bool tracks);

/* Adds the level of the nodes that the reader's edges reach for the first time. */
bool ss_traversal_step(ss_traversal *traversal, const ss_walk *walk, ss_edge_reader *reader, bool tracks);

/* Begins a batch with the nodes of a level from *node on, and moves *node past them. */
bool ss_traversal_read(ss_traversal *traversal, size_t level, uint32_t *node, ss_builder *out);

void ss_traversal_free(ss_traversal *traversal);
