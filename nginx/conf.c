#include "nginx/conf.h"

#include "nginx/backend.h"
#include "nginx/handler.h"
#include "nginx/results.h"
#include "nginx/shared.h"

#define DEFAULT_MAX_MEMORY ((size_t)256 * 1024 * 1024)
#define DEFAULT_MAX_BUCKETS 400000
#define DEFAULT_MAX_SPILL ((size_t)4 * 1024 * 1024 * 1024)
#define DEFAULT_TIMEOUT_MS 300000
#define DEFAULT_CALLER "$remote_addr $http_authorization"
#define DEFAULT_RESULTS_TIMEOUT_MS 600000
#define DEFAULT_RESULTS_MAX_SIZE ((size_t)16 * 1024 * 1024 * 1024)
#define DEFAULT_VARIABLES_SIZE ((size_t)64 * 1024 * 1024)

void *ngx_http_solrstream_create_main_conf(ngx_conf_t *cf)
{
    ngx_http_solrstream_main_conf_t *conf = ngx_pcalloc(cf->pool, sizeof(*conf));
    if (conf == NULL || ngx_array_init(&conf->folders, cf->pool, 1, sizeof(ngx_path_t *)) != NGX_OK) {
        return NULL;
    }

    conf->results_timeout = NGX_CONF_UNSET_MSEC;
    conf->results_max_size = NGX_CONF_UNSET_SIZE;
    conf->variables_size = NGX_CONF_UNSET_SIZE;
    return conf;
}

char *ngx_http_solrstream_init_main_conf(ngx_conf_t *cf, void *conf)
{
    ngx_http_solrstream_main_conf_t *smcf = conf;

    ngx_conf_init_msec_value(smcf->results_timeout, DEFAULT_RESULTS_TIMEOUT_MS);
    ngx_conf_init_size_value(smcf->results_max_size, DEFAULT_RESULTS_MAX_SIZE);
    ngx_conf_init_size_value(smcf->variables_size, DEFAULT_VARIABLES_SIZE);
    return NGX_CONF_OK;
}

void *ngx_http_solrstream_create_loc_conf(ngx_conf_t *cf)
{
    ngx_http_solrstream_loc_conf_t *conf = ngx_pcalloc(cf->pool, sizeof(*conf));
    if (conf == NULL) {
        return NULL;
    }

    conf->collections = NGX_CONF_UNSET_PTR;
    conf->zk_hosts = NGX_CONF_UNSET_PTR;
    conf->allow = NGX_CONF_UNSET_UINT;
    conf->max_memory = NGX_CONF_UNSET_SIZE;
    conf->max_spill = NGX_CONF_UNSET_SIZE;
    conf->max_buckets = NGX_CONF_UNSET;
    conf->timeout = NGX_CONF_UNSET_MSEC;
    conf->caller = NGX_CONF_UNSET_PTR;
    return conf;
}

/* Returns what is wrong with the policy, or NULL. */
static const char *build_policy(ngx_http_solrstream_loc_conf_t *conf)
{
    ss_policy *policy = &conf->policy;

    if (conf->collections == NULL) {
        return "no \"solrstream_collections\" says what may be read";
    }

    const ss_str *names = conf->collections->elts;

    if (ss_str_is(names[0], "*")) {
        policy->all_collections = true;
    } else if (conf->allow & SS_ALLOW_SOLR_SYNTAX) {
        return "\"solrstream_allow solr_syntax\" (or \"all\") lets a query read any collection, "
               "so \"solrstream_collections\" must be \"*\"";
    } else {
        policy->collections = names;
        policy->collection_count = conf->collections->nelts;
    }

    if (conf->zk_hosts) {
        policy->zk_hosts = conf->zk_hosts->elts;
        policy->zk_host_count = conf->zk_hosts->nelts;
    }
    policy->allow = (unsigned)conf->allow;
    policy->max_memory = conf->max_memory;
    policy->max_spill = conf->max_spill;
    policy->max_buckets = (size_t)conf->max_buckets;
    policy->timeout_ms = conf->timeout;
    return NULL;
}

