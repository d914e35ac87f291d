/* The plan nodes that walk graphs. A document is an edge, from the value of one field to that of another. */
#pragma once

#include "engine/plan/plan.h"

#define SS_ANY_DOC_FREQ (-1)

typedef struct {
    const ss_source *source;
    ss_params search; /* which documents count */
    const ss_field *from, *to;
    int64_t max_doc_freq; /* a shard gives no edge from a value that more of its documents have */
} ss_edges;

typedef enum { SS_NO_WINDOW, SS_TEN_SECONDS, SS_DAYS, SS_WEEKDAYS } ss_window_unit;

/* Each time stands for `size` whole units, from `lag` units away on. A negative size looks back. */
typedef struct {
    ss_window_unit unit;
    int64_t size, lag;
} ss_time_window;

typedef enum { SS_TRACK_AS_BEFORE, SS_TRACK, SS_DO_NOT_TRACK } ss_tracking;

/*
 * One step of a breadth-first walk, from the values of the input's column `start`. The steps inside its
 * input belong to the same walk: together they reach each node of a collection once.
 */
struct ss_walk {
    ss_edges edges;
    const ss_name *start;
    ss_time_window window;
    ss_metrics metrics;
    ss_scan_columns measured; /* the fields that the metrics read */
    ss_tracking tracking;     /* of ancestors */
    bool branches, leaves;    /* which nodes it gives: those of the earlier steps, its own */
};

/* Every shortest path, as one row with the list `path`. */
struct ss_path_search {
    ss_edges edges;
    ss_str start, goal;
    int64_t max_depth;
};
