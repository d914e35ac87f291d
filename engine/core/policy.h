/* What the operator lets one endpoint's clients do. */
#pragma once

#include "engine/core/str.h"

typedef enum {
    SS_ALLOW_SOLR_SYNTAX = 1 << 0,
    SS_ALLOW_WRITES = 1 << 1,
    SS_ALLOW_JOBS = 1 << 2,
    SS_ALLOW_WORKERS = 1 << 3,
    SS_ALLOW_SHARED_VARIABLES = 1 << 4,
    SS_ALLOW_ALL = (1 << 5) - 1
} ss_allow;

typedef struct {
    bool all_collections;
    const ss_str *collections;
    size_t collection_count;
    const ss_str *zk_hosts; /* values of zkHost that mean this cluster, and so are ignored */
    size_t zk_host_count;
    unsigned allow; /* a set of ss_allow */
    size_t max_memory;
    uint64_t max_spill;
    size_t max_buckets;  /* in one shard's answer */
    uint64_t timeout_ms; /* 0 for none */
} ss_policy;
