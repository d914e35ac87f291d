/*
 * The engine's host. Whatever happens to a query (a fetch has data, the client has room, time is up) posts
 * its one event, whose handler gives the engine a turn.
 *
 * nginx may end the request inside any call made during a turn. That only stops the query; its memory is
 * freed with the request's pool, after the turn. While a job runs on another thread, the engine gets no
 * turn and the request is not finalized.
 */

#include "nginx/driver.h"

#include "nginx/fetch.h"
#include "nginx/files.h"
#include "nginx/offload.h"
#include "nginx/output.h"
#include "nginx/results.h"
#include "nginx/shared.h"

/* An exiting worker waits for timers, not for requests, so a query without a deadline holds one too. */
#define NO_DEADLINE_MS 3600000

typedef struct {
    ss_host host; /* first, so that its callbacks find the query */
    ngx_http_request_t *request;
    ss_request input;
    ss_session *session;
    ngx_http_solrstream_fetcher_t fetcher;
    ngx_http_solrstream_output_t output;
    ngx_http_solrstream_offload_t offload;
    ngx_http_solrstream_results_t results;
    ngx_event_t turn;
    ngx_event_t deadline;
    enum { DEADLINE_AHEAD, DEADLINE_PASSED, DEADLINE_TOLD } deadline_state;
} query_t;

static void *host_open(ss_host *host, const ss_http_request *request)
{
    return ngx_http_solrstream_fetch_open(&((query_t *)host)->fetcher, request);
}

static ss_read host_read(ss_host *host, void *fetch)
{
    return ngx_http_solrstream_fetch_read(fetch);
}

static void host_close(ss_host *host, void *fetch)
{
    ngx_http_solrstream_fetch_close(fetch);
}

static void host_respond(ss_host *host, const ss_http_response *response)
{
    ngx_http_solrstream_output_respond(&((query_t *)host)->output, response);
}

static size_t host_write(ss_host *host, ss_str data)
{
    return ngx_http_solrstream_output_write(&((query_t *)host)->output, data);
}

static bool host_offload(ss_host *host, ss_job *job)
{
    return ngx_http_solrstream_offload_start(&((query_t *)host)->offload, job);
}

static int host_temporary_file(ss_host *host)
{
    return ngx_http_solrstream_temporary_file(((query_t *)host)->request);
}

static void host_result(ss_host *host, ss_result_call *call)
{
    ngx_http_solrstream_results_call(&((query_t *)host)->results, call);
}

static void host_shared(ss_host *host, ss_shared_call *call)
{
    ngx_http_solrstream_shared_call(((query_t *)host)->request, call);
}

static void host_log(ss_host *host, ss_str message)
{
    ngx_log_t *log = ((query_t *)host)->request->connection->log;

    log->action = NULL; /* what some fetch did last */
    ngx_log_error(NGX_LOG_ERR, log, 0, "solrstream: %*s", message.len, message.data);
}

static const ss_host host_interface = {
    .open = host_open,
    .read = host_read,
    .close = host_close,
    .respond = host_respond,
    .write = host_write,
    .offload = host_offload,
    .temporary_file = host_temporary_file,
    .result = host_result,
    .shared = host_shared,
    .log = host_log,
};

static void cancel_turn(query_t *q)
{
    if (q->turn.posted) {
        ngx_delete_posted_event(&q->turn);
    }
}

/* After this nothing wakes the query, and its calls to the host do nothing. */
static void stop(void *data)
{
    query_t *q = data;

    q->fetcher.stopped = true;
    q->output.closed = true;
    q->offload.unwanted = true;
    cancel_turn(q);
    if (q->deadline.timer_set && q->offload.job == NULL) {
        ngx_del_timer(&q->deadline);
    }
}

static void release(void *data)
{
    query_t *q = data;

    /* Fetches borrow the session's strings. */
    ngx_http_solrstream_fetch_close_all(&q->fetcher);
    if (q->session) {
        ss_session_destroy(q->session);
        q->session = NULL;
    }
    ngx_http_solrstream_results_end(&q->results);
}

static void finish(query_t *q, ngx_int_t rc)
{
    stop(q);
    if (q->offload.job) {
        ngx_http_solrstream_fetch_close_all(&q->fetcher);
        return;
    }
    release(q);
    ngx_http_finalize_request(q->request, rc);
}

static void job_handler(ngx_http_solrstream_offload_t *offload)
{
    query_t *q = ngx_queue_data(offload, query_t, offload);
    ngx_connection_t *c = q->request->connection;

    if (!q->fetcher.stopped) {
        ngx_post_event(&q->turn, &ngx_posted_events);
        return;
    }
    ngx_http_set_log_request(c->log, q->request);
    finish(q, NGX_ERROR);
    ngx_http_run_posted_requests(c);
}

static ss_run_state run_session(query_t *q)
{
    if (q->offload.job) {
        return SS_RUN_WAITING;
    }
    if (q->deadline_state == DEADLINE_PASSED) {
        q->deadline_state = DEADLINE_TOLD;
        ss_session_expire(q->session);
    }
    return ss_session_run(q->session);
}

