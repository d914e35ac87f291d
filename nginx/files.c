#include "nginx/files.h"

int ngx_http_solrstream_temporary_file(ngx_http_request_t *r)
{
    ngx_http_solrstream_loc_conf_t *slcf = ngx_http_get_module_loc_conf(r, ngx_http_solrstream_module);
    u_char name[NGX_MAX_PATH];

    *ngx_snprintf(name, sizeof(name) - 1, "%V/solrstream.XXXXXX", &slcf->temp_path->name) = '\0';

    int fd = mkostemp((char *)name, O_CLOEXEC);
    if (fd == -1) {
        ngx_log_error(NGX_LOG_CRIT, r->connection->log, ngx_errno,
                      "solrstream: cannot create a file in \"%V\"", &slcf->temp_path->name);
    } else if (ngx_delete_file(name) == NGX_FILE_ERROR) {
        ngx_log_error(NGX_LOG_CRIT, r->connection->log, ngx_errno, ngx_delete_file_n " \"%s\" failed", name);
    }
    return fd;
}
