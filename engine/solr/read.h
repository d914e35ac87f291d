/* The two kinds of request whose answers are streamed into batches: documents, and facet buckets. */
#pragma once

#include "engine/core/batch.h"
#include "engine/solr/key_filter.h"

typedef struct {
    const ss_name *name;
    const ss_field *field; /* or NULL, and then: */
    ss_str function;       /* "score", or a function query that the policy allows */
} ss_scan_column;

typedef SS_LIST(ss_scan_column) ss_scan_columns;

typedef enum {
    SS_READ_EXPORT,
    SS_READ_PAGE,   /* one /select */
    SS_READ_CURSOR, /* /select, page after page */
    SS_READ_STREAM, /* a worker's /stream */
} ss_read_method;

/* A value of each document, under the key that Solr's answer gives it. */
typedef struct {
    ss_str key;
    const ss_name *name;
} ss_answer_column;

typedef struct {
    const ss_shard *shard;
    ss_read_method method;
    ss_params params;
    ss_key_filters key_filters;
    bool may_be_large; /* more than the connection would hold while nobody reads */
    SS_LIST(ss_answer_column) columns;
    ss_strs patterns;
    ss_names doubtful; /* columns in which a missing value, or a real zero, fails the read with SS_INEXACT */
    int64_t rows;      /* of a page */
    uint32_t batch_rows; /* to save memory where many shards are read at once; 0 for the usual */
} ss_document_read;

/* A metric of each bucket, under its key in the answer. */
typedef struct {
    ss_str key;
    const ss_name *name;
    const ss_field *field; /* whose type the value gets; NULL for a count */
} ss_bucket_metric;

/*
 * Nested terms facets named "by", one per key, as one row per innermost bucket; the bucket of the
 * documents without a value has a null key. With no key, the one row is that of all matches.
 */
typedef struct {
    const ss_shard *shard;
    ss_params params;
    ss_key_filters key_filters;
    ss_scan_columns keys;
    const ss_name *count;
    SS_LIST(ss_bucket_metric) metrics;
    /* The answer is exact only if no more documents match than this, and none matches its facet "doubts". */
    int64_t max_matches;
    bool has_doubts;
} ss_bucket_read;

typedef struct ss_document_reader ss_document_reader;
typedef struct ss_bucket_reader ss_bucket_reader;

/* The path under the core that such a read asks. */
const char *ss_documents_handler(const ss_document_read *read);

/* Opening sends the request, and does not wait. Reading fills `out` with the next rows: none at the end. */
ss_document_reader *ss_documents_open(ss_query *query, const ss_document_read *read);
bool ss_documents_read(ss_document_reader *reader, ss_builder *out);
void ss_documents_close(ss_document_reader *reader);

/* An answer that is not exact fails with SS_INEXACT before its first row. */
ss_bucket_reader *ss_buckets_open(ss_query *query, const ss_bucket_read *read);
bool ss_buckets_read(ss_bucket_reader *reader, ss_builder *out);
void ss_buckets_close(ss_bucket_reader *reader);
