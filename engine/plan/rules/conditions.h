/* A condition over a scan's columns, as a query for its shards. */
#pragma once

#include "engine/plan/rules/tree.h"

typedef enum {
    SS_QUERY_NONE,  /* there is none; what was written is to be dropped */
    SS_QUERY_WIDER, /* it matches every document that meets the condition, and a few more */
    SS_QUERY_EXACT,
} ss_query_fit;

/* Appends one clause. A document that lacks a field of the condition never meets it. */
ss_query_fit ss_put_condition(ss_buffer *out, const ss_scan *scan, const ss_scalar *condition);
