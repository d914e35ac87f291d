/* The module's record and its configuration. */
#pragma once

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>
#include <ngx_thread_pool.h>

#include "engine/engine.h"

typedef struct ngx_http_solrstream_backend_s ngx_http_solrstream_backend_t;

typedef struct {
    ngx_msec_t results_timeout;
    size_t results_max_size;
    size_t variables_size;

    ngx_shm_zone_t *variables;      /* NULL while no location allows them */
    ngx_array_t folders;            /* of ngx_path_t *: the endpoints' temp_path */
    ngx_thread_pool_t *thread_pool; /* NULL while no location serves queries */
} ngx_http_solrstream_main_conf_t;

typedef struct {
    ngx_str_t prefix;
    ngx_str_t file; /* with `line`, where the solrstream directive stands */
    ngx_uint_t line;

    ngx_array_t *collections; /* of ss_str */
    ngx_array_t *zk_hosts;    /* of ss_str */
    ngx_uint_t allow;
    size_t max_memory;
    size_t max_spill;
    ngx_int_t max_buckets;
    ngx_msec_t timeout;
    ngx_path_t *temp_path;
    ngx_http_complex_value_t *caller;

    /* Set in a location that serves queries. */
    ngx_http_solrstream_backend_t *backend;
    ss_policy policy;

    /* Set in an inner location: the list of backends that lead through it. */
    ngx_http_solrstream_backend_t *backends;
} ngx_http_solrstream_loc_conf_t;

extern ngx_module_t ngx_http_solrstream_module;

static inline ss_str ngx_http_solrstream_str(ngx_str_t s)
{
    return (ss_str){(const char *)s.data, s.len};
}

/* One of the modules that nginx may have been built without; NULL if it was. */
static inline ngx_module_t *ngx_http_solrstream_find_module(ngx_conf_t *cf, const char *name)
{
    for (ngx_module_t **module = cf->cycle->modules; *module; module++) {
        if (ngx_strcmp((*module)->name, name) == 0) {
            return *module;
        }
    }
    return NULL;
}
