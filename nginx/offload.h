/* Runs a query's job on a thread pool. nginx keeps the request in memory until the job is over. */
#pragma once

#include "nginx/module.h"

typedef struct ngx_http_solrstream_offload_s ngx_http_solrstream_offload_t;

struct ngx_http_solrstream_offload_s {
    ngx_http_request_t *request;
    /* Called from the event loop when the job is over. */
    void (*handler)(ngx_http_solrstream_offload_t *offload);

    ss_job *job;           /* NULL unless one runs or waits for a thread */
    _Atomic bool unwanted; /* a job that has not begun is skipped, so the session must not run again */
    ngx_thread_task_t task;
};

/* Keeps the contract of ss_host's offload. */
bool ngx_http_solrstream_offload_start(ngx_http_solrstream_offload_t *offload, ss_job *job);