static void run_engine(query_t *q)
{
    ss_run_state state = run_session(q);
    bool again = state == SS_RUN_YIELDED;

    /* The engine has seen the outcome of its own calls, and they need no further turn. */
    cancel_turn(q);

    if (state == SS_RUN_DONE) {
        ngx_http_solrstream_output_end(&q->output);
    } else if (state == SS_RUN_BROKEN) {
        ngx_http_solrstream_output_break(&q->output);
    } else {
        again |= ngx_http_solrstream_output_flush(&q->output);
    }

    if (q->fetcher.stopped) {
        return;
    }
    if (q->output.closed) {
        finish(q, q->output.rc);
    } else if (again) {
        /* ngx_posted_events would run it again before any other client is heard. */
        ngx_post_event(&q->turn, &ngx_posted_next_events);
    }
}

static void turn_handler(ngx_event_t *ev)
{
    query_t *q = ngx_queue_data(ev, query_t, turn);
    ngx_connection_t *c = ev->data;

    ngx_http_set_log_request(c->log, q->request);
    run_engine(q);
    ngx_http_run_posted_requests(c);
}

static void drop_client(query_t *q)
{
    ngx_connection_t *c = q->request->connection;

    c->log->action = "sending to client";
    ngx_log_error(NGX_LOG_INFO, c->log, NGX_ETIMEDOUT, "client timed out");
    c->timedout = 1;
    ngx_http_solrstream_output_break(&q->output);
    finish(q, NGX_HTTP_REQUEST_TIME_OUT);
}

static void deadline_handler(ngx_event_t *ev)
{
    query_t *q = ngx_queue_data(ev, query_t, deadline);
    ngx_connection_t *c = ev->data;
    ngx_http_solrstream_loc_conf_t *slcf =
        ngx_http_get_module_loc_conf(q->request, ngx_http_solrstream_module);
    ngx_http_core_loc_conf_t *clcf = ngx_http_get_module_loc_conf(q->request, ngx_http_core_module);

    ngx_http_set_log_request(c->log, q->request);

    if (slcf->timeout == 0 || q->fetcher.stopped) {
        ngx_add_timer(ev, NO_DEADLINE_MS);
    } else if (q->deadline_state != DEADLINE_TOLD) {
        /* The client gets one more send_timeout to take the error. */
        q->deadline_state = DEADLINE_PASSED;
        ngx_add_timer(ev, clcf->send_timeout);
        ngx_post_event(&q->turn, &ngx_posted_events);
    } else {
        drop_client(q);
        ngx_http_run_posted_requests(c);
    }
}

static void write_handler(ngx_http_request_t *r)
{
    query_t *q = ngx_http_get_module_ctx(r, ngx_http_solrstream_module);

    if (q->fetcher.stopped) {
        return;
    }
    if (r->connection->write->timedout) {
        drop_client(q);
    } else {
        ngx_post_event(&q->turn, &ngx_posted_events);
    }
}

/* Has nginx end the request, and with it every fetch, as soon as the client leaves. */
static ngx_int_t watch_client(ngx_http_request_t *r)
{
    ngx_event_t *rev = r->connection->read;

    if (r->discard_body) {
        return NGX_OK; /* nginx is still reading */
    }

    r->read_event_handler = ngx_http_test_reading;
    if (rev->ready) {
        ngx_post_event(rev, &ngx_posted_events); /* it may have left already */
        return NGX_OK;
    }
    return ngx_handle_read_event(rev, 0);
}

static query_t *create_query(ngx_http_request_t *r, ngx_http_solrstream_backend_t *backend)
{
    ngx_connection_t *c = r->connection;
    query_t *q = ngx_palloc(r->pool, sizeof(*q));
    ngx_http_cleanup_t *on_end = ngx_http_cleanup_add(r, 0);
    ngx_pool_cleanup_t *on_free = ngx_pool_cleanup_add(r->pool, 0);

    if (q == NULL || on_end == NULL || on_free == NULL) {
        return NULL;
    }

    /* nginx's debug log reads an event's data as a connection. */
    *q = (query_t){
        .host = host_interface,
        .request = r,
        .fetcher = {.request = r, .backend = backend, .wake = &q->turn},
        .output = {.request = r},
        .offload = {.request = r, .handler = job_handler},
        .results = {.request = r},
        .turn = {.handler = turn_handler, .data = c, .log = c->log},
        .deadline = {.handler = deadline_handler, .data = c, .log = c->log},
    };
    ngx_queue_init(&q->fetcher.fetches);

    on_end->handler = stop;
    on_end->data = q;
    on_free->handler = release;
    on_free->data = q;
    return q;
}

ngx_int_t ngx_http_solrstream_drive(ngx_http_request_t *r, const ss_request *request)
{
    ngx_http_solrstream_loc_conf_t *slcf = ngx_http_get_module_loc_conf(r, ngx_http_solrstream_module);
    query_t *q = create_query(r, slcf->backend);

    if (q == NULL) {
        return NGX_ERROR;
    }

    q->input = *request;
    q->session =
        ss_session_create(slcf->backend->catalog, &ss_standard_library, &slcf->policy, &q->input, &q->host);
    if (q->session == NULL || watch_client(r) != NGX_OK) {
        return NGX_ERROR;
    }

    ngx_http_set_ctx(r, q, ngx_http_solrstream_module);
    r->write_event_handler = write_handler;
    ngx_add_timer(&q->deadline, slcf->timeout ? slcf->timeout : NO_DEADLINE_MS);
    ngx_post_event(&q->turn, &ngx_posted_events);
    return NGX_OK;
}
