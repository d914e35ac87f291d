/* Results that clients fetch in frames, from whichever worker takes their next request. */
#pragma once

#include "nginx/module.h"

/* The dealings of one request with them. */
typedef struct {
    ngx_http_request_t *request;
    u_char *draft; /* the path of the file that it is writing, or NULL */
} ngx_http_solrstream_results_t;

/* Keeps the contract of ss_host's result. */
void ngx_http_solrstream_results_call(ngx_http_solrstream_results_t *results, ss_result_call *call);

/* Removes a draft that was not kept. */
void ngx_http_solrstream_results_end(ngx_http_solrstream_results_t *results);

/* Together, these have abandoned results removed from each folder that the configuration names. */
ngx_int_t ngx_http_solrstream_results_watch(ngx_conf_t *cf, ngx_path_t *folder);
ngx_int_t ngx_http_solrstream_results_init_process(ngx_cycle_t *cycle);
