#include "nginx/offload.h"

static void work(void *data, ngx_log_t *log)
{
    ngx_http_solrstream_offload_t *offload = data;

    if (!offload->unwanted) {
        offload->job->work(offload->job->argument);
    }
}

static void done(ngx_event_t *ev)
{
    ngx_http_solrstream_offload_t *offload = ev->data;

    offload->request->blocked--;
    offload->job->running = false;
    offload->job = NULL;
    offload->handler(offload);
}

bool ngx_http_solrstream_offload_start(ngx_http_solrstream_offload_t *offload, ss_job *job)
{
    ngx_http_request_t *r = offload->request;
    ngx_http_solrstream_main_conf_t *smcf = ngx_http_get_module_main_conf(r, ngx_http_solrstream_module);

    if (offload->unwanted) {
        return false;
    }

    offload->job = job;
    offload->task =
        (ngx_thread_task_t){.handler = work, .ctx = offload, .event = {.handler = done, .data = offload}};
    if (ngx_thread_task_post(smcf->thread_pool, &offload->task) != NGX_OK) {
        offload->job = NULL;
        return false;
    }
    r->blocked++;
    return true;
}
