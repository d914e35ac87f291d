/*
 * The upstream's servers are seeds. A fetch that names a replica goes to that replica's address, listed or
 * not; every other request gets nginx's round robin. `keepalive` wraps both, and so reuses connections by
 * address.
 */

#include "nginx/balancer.h"

static ngx_int_t get_peer(ngx_peer_connection_t *pc, void *data)
{
    ngx_array_t *addresses = data;
    /* nginx gives back the try that it spent on a stale connection, so that address comes up again. */
    ngx_addr_t *address = (ngx_addr_t *)addresses->elts + (addresses->nelts - pc->tries);

    pc->cached = 0;
    pc->connection = NULL;
    pc->sockaddr = address->sockaddr;
    pc->socklen = address->socklen;
    pc->name = &address->name;
    return NGX_OK;
}

static void free_peer(ngx_peer_connection_t *pc, void *data, ngx_uint_t state)
{
    pc->tries--;
}

#if (NGX_HTTP_SSL)

static ngx_int_t set_no_session(ngx_peer_connection_t *pc, void *data)
{
    return NGX_OK;
}

static void save_no_session(ngx_peer_connection_t *pc, void *data)
{
}

#endif

static ngx_int_t init_peer(ngx_http_request_t *r, ngx_http_upstream_srv_conf_t *upstream)
{
    ngx_array_t *addresses = r == r->main ? NULL : ngx_http_get_module_ctx(r, ngx_http_solrstream_module);
    ngx_peer_connection_t *peer = &r->upstream->peer;

    if (addresses == NULL) {
        return ngx_http_solrstream_balancer_of(upstream)->init_seed(r, upstream);
    }

    peer->data = addresses;
    peer->tries = addresses->nelts;
    peer->get = get_peer;
    peer->free = free_peer;
#if (NGX_HTTP_SSL)
    peer->set_session = set_no_session;
    peer->save_session = save_no_session;
#endif
    return NGX_OK;
}

static ngx_int_t init_upstream(ngx_conf_t *cf, ngx_http_upstream_srv_conf_t *upstream)
{
    if (ngx_http_upstream_init_round_robin(cf, upstream) != NGX_OK) {
        return NGX_ERROR;
    }
    ngx_http_solrstream_balancer_of(upstream)->init_seed = upstream->peer.init;
    upstream->peer.init = init_peer;
    return NGX_OK;
}

static char *parse_networks(ngx_conf_t *cf, ngx_http_solrstream_balancer_t *balancer)
{
    ngx_str_t *value = cf->args->elts;

    balancer->networks = ngx_array_create(cf->pool, cf->args->nelts, sizeof(ngx_cidr_t));
    if (balancer->networks == NULL) {
        return NGX_CONF_ERROR;
    }
    for (ngx_uint_t i = 1; i < cf->args->nelts; i++) {
        ngx_cidr_t *network = ngx_array_push(balancer->networks);
        if (network == NULL) {
            return NGX_CONF_ERROR;
        }

        ngx_int_t rc = ngx_ptocidr(&value[i], network);
        if (rc == NGX_ERROR) {
            ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                               "invalid network \"%V\" in \"solrstream_balancer\" directive", &value[i]);
            return NGX_CONF_ERROR;
        }
        if (rc == NGX_DONE) {
            ngx_conf_log_error(NGX_LOG_WARN, cf, 0, "low address bits of %V are meaningless", &value[i]);
        }
    }
    return NGX_CONF_OK;
}

void *ngx_http_solrstream_balancer_create(ngx_conf_t *cf)
{
    return ngx_pcalloc(cf->pool, sizeof(ngx_http_solrstream_balancer_t));
}

char *ngx_http_solrstream_balancer(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_solrstream_balancer_t *balancer = conf;
    ngx_http_upstream_srv_conf_t *upstream = ngx_http_conf_get_module_srv_conf(cf, ngx_http_upstream_module);

    if (balancer->upstream) {
        return "is duplicate";
    }
    if (upstream->peer.init_upstream) {
        return "must come before \"keepalive\", and cannot be combined with another balancing method";
    }

    balancer->upstream = upstream;
    upstream->peer.init_upstream = init_upstream;
    return cf->args->nelts > 1 ? parse_networks(cf, balancer) : NGX_CONF_OK;
}

ngx_int_t ngx_http_solrstream_balancer_check(ngx_conf_t *cf)
{
    ngx_http_upstream_main_conf_t *umcf = ngx_http_conf_get_module_main_conf(cf, ngx_http_upstream_module);
    ngx_http_upstream_srv_conf_t **upstreams = umcf->upstreams.elts;

    for (ngx_uint_t i = 0; i < umcf->upstreams.nelts; i++) {
        ngx_http_solrstream_balancer_t *balancer = ngx_http_solrstream_balancer_of(upstreams[i]);

        if (balancer && balancer->init_seed == NULL) {
            ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
                          "\"solrstream_balancer\" cannot be combined with another balancing method "
                          "in upstream \"%V\" in %s:%ui",
                          &upstreams[i]->host, upstreams[i]->file_name, upstreams[i]->line);
            return NGX_ERROR;
        }
    }
    return NGX_OK;
}

ngx_http_solrstream_balancer_t *ngx_http_solrstream_balancer_of(ngx_http_upstream_srv_conf_t *upstream)
{
    /* A proxy_pass to a bare address makes an upstream without a block. */
    if (upstream->srv_conf == NULL) {
        return NULL;
    }

    ngx_http_solrstream_balancer_t *balancer =
        ngx_http_conf_upstream_srv_conf(upstream, ngx_http_solrstream_module);
    return balancer->upstream ? balancer : NULL;
}

void ngx_http_solrstream_balancer_direct(ngx_http_request_t *sr, ngx_array_t *addresses)
{
    ngx_http_set_ctx(sr, addresses, ngx_http_solrstream_module);
}