static ngx_http_complex_value_t *default_caller(ngx_conf_t *cf)
{
    ngx_str_t text = ngx_string(DEFAULT_CALLER);
    ngx_http_complex_value_t *caller = ngx_palloc(cf->pool, sizeof(*caller));
    ngx_http_compile_complex_value_t compiler = {.cf = cf, .value = &text, .complex_value = caller};

    return caller && ngx_http_compile_complex_value(&compiler) == NGX_OK ? caller : NULL;
}

/* Threads and files, which only a location that serves queries asks nginx for. */
static ngx_int_t init_resources(ngx_conf_t *cf, ngx_http_solrstream_loc_conf_t *conf)
{
    ngx_http_solrstream_main_conf_t *smcf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_solrstream_module);
    ngx_http_core_loc_conf_t *clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    if (conf->temp_path == NULL) {
        conf->temp_path = clcf->client_body_temp_path;
    }
    if (conf->caller == NULL) {
        conf->caller = default_caller(cf);
    }
    if ((conf->allow & SS_ALLOW_SHARED_VARIABLES) && ngx_http_solrstream_shared_add(cf) != NGX_OK) {
        return NGX_ERROR;
    }
    smcf->thread_pool = ngx_thread_pool_add(cf, NULL);

    return conf->caller && smcf->thread_pool ? ngx_http_solrstream_results_watch(cf, conf->temp_path)
                                             : NGX_ERROR;
}

static char *init_endpoint(ngx_conf_t *cf, ngx_http_solrstream_loc_conf_t *conf)
{
    ngx_http_core_loc_conf_t *clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);
    const char *problem = clcf->handler == ngx_http_solrstream_handler
                              ? build_policy(conf)
                              : "it cannot share a location with another content handler";

    if (problem == NULL) {
        conf->backend = ngx_http_solrstream_backend(cf, conf->prefix, &problem);
    }
    if (problem) {
        ngx_log_error(NGX_LOG_EMERG, cf->log, 0, "\"solrstream %V\": %s in %V:%ui", &conf->prefix, problem,
                      &conf->file, conf->line);
    }
    return conf->backend && init_resources(cf, conf) == NGX_OK ? NGX_CONF_OK : NGX_CONF_ERROR;
}

char *ngx_http_solrstream_merge_loc_conf(ngx_conf_t *cf, void *parent, void *child)
{
    ngx_http_solrstream_loc_conf_t *prev = parent;
    ngx_http_solrstream_loc_conf_t *conf = child;
    ngx_http_core_loc_conf_t *clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    ngx_conf_merge_ptr_value(conf->collections, prev->collections, NULL);
    ngx_conf_merge_ptr_value(conf->zk_hosts, prev->zk_hosts, NULL);
    ngx_conf_merge_ptr_value(conf->caller, prev->caller, NULL);
    ngx_conf_merge_uint_value(conf->allow, prev->allow, 0);
    ngx_conf_merge_size_value(conf->max_memory, prev->max_memory, DEFAULT_MAX_MEMORY);
    ngx_conf_merge_size_value(conf->max_spill, prev->max_spill, DEFAULT_MAX_SPILL);
    ngx_conf_merge_value(conf->max_buckets, prev->max_buckets, DEFAULT_MAX_BUCKETS);
    ngx_conf_merge_msec_value(conf->timeout, prev->timeout, DEFAULT_TIMEOUT_MS);
    if (conf->temp_path == NULL) {
        conf->temp_path = prev->temp_path;
    }

    /* nginx makes a nameless location of each `if` and `limit_except` block. */
    if (clcf->noname && prev->backend) {
        conf->backend = prev->backend;
        conf->policy = prev->policy;
        if (clcf->handler == NULL) {
            clcf->handler = ngx_http_solrstream_handler;
        }
    }

    return conf->prefix.data ? init_endpoint(cf, conf) : NGX_CONF_OK;
}
