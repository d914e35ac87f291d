/* Reads the edges that leave a set of nodes. */
#pragma once

#include "engine/core/keytable.h"
#include "engine/exec/operator.h"
#include "engine/plan/graph.h"

typedef struct {
    const ss_plan *plan;
    ss_str filter; /* for the plan's key filter, if it has one */
} ss_edge_request;

typedef struct {
    const ss_edges *edges;
    ss_scan_columns columns; /* further fields to read; an edge has those of its oldest document */
    bool targets_only;       /* each target comes once, from an origin that is not known */

    ss_keytable origins; /* as the field holds them */
    ss_keytable targets; /* as text, numbered as they turn up */

    /* After ss_edges_next(): the distinct edges that it has read, and their rows in the batch. */
    uint32_t count;
    uint32_t origin[SS_BATCH_ROWS], target[SS_BATCH_ROWS];
    uint16_t row[SS_BATCH_ROWS];

    ss_query *query;
    const ss_name *from, *to;
    ss_arena scratch, chunk_arena;
    ss_keytable pairs;
    uint32_t asked; /* origins */
    ss_key_filter filter;
    const ss_plan **plans; /* made once and used with each filter: one for each shard, then one for all */
    SS_LIST(ss_edge_request) pending;
    size_t next_pending;
    ss_op *documents;
} ss_edge_reader;

/* The caller then sets the options and adds the origins. */
ss_edge_reader *ss_edges_open(ss_query *query, const ss_edges *edges);

/* The origin's number; SS_NO_SUCH_KEY for a value that the field cannot hold. */
uint32_t ss_edges_add_origin(ss_edge_reader *reader, const ss_value *value);

/* NULL at the end, and on failure. */
const ss_batch *ss_edges_next(ss_edge_reader *reader);

/* Forgets the origins and targets of a reader that is at its end, so that it can take new ones. */
void ss_edges_clear(ss_edge_reader *reader);

/* Harmless on NULL. */
void ss_edges_close(ss_edge_reader *reader);

/* A node's name: any value as a string. */
ss_value ss_node_name(ss_arena *arena, const ss_value *value);
