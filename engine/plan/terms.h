/* The plan nodes that rank the indexed terms of a field, by how they occur in the matches of a search. */
#pragma once

#include "engine/plan/plan.h"

struct ss_term_ranking {
    const ss_source *source;
    ss_params search;
    const ss_field *field;
    int64_t limit;
    union {
        /* A term must be within these on some shard. A frequency below 1 is a share of its documents. */
        struct {
            double min_doc_freq, max_doc_freq;
            int64_t min_length;
        } significant;
        struct {
            ss_str set;
            const ss_field *outcome;
            int64_t positive_label;
        } features;
    };
};
