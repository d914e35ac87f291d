/* SQL's window functions: a value for each row, computed from the other rows of its partition. */
#pragma once

#include "engine/plan/plan.h"

/* Further than any partition is long, and yet safe to add to a row's number. */
#define SS_UNBOUNDED (INT64_C(1) << 60)

/* The rows from `start` to `end`, counted from the current one; those before it are negative. */
typedef struct {
    int64_t start, end;
    bool with_peers; /* 0 stands for all rows that tie with the current one, as under RANGE */
} ss_frame;

/* Whether it is the whole partition, for every row. */
static inline bool ss_frame_is_whole(const ss_frame *frame, bool is_ordered)
{
    return frame->start == -SS_UNBOUNDED &&
           (frame->end == SS_UNBOUNDED || (frame->with_peers && !is_ordered));
}

typedef enum {
    SS_WINDOW_METRIC,
    SS_WINDOW_ROW_NUMBER,
    SS_WINDOW_RANK,
    SS_WINDOW_DENSE_RANK,
    SS_WINDOW_PERCENT_RANK,
    SS_WINDOW_CUME_DIST,
    SS_WINDOW_NTILE,     /* into `count` parts */
    SS_WINDOW_NEIGHBOUR, /* the argument of the row `count` further on, else `otherwise` */
    SS_WINDOW_NTH_VALUE, /* of the frame, `count` from 1 */
    SS_WINDOW_LAST_VALUE,
} ss_window_kind;

typedef struct {
    ss_window_kind kind;
    ss_metric metric; /* its name and argument serve every kind */
    ss_frame frame;
    int64_t count;
    const ss_name *otherwise;
    ss_position position;
} ss_window_function;

/* The input's columns, and one more for each function. */
struct ss_window {
    ss_order partition;
    ss_order order; /* begins with the partition's keys; rows that agree in all are peers */
    SS_LIST(ss_window_function) functions;
};

/* Sorts the input first. */
const ss_plan *ss_plan_window(ss_query *query, const ss_plan *input, const ss_window *window);
