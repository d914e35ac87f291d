/*
 * Finds and checks the inner location when the configuration is loaded.
 *
 * Fetches go straight to that location's proxy handler and pass through no phase, so nothing that the
 * server does to requests (rewrites, regular-expression locations, limits, access checks) applies to them.
 */

#include "nginx/backend.h"

/* What one fetch reads ahead of the engine. */
#define FETCH_BUFFER_SIZE ((size_t)64 * 1024)

extern ngx_module_t ngx_http_proxy_module;

/* The prefix location in `parent` that is the longest match for `path`, or NULL. */
static ngx_http_core_loc_conf_t *match_location(ngx_http_core_loc_conf_t *parent, ngx_str_t path)
{
    ngx_http_core_loc_conf_t *best = NULL;

    if (parent->locations == NULL) {
        return NULL;
    }
    for (ngx_queue_t *q = ngx_queue_head(parent->locations); q != ngx_queue_sentinel(parent->locations);
         q = ngx_queue_next(q)) {
        ngx_http_core_loc_conf_t *clcf = ((ngx_http_location_queue_t *)q)->inclusive;

        if (clcf && clcf->name.len <= path.len &&
            ngx_strncmp(clcf->name.data, path.data, clcf->name.len) == 0 &&
            (best == NULL || clcf->name.len > best->name.len)) {
            best = clcf;
        }
    }
    return best;
}

static ngx_http_core_loc_conf_t *find_location(ngx_conf_t *cf, ngx_str_t path)
{
    ngx_http_core_srv_conf_t *cscf = ngx_http_conf_get_module_srv_conf(cf, ngx_http_core_module);
    ngx_http_core_loc_conf_t *server = cscf->ctx->loc_conf[ngx_http_core_module.ctx_index];
    ngx_http_core_loc_conf_t *found = NULL;

    for (ngx_http_core_loc_conf_t *clcf = match_location(server, path); clcf;
         clcf = match_location(clcf, path)) {
        found = clcf;
    }
    return found;
}

/* The proxy module's configuration is private, but starts with this public part. */
static ngx_http_upstream_conf_t *proxy_settings(ngx_http_core_loc_conf_t *location)
{
    return location->loc_conf[ngx_http_proxy_module.ctx_index];
}

/* The rewrite module's configuration starts with the location's compiled directives. */
static bool has_rewrites(ngx_conf_t *cf, ngx_http_core_loc_conf_t *location)
{
    ngx_module_t *rewrite = ngx_http_solrstream_find_module(cf, "ngx_http_rewrite_module");

    return rewrite && *(ngx_array_t **)location->loc_conf[rewrite->ctx_index] != NULL;
}

static const char *check_location(ngx_conf_t *cf, ngx_http_core_loc_conf_t *location)
{
    if (location == NULL) {
        return "this server has no prefix location for that path";
    }
    if (!location->internal) {
        return "the location for that path must be \"internal\"";
    }
    if (proxy_settings(location)->upstream == NULL) {
        return "the location for that path must have a \"proxy_pass\" without variables";
    }
    if (has_rewrites(cf, location)) {
        return "the location for that path cannot have \"rewrite\", \"set\", \"if\" or \"return\"";
    }
    return NULL;
}

static void neutralise(ngx_http_upstream_conf_t *proxy)
{
#if (NGX_HTTP_CACHE)
    proxy->cache = 0;
#endif
    proxy->store = 0;
    proxy->intercept_errors = 0;
    proxy->ignore_headers = ~(ngx_uint_t)0; /* X-Accel-Redirect and its kin */
    proxy->ignore_client_abort = 1;         /* the driver watches the client */
    proxy->buffer_size = FETCH_BUFFER_SIZE;

    /* nginx tries the next seed or address, and replaces a stale connection. Statuses are the engine's. */
    proxy->next_upstream =
        NGX_HTTP_UPSTREAM_FT_ERROR | NGX_HTTP_UPSTREAM_FT_TIMEOUT | NGX_HTTP_UPSTREAM_FT_NON_IDEMPOTENT;
    proxy->next_upstream_tries = 0;
    proxy->next_upstream_timeout = 0;
}

static void destroy_catalog(void *catalog)
{
    ss_catalog_destroy(catalog);
}

static ngx_http_solrstream_backend_t *create_backend(ngx_conf_t *cf, ngx_http_core_loc_conf_t *location,
                                                     ngx_str_t prefix)
{
    ngx_http_solrstream_backend_t *backend = ngx_pcalloc(cf->pool, sizeof(*backend));
    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(cf->pool, 0);
    if (backend == NULL || cleanup == NULL) {
        return NULL;
    }

    /* It is still empty when the workers are forked, and each fills its own copy. */
    backend->catalog = ss_catalog_create();
    if (backend->catalog == NULL) {
        return NULL;
    }
    cleanup->handler = destroy_catalog;
    cleanup->data = backend->catalog;

    backend->prefix = prefix;
    backend->location = location;
    backend->proxy = *proxy_settings(location);
    neutralise(&backend->proxy);
    backend->balancer = ngx_http_solrstream_balancer_of(backend->proxy.upstream);
    return backend;
}

ngx_http_solrstream_backend_t *ngx_http_solrstream_backend(ngx_conf_t *cf, ngx_str_t prefix,
                                                           const char **problem)
{
    ngx_http_core_loc_conf_t *location = find_location(cf, prefix);

    *problem = check_location(cf, location);
    if (*problem) {
        return NULL;
    }

    ngx_http_solrstream_loc_conf_t *inner = location->loc_conf[ngx_http_solrstream_module.ctx_index];
    ngx_http_solrstream_backend_t **slot = &inner->backends;

    while (*slot && ngx_strcmp((*slot)->prefix.data, prefix.data) != 0) {
        slot = &(*slot)->next;
    }
    if (*slot == NULL) {
        *slot = create_backend(cf, location, prefix);
    }
    return *slot;
}
