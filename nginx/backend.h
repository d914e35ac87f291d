/* A backend is one way to Solr: an inner location and a prefix under it. */
#pragma once

#include "nginx/balancer.h"
#include "nginx/module.h"

struct ngx_http_solrstream_backend_s {
    ngx_str_t prefix;
    ngx_http_core_loc_conf_t *location;
    /* The location's proxy settings, without those that would change or replace Solr's answer. */
    ngx_http_upstream_conf_t proxy;
    ngx_http_solrstream_balancer_t *balancer; /* NULL if the upstream has none */
    ss_catalog *catalog;
    ngx_http_solrstream_backend_t *next;
};

/* The backend for `prefix` in the server that is being merged. If there is none, *problem says why. */
ngx_http_solrstream_backend_t *ngx_http_solrstream_backend(ngx_conf_t *cf, ngx_str_t prefix,
                                                           const char **problem);
