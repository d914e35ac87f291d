/*
 * A replica's host is, in this order: an address; the name of one of the upstream's servers, which nginx
 * resolved at start; "localhost", which is Solr's word for its own machine and so means the seeds'; or a
 * name for the resolver.
 */

#include "nginx/replica.h"

static void add_address(ngx_http_solrstream_replica_t *replica, struct sockaddr *sockaddr, socklen_t socklen)
{
    ngx_array_t *networks = replica->backend->balancer->networks;
    ngx_addr_t address = {.sockaddr = ngx_palloc(replica->pool, socklen), .socklen = socklen};

    address.name.data = ngx_pnalloc(replica->pool, NGX_SOCKADDR_STRLEN);
    if (address.sockaddr == NULL || address.name.data == NULL) {
        return;
    }
    ngx_memcpy(address.sockaddr, sockaddr, socklen);
    ngx_inet_set_port(address.sockaddr, replica->port);
    address.name.len = ngx_sock_ntop(address.sockaddr, socklen, address.name.data, NGX_SOCKADDR_STRLEN, 1);

    if (networks && ngx_cidr_match(sockaddr, networks) != NGX_OK) {
        ngx_log_error(NGX_LOG_ERR, replica->pool->log, 0,
                      "solrstream: replica address %V is outside the networks of \"solrstream_balancer\"",
                      &address.name);
        return;
    }

    ngx_addr_t *last = ngx_array_push(&replica->addresses);
    if (last == NULL) {
        return;
    }
    *last = address;

    /* Solr listens on IPv4 unless told otherwise, so such an address is tried first. */
    ngx_addr_t *first = replica->addresses.elts;
    if (sockaddr->sa_family == AF_INET && first->sockaddr->sa_family != AF_INET) {
        *last = *first;
        *first = address;
    }
}

/* Whether `name`, which may end in a port, is `host`. */
static bool names_host(ngx_str_t name, ngx_str_t host)
{
    return name.len >= host.len && ngx_strncasecmp(name.data, host.data, host.len) == 0 &&
           (name.len == host.len || name.data[host.len] == ':');
}

/* Adds the addresses of the first seed that is called `host`, or of the very first if that is NULL. */
static bool add_seed(ngx_http_solrstream_replica_t *replica, ngx_str_t *host)
{
    ngx_array_t *servers = replica->backend->balancer->upstream->servers;

    for (ngx_uint_t i = 0; i < servers->nelts; i++) {
        ngx_http_upstream_server_t *seed = (ngx_http_upstream_server_t *)servers->elts + i;

        if (seed->naddrs == 0 || seed->addrs[0].sockaddr->sa_family == AF_UNIX ||
            (host && !names_host(seed->name, *host))) {
            continue;
        }
        for (ngx_uint_t j = 0; j < seed->naddrs; j++) {
            add_address(replica, seed->addrs[j].sockaddr, seed->addrs[j].socklen);
        }
        return true;
    }
    return false;
}

static void resolved(ngx_resolver_ctx_t *ctx)
{
    ngx_http_solrstream_replica_t *replica = ctx->data;
    bool waited = ctx->async;

    if (ctx->state != NGX_OK) {
        ngx_log_error(NGX_LOG_ERR, replica->pool->log, 0,
                      "solrstream: replica host \"%V\" could not be resolved (%i: %s)", &ctx->name,
                      ctx->state, ngx_resolver_strerror(ctx->state));
    } else {
        for (ngx_uint_t i = 0; i < ctx->naddrs; i++) {
            add_address(replica, ctx->addrs[i].sockaddr, ctx->addrs[i].socklen);
        }
    }

    ngx_http_solrstream_replica_cancel(replica);
    if (waited) {
        replica->handler(replica);
    }
}

static void resolve(ngx_http_solrstream_replica_t *replica)
{
    ngx_http_core_loc_conf_t *clcf = replica->backend->location;
    /* The resolver changes the name in place. */
    ngx_str_t name = {replica->host.len, ngx_pstrdup(replica->pool, &replica->host)};
    ngx_resolver_ctx_t *ctx = name.data ? ngx_resolve_start(clcf->resolver, NULL) : NULL;

    if (ctx == NULL) {
        return;
    }
    if (ctx == NGX_NO_RESOLVER) { /* NOLINT(performance-no-int-to-ptr): nginx's own constant */
        ngx_log_error(NGX_LOG_ERR, replica->pool->log, 0,
                      "solrstream: Solr has a replica on host \"%V\": "
                      "add that name as a \"server\" to upstream \"%V\", or define a \"resolver\"",
                      &name, &replica->backend->balancer->upstream->host);
        return;
    }

    ctx->name = name;
    ctx->handler = resolved;
    ctx->data = replica;
    ctx->timeout = clcf->resolver_timeout;
    replica->resolving = ctx;

    if (ngx_resolve_name(ctx) != NGX_OK) {
        replica->resolving = NULL;
    }
}

ngx_int_t ngx_http_solrstream_replica_find(ngx_http_solrstream_replica_t *replica)
{
    static const ngx_str_t localhost = ngx_string("localhost");
    ngx_addr_t literal;

    if (ngx_array_init(&replica->addresses, replica->pool, 2, sizeof(ngx_addr_t)) != NGX_OK) {
        return NGX_OK;
    }
    if (ngx_parse_addr(replica->pool, &literal, replica->host.data, replica->host.len) == NGX_OK) {
        add_address(replica, literal.sockaddr, literal.socklen);
        return NGX_OK;
    }
    if (add_seed(replica, &replica->host) ||
        (names_host(replica->host, localhost) && add_seed(replica, NULL))) {
        return NGX_OK;
    }

    resolve(replica);
    return replica->resolving ? NGX_AGAIN : NGX_OK;
}

void ngx_http_solrstream_replica_cancel(ngx_http_solrstream_replica_t *replica)
{
    if (replica->resolving) {
        ngx_resolve_name_done(replica->resolving);
        replica->resolving = NULL;
    }
}
