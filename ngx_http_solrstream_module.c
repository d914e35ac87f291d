/* The directives and the module record. docs/directives.md describes them; nginx/ does the work. */

#include "nginx/module.h"

#include "nginx/balancer.h"
#include "nginx/conf.h"
#include "nginx/fetch.h"
#include "nginx/handler.h"
#include "nginx/output.h"
#include "nginx/results.h"

#define ANY_LEVEL (NGX_HTTP_MAIN_CONF | NGX_HTTP_SRV_CONF | NGX_HTTP_LOC_CONF)

/* As the `post` of a size or a time, it refuses 0. */
static char ABOVE_ZERO[1];

static const struct {
    const char *name;
    ss_allow flags;
} allowances[] = {
    {"solr_syntax", SS_ALLOW_SOLR_SYNTAX},
    {"writes", SS_ALLOW_WRITES},
    {"jobs", SS_ALLOW_JOBS},
    {"workers", SS_ALLOW_WORKERS},
    {"shared_variables", SS_ALLOW_SHARED_VARIABLES},
    {"all", SS_ALLOW_ALL},
};

static char *invalid_value(ngx_conf_t *cf, ngx_command_t *cmd, ngx_str_t *value, const char *expected)
{
    ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "invalid value \"%V\" in \"%V\" directive, it must be %s", value,
                       &cmd->name, expected);
    return NGX_CONF_ERROR;
}

static char *set_prefix(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_solrstream_loc_conf_t *slcf = conf;
    ngx_http_core_loc_conf_t *clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);
    ngx_str_t *prefix = (ngx_str_t *)cf->args->elts + 1;

    if (slcf->prefix.data) {
        return "is duplicate";
    }
    if (prefix->len == 0 || prefix->data[0] != '/' || prefix->data[prefix->len - 1] != '/') {
        return invalid_value(cf, cmd, prefix, "a path that starts and ends with \"/\"");
    }
    if (clcf->handler) {
        return "cannot share a location with another content handler";
    }

    slcf->prefix = *prefix;
    slcf->line = cf->conf_file->line;
    slcf->file.len = cf->conf_file->file.name.len;
    slcf->file.data = ngx_pstrdup(cf->pool, &cf->conf_file->file.name);
    clcf->handler = ngx_http_solrstream_handler;
    return slcf->file.data ? NGX_CONF_OK : NGX_CONF_ERROR;
}

/* Appends the arguments to the array of ss_str at cmd->offset. */
static char *add_names(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_array_t **names = (ngx_array_t **)((char *)conf + cmd->offset);
    ngx_str_t *value = cf->args->elts;

    if (*names == NGX_CONF_UNSET_PTR) {
        *names = ngx_array_create(cf->pool, cf->args->nelts, sizeof(ss_str));
        if (*names == NULL) {
            return NGX_CONF_ERROR;
        }
    }
    for (ngx_uint_t i = 1; i < cf->args->nelts; i++) {
        ss_str *name = ngx_array_push(*names);
        if (name == NULL) {
            return NGX_CONF_ERROR;
        }
        *name = ngx_http_solrstream_str(value[i]);
    }
    return NGX_CONF_OK;
}

static bool is_collection_name(ss_str name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

    /* nginx ends every argument with a NUL. */
    return name.len > 0 && strspn(name.data, allowed) == name.len;
}

static char *add_collections(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_solrstream_loc_conf_t *slcf = conf;

    if (add_names(cf, cmd, conf) != NGX_CONF_OK) {
        return NGX_CONF_ERROR;
    }

    ss_str *names = slcf->collections->elts;
    ngx_uint_t count = slcf->collections->nelts;

    for (ngx_uint_t i = 0; i < count; i++) {
        if (!is_collection_name(names[i]) && !(count == 1 && ss_str_is(names[i], "*"))) {
            ngx_str_t name = {names[i].len, (u_char *)names[i].data};
            return invalid_value(cf, cmd, &name, "the name of a collection, or \"*\" alone");
        }
    }
    return NGX_CONF_OK;
}

