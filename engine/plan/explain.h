/* A finished plan as tuples, one a step, each before its inputs. */
#pragma once

#include "engine/core/trace.h"
#include "engine/plan/plan.h"

/*
 * Every tuple has `step`, its number; `parent`, but for the first; `operator`; and perhaps `detail` and
 * `order`. A request to a shard also has `collection`, `shard`, `handler` and `params`.
 */
ss_values ss_plan_steps(ss_query *query, const ss_plan *plan);

/* A finished plan that gives those tuples. */
const ss_plan *ss_plan_explain(ss_query *query, const ss_plan *plan);

/*
 * The same for the steps that ran, with `rows`, `bytes` and `ms`. Each request is a step of its own, which
 * also has `sent_ms` and `read_whole`.
 */
const ss_plan *ss_plan_analysis(ss_query *query, const ss_trace *trace);
