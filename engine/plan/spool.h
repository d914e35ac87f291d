/*
 * Rows that are computed once and read several times, so that each reader sees the same ones. A spool has two
 * inputs: it keeps the rows of the first, and then gives those of the second, in which replays read the kept
 * rows.
 */
#pragma once

#include "engine/plan/plan.h"

/* What a spool and its replays share. */
struct ss_spool {
    struct ss_tape *tape; /* while the spool runs */
};

const ss_plan *ss_plan_replay(ss_query *query);
const ss_plan *ss_plan_spool(ss_query *query, const ss_plan *kept, const ss_plan *replay,
                             const ss_plan *reader);
