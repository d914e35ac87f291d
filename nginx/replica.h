/* Turns the host that Solr advertises for a replica into addresses, without blocking. */
#pragma once

#include "nginx/backend.h"

typedef struct ngx_http_solrstream_replica_s ngx_http_solrstream_replica_t;

struct ngx_http_solrstream_replica_s {
    ngx_http_solrstream_backend_t *backend; /* one with a balancer */
    ngx_pool_t *pool;
    ngx_str_t host;
    in_port_t port;
    /* Called when a search that had to wait is over. */
    void (*handler)(ngx_http_solrstream_replica_t *replica);

    ngx_array_t addresses; /* of ngx_addr_t: the result. If there is none, the log says why. */
    ngx_resolver_ctx_t *resolving;
};

/* NGX_OK if the search is over, NGX_AGAIN if it waits for the resolver. */
ngx_int_t ngx_http_solrstream_replica_find(ngx_http_solrstream_replica_t *replica);
void ngx_http_solrstream_replica_cancel(ngx_http_solrstream_replica_t *replica);
