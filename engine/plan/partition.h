/* What becomes of a plan's rows when each worker runs it on a share of the documents. */
#pragma once

#include "engine/plan/plan.h"

typedef enum {
    SS_ROWS_REPEATED, /* each worker gives them all */
    SS_ROWS_SHARED,   /* together, the workers give the rows that one would give alone */
    SS_ROWS_CHANGED,  /* the rows depend on the number of workers */
} ss_partitioning;

ss_partitioning ss_plan_partitioning(ss_query *query, const ss_plan *plan);

/* "a,b" */
ss_str ss_partition_keys_text(ss_query *query, const ss_scan *scan);
