/* A finished plan as tuples, one a step, each before its inputs. */
#pragma once

#include "engine/plan/plan.h"

/*
 * Every tuple has `step`, its number; `parent`, but for the first; `operator`; and perhaps `detail` and
 * `order`. A request to a shard also has `collection`, `shard`, `handler` and `params`.
 */
ss_values ss_plan_steps(ss_query *query, const ss_plan *plan);

/* A finished plan that gives those tuples. */
const ss_plan *ss_plan_explain(ss_query *query, const ss_plan *plan);
