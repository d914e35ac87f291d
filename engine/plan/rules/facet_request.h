/* An aggregate as nested facets, and the request that asks one shard for them. */
#pragma once

#include "engine/plan/rules/tree.h"
#include "engine/solr/profile.h"
#include "engine/solr/query/literal.h"

typedef struct {
    ss_scan_column column; /* named as the aggregate's key */
    const ss_profile *profile;
    ss_values bounds;     /* of ranges; empty for a bucket per value */
    bool keeps_outsiders; /* a value that is in no range stays itself, and does not become null */
    const char *method;   /* Solr's, or NULL for its own choice */
} ss_facet_level;

/* Such a facet has no bucket for the documents without a value, which need a request of their own. */
static inline bool ss_facet_level_omits_gaps(const ss_facet_level *level)
{
    return level->bounds.count || (level->method && strcmp(level->method, "stream") == 0);
}

typedef struct {
    const ss_scan *scan;
    SS_LIST(ss_facet_level) levels; /* outermost first */
    const ss_name *count;
    SS_LIST(ss_bucket_metric) metrics;
    ss_strs functions; /* of the metrics */
    ss_strs doubts;    /* queries for documents that would make the answer wrong */
    int64_t max_matches;
    int64_t pages; /* ranges of the only key that are asked for in turn */
} ss_facets;

/* Has the shards check that every match has a value in the field. */
void ss_facets_assume_present(ss_query *query, ss_facets *facets, const ss_field *field);

/* Has them check that any value in the field lies between the bounds. */
void ss_facets_assume_within(ss_query *query, ss_facets *facets, const ss_field *field, ss_bound low,
                             ss_bound high);

/* The buckets of one shard, for the documents that match `page` unless that is empty. */
ss_plan *ss_facets_read(ss_query *query, const ss_facets *facets, const ss_shard *shard, ss_str page);

/* Nests the levels and picks their methods. False if an export would be faster. */
bool ss_facets_arrange(ss_planner *planner, ss_facets *facets);

/* The buckets of all shards, in order where they have one, with no request too large for a shard's heap. */
const ss_plan *ss_facets_read_all(ss_query *query, ss_facets *facets);
