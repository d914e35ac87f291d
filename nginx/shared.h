/* The zone that holds shared variables for all workers. It outlives a reload, but not a restart. */
#pragma once

#include "nginx/module.h"

/* For each endpoint that allows them. */
ngx_int_t ngx_http_solrstream_shared_add(ngx_conf_t *cf);

/* Keeps the contract of ss_host's shared. */
void ngx_http_solrstream_shared_call(ngx_http_request_t *r, ss_shared_call *call);
