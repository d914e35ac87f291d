/* The result of clustering the rows of a matrix. */
#pragma once

#include "evaluators/numeric/matrix.h"

#define SS_NOISE UINT32_MAX

typedef struct {
    ss_object object;
    const ss_matrix *points;
    size_t count;
    const uint32_t *members; /* the rows of each cluster in turn, in order */
    const size_t *starts;    /* count + 1 places in `members` */
    ss_value summary;        /* the rest is the caller's to set, from the query's arena */
    ss_value centroids;      /* a matrix, or null */
    ss_value memberships;    /* likewise */
} ss_clusters;

/* `cluster_of` holds, for each row, a number below `count`, or SS_NOISE. */
ss_clusters *ss_result_clusters(ss_call *call, const ss_matrix *points, const uint32_t *cluster_of,
                                size_t count, ss_value *result);

/* Makes *result a matrix of these rows of `source`, with their labels. */
ss_matrix *ss_result_rows(ss_call *call, const ss_matrix *source, const uint32_t *rows, size_t count,
                          ss_value *result);