static ngx_uint_t allowance_named(ngx_str_t name)
{
    for (size_t i = 0; i < SS_COUNT(allowances); i++) {
        if (ngx_strcmp(name.data, allowances[i].name) == 0) {
            return allowances[i].flags;
        }
    }
    return 0;
}

static char *add_allowances(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_solrstream_loc_conf_t *slcf = conf;
    ngx_str_t *value = cf->args->elts;

    ngx_conf_init_uint_value(slcf->allow, 0);

    for (ngx_uint_t i = 1; i < cf->args->nelts; i++) {
        ngx_uint_t flags = allowance_named(value[i]);
        if (flags == 0) {
            return invalid_value(cf, cmd, &value[i],
                                 "solr_syntax, writes, jobs, workers, shared_variables or all");
        }
        slcf->allow |= flags;
    }
    return NGX_CONF_OK;
}

static char *check_zero(ngx_conf_t *cf, ngx_command_t *cmd, bool is_zero)
{
    if (is_zero && cmd->post == ABOVE_ZERO) {
        return invalid_value(cf, cmd, (ngx_str_t *)cf->args->elts + 1, "above 0");
    }
    return NGX_CONF_OK;
}

/* Unlike ngx_conf_set_size_slot(), this knows "g" and quotes a bad value. */
static char *set_size(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    size_t *field = (size_t *)((char *)conf + cmd->offset);
    ngx_str_t *value = (ngx_str_t *)cf->args->elts + 1;

    if (*field != NGX_CONF_UNSET_SIZE) {
        return "is duplicate";
    }

    off_t size = ngx_parse_offset(value);
    if (size < 0) {
        return invalid_value(cf, cmd, value, "a size, such as 256m");
    }
    *field = (size_t)size;
    return check_zero(cf, cmd, size == 0);
}

static char *set_time(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_msec_t *field = (ngx_msec_t *)((char *)conf + cmd->offset);
    ngx_str_t *value = (ngx_str_t *)cf->args->elts + 1;

    if (*field != NGX_CONF_UNSET_MSEC) {
        return "is duplicate";
    }

    ngx_int_t time = ngx_parse_time(value, 0);
    if (time == NGX_ERROR) {
        return invalid_value(cf, cmd, value, "a time, such as 300s");
    }
    *field = (ngx_msec_t)time;
    return check_zero(cf, cmd, time == 0);
}

static ngx_int_t postconfiguration(ngx_conf_t *cf)
{
    ngx_http_solrstream_handler_init();
    ngx_http_solrstream_fetch_init();
    ngx_http_solrstream_output_init(cf);
    return ngx_http_solrstream_balancer_check(cf);
}

