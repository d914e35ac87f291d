/* solrstream_balancer: sends each fetch to the replica that the engine chose. */
#pragma once

#include "nginx/module.h"

typedef struct {
    ngx_http_upstream_srv_conf_t *upstream;   /* NULL without the directive */
    ngx_array_t *networks;                    /* of ngx_cidr_t; NULL if replicas may be anywhere */
    ngx_http_upstream_init_peer_pt init_seed; /* nginx's round robin */
} ngx_http_solrstream_balancer_t;

void *ngx_http_solrstream_balancer_create(ngx_conf_t *cf);
char *ngx_http_solrstream_balancer(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);

/* Fails if a later directive has taken a balancer's place. */
ngx_int_t ngx_http_solrstream_balancer_check(ngx_conf_t *cf);

/* NULL if the upstream has none. */
ngx_http_solrstream_balancer_t *ngx_http_solrstream_balancer_of(ngx_http_upstream_srv_conf_t *upstream);

/* Has a subrequest try these addresses (ngx_addr_t, at least one) in order, instead of the seeds. */
void ngx_http_solrstream_balancer_direct(ngx_http_request_t *sr, ngx_array_t *addresses);
