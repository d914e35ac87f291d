/* Turns a scan into requests to the shards, and the steps that put their answers together. */
#pragma once

#include "engine/plan/plan.h"

/* The most rows that one /select is asked for. Beyond it, a shard's heap would pay for the size of the page.
 */
enum { SS_PAGE_ROWS = 10000 };

/* `plan` is a scan. NULL on failure. */
const ss_plan *ss_plan_requests(ss_query *query, const ss_plan *plan);

/* The same for a scan with keys and no limit, as a sort of what the shards send in their cheapest order. */
ss_plan *ss_plan_unsorted_requests(ss_query *query, const ss_plan *plan);

/* Whether it is a number or a date whose missing values belong at the end. */
bool ss_key_has_gaps_last(const ss_scan *scan, const ss_scan_key *key);

/*
 * The same as ss_plan_requests() for a scan of one page, but such keys are sorted by plainly. It fails with
 * SS_INEXACT, before its first row, where that may have made a difference.
 */
const ss_plan *ss_plan_hopeful_requests(ss_query *query, const ss_plan *plan);

/* Whether /select would give the scan's columns otherwise than it wants them. */
bool ss_page_would_differ(const ss_scan *scan);

/* Up to this many rows, reading a source whole costs less than one more round of requests. */
enum { SS_SMALL_SOURCE = 20000 };

/* What finds the scan's matches; and the same for one shard's own. */
ss_params ss_search_params(ss_query *query, const ss_scan *scan);
ss_params ss_shard_params(ss_query *query, const ss_scan *scan);

/* Whether /export can give the scan's columns as it wants them. */
bool ss_scan_is_exportable(const ss_scan *scan);

/* Whether the gateway orders the field's values as the shards do, and they can sort and facet by it. */
static inline bool ss_field_is_key(const ss_field *field)
{
    return field && ss_field_is_columnar(field) && !field->multi_valued;
}

/* False if the search picks its best few among the matches, so that a further filter would bring in others.
 */
bool ss_scan_can_be_narrowed(const ss_scan *scan);