static ngx_command_t commands[] = {
    {.name = ngx_string("solrstream"),
     .type = NGX_HTTP_LOC_CONF | NGX_CONF_TAKE1,
     .set = set_prefix,
     .conf = NGX_HTTP_LOC_CONF_OFFSET},

    {.name = ngx_string("solrstream_balancer"),
     .type = NGX_HTTP_UPS_CONF | NGX_CONF_ANY,
     .set = ngx_http_solrstream_balancer,
     .conf = NGX_HTTP_SRV_CONF_OFFSET},

    {.name = ngx_string("solrstream_collections"),
     .type = ANY_LEVEL | NGX_CONF_1MORE,
     .set = add_collections,
     .conf = NGX_HTTP_LOC_CONF_OFFSET,
     .offset = offsetof(ngx_http_solrstream_loc_conf_t, collections)},

    {.name = ngx_string("solrstream_allow"),
     .type = ANY_LEVEL | NGX_CONF_1MORE,
     .set = add_allowances,
     .conf = NGX_HTTP_LOC_CONF_OFFSET},

    {.name = ngx_string("solrstream_max_memory"),
     .type = ANY_LEVEL | NGX_CONF_TAKE1,
     .set = set_size,
     .conf = NGX_HTTP_LOC_CONF_OFFSET,
     .offset = offsetof(ngx_http_solrstream_loc_conf_t, max_memory),
     .post = ABOVE_ZERO},

    {.name = ngx_string("solrstream_max_spill"),
     .type = ANY_LEVEL | NGX_CONF_TAKE1,
     .set = set_size,
     .conf = NGX_HTTP_LOC_CONF_OFFSET,
     .offset = offsetof(ngx_http_solrstream_loc_conf_t, max_spill)},

    {.name = ngx_string("solrstream_max_buckets"),
     .type = ANY_LEVEL | NGX_CONF_TAKE1,
     .set = ngx_conf_set_num_slot,
     .conf = NGX_HTTP_LOC_CONF_OFFSET,
     .offset = offsetof(ngx_http_solrstream_loc_conf_t, max_buckets)},

    {.name = ngx_string("solrstream_temp_path"),
     .type = ANY_LEVEL | NGX_CONF_TAKE1,
     .set = ngx_conf_set_path_slot,
     .conf = NGX_HTTP_LOC_CONF_OFFSET,
     .offset = offsetof(ngx_http_solrstream_loc_conf_t, temp_path)},

    {.name = ngx_string("solrstream_timeout"),
     .type = ANY_LEVEL | NGX_CONF_TAKE1,
     .set = set_time,
     .conf = NGX_HTTP_LOC_CONF_OFFSET,
     .offset = offsetof(ngx_http_solrstream_loc_conf_t, timeout)},

    {.name = ngx_string("solrstream_zk_host"),
     .type = ANY_LEVEL | NGX_CONF_1MORE,
     .set = add_names,
     .conf = NGX_HTTP_LOC_CONF_OFFSET,
     .offset = offsetof(ngx_http_solrstream_loc_conf_t, zk_hosts)},

    {.name = ngx_string("solrstream_caller"),
     .type = ANY_LEVEL | NGX_CONF_TAKE1,
     .set = ngx_http_set_complex_value_slot,
     .conf = NGX_HTTP_LOC_CONF_OFFSET,
     .offset = offsetof(ngx_http_solrstream_loc_conf_t, caller)},

    {.name = ngx_string("solrstream_results_timeout"),
     .type = NGX_HTTP_MAIN_CONF | NGX_CONF_TAKE1,
     .set = set_time,
     .conf = NGX_HTTP_MAIN_CONF_OFFSET,
     .offset = offsetof(ngx_http_solrstream_main_conf_t, results_timeout),
     .post = ABOVE_ZERO},

    {.name = ngx_string("solrstream_results_max_size"),
     .type = NGX_HTTP_MAIN_CONF | NGX_CONF_TAKE1,
     .set = set_size,
     .conf = NGX_HTTP_MAIN_CONF_OFFSET,
     .offset = offsetof(ngx_http_solrstream_main_conf_t, results_max_size)},

    {.name = ngx_string("solrstream_variables_size"),
     .type = NGX_HTTP_MAIN_CONF | NGX_CONF_TAKE1,
     .set = set_size,
     .conf = NGX_HTTP_MAIN_CONF_OFFSET,
     .offset = offsetof(ngx_http_solrstream_main_conf_t, variables_size),
     .post = ABOVE_ZERO},

    ngx_null_command,
};

static ngx_http_module_t context = {
    .postconfiguration = postconfiguration,
    .create_main_conf = ngx_http_solrstream_create_main_conf,
    .init_main_conf = ngx_http_solrstream_init_main_conf,
    .create_srv_conf = ngx_http_solrstream_balancer_create,
    .create_loc_conf = ngx_http_solrstream_create_loc_conf,
    .merge_loc_conf = ngx_http_solrstream_merge_loc_conf,
};

ngx_module_t ngx_http_solrstream_module = {
    NGX_MODULE_V1,
    .ctx = &context,
    .commands = commands,
    .type = NGX_HTTP_MODULE,
    .init_process = ngx_http_solrstream_results_init_process,
};
