#include "nginx/files.h"

#define LARGE_FILE ((off_t)4 * 1024 * 1024)

typedef struct {
    ngx_thread_task_t task;
    int fd;
} closing_t;

int ngx_http_solrstream_create_file(ngx_http_request_t *r, const char *prefix, u_char *path)
{
    ngx_http_solrstream_loc_conf_t *slcf = ngx_http_get_module_loc_conf(r, ngx_http_solrstream_module);

    *ngx_snprintf(path, NGX_MAX_PATH - 1, "%V/%sXXXXXX", &slcf->temp_path->name, prefix) = '\0';

    int fd = mkostemp((char *)path, O_CLOEXEC);
    if (fd == -1) {
        ngx_log_error(NGX_LOG_CRIT, r->connection->log, ngx_errno,
                      "solrstream: cannot create a file in \"%V\"", &slcf->temp_path->name);
    }
    return fd;
}

int ngx_http_solrstream_temporary_file(ngx_http_request_t *r)
{
    u_char path[NGX_MAX_PATH];
    int fd = ngx_http_solrstream_create_file(r, "solrstream-spill.", path);

    if (fd != -1 && ngx_delete_file(path) == NGX_FILE_ERROR) {
        ngx_log_error(NGX_LOG_CRIT, r->connection->log, ngx_errno, ngx_delete_file_n " \"%s\" failed", path);
    }
    return fd;
}

static void close_on_thread(void *data, ngx_log_t *log)
{
    close(((closing_t *)data)->fd);
}

static void closed(ngx_event_t *ev)
{
    ngx_free(ev->data);
}

static bool close_later(ngx_thread_pool_t *threads, int fd)
{
    closing_t *closing = ngx_alloc(sizeof(*closing), ngx_cycle->log);
    if (closing == NULL) {
        return false;
    }

    *closing = (closing_t){
        .task = {.handler = close_on_thread, .ctx = closing, .event = {.handler = closed, .data = closing}},
        .fd = fd,
    };
    if (ngx_thread_task_post(threads, &closing->task) != NGX_OK) {
        ngx_free(closing);
        return false;
    }
    return true;
}

void ngx_http_solrstream_remove_file(ngx_thread_pool_t *threads, int folder, const char *name)
{
    /* The kernel frees the contents when the last descriptor is closed. */
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    unlinkat(folder, name, 0);
    if (fd != -1 && (lseek(fd, 0, SEEK_END) < LARGE_FILE || !close_later(threads, fd))) {
        close(fd);
    }
}
