#include "engine/plan/spool.h"

const ss_plan *ss_plan_replay(ss_query *query)
{
    ss_plan *replay = ss_plan_new(query, SS_PLAN_REPLAY, NULL);
    replay->spool = ss_new(&query->arena, ss_spool);
    return replay;
}

const ss_plan *ss_plan_spool(ss_query *query, const ss_plan *kept, const ss_plan *replay,
                             const ss_plan *reader)
{
    ss_plan *spool = ss_plan_new(query, SS_PLAN_SPOOL, kept);
    ss_push(&query->arena, &spool->inputs, reader);
    spool->spool = replay->spool;
    return spool;
}
