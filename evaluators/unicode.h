/* UTF-8 text by character. Letter case follows Unicode's rules for no language in particular. */
#pragma once

#include "engine/core/query.h"

/* ß gives SS, so the length may change. */
ss_str ss_upper_case(ss_arena *arena, ss_str text);
ss_str ss_lower_case(ss_arena *arena, ss_str text);

/* Negative if `a` comes first. */
int ss_compare_ignoring_case(ss_query *query, ss_str a, ss_str b);

/* The first `count` code points, or all of a shorter text. */
ss_str ss_first_characters(ss_query *query, ss_str text, uint64_t count);
