/*
 * A fetch is a background subrequest to the inner location, in a pool of its own so that a query may make
 * any number of them.
 *
 * Back-pressure: nginx reads an unbuffered answer into one buffer, and reuses that only when all that it
 * passed to the body filter is consumed. The filter leaves the newest piece unconsumed (the pin), so nginx
 * stops when the buffer is full. The pin is released when the engine asks for more than there is.
 */

#include "nginx/fetch.h"

#include "nginx/form_post.h"
#include "nginx/replica.h"

#define POOL_SIZE 8192

struct ngx_http_solrstream_fetch_s {
    ngx_http_solrstream_replica_t replica; /* first, so that its handler finds the fetch */
    ngx_http_solrstream_fetcher_t *fetcher;
    ngx_queue_t queue;
    ngx_pool_t *pool;
    ss_http_request request;
    ngx_http_request_t *sr;
    ngx_http_post_subrequest_t post_subrequest;

    /* nginx's own callbacks, which ours wrap. */
    ngx_int_t (*create_request)(ngx_http_request_t *sr);
    ngx_int_t (*input_filter_init)(void *sr);
    ngx_http_upstream_handler_pt read_event_handler;

    u_char *pos; /* up to `last`: what has arrived and was not yet given to the engine */
    u_char *last;
    ngx_buf_t *pin;

    unsigned status;
    bool whole; /* the end of the body was seen: nginx reports success for a cut one too */
    bool done;
};

static ngx_http_output_header_filter_pt next_header_filter;
static ngx_http_output_body_filter_pt next_body_filter;

static void wake(ngx_http_solrstream_fetch_t *f)
{
    if (!f->fetcher->stopped) {
        ngx_post_event(f->fetcher->wake, &ngx_posted_events);
    }
}

static ngx_int_t finished(ngx_http_request_t *sr, void *data, ngx_int_t rc)
{
    ngx_http_solrstream_fetch_t *f = data;

    f->done = true;
    wake(f);
    /* Passing `rc` on would run error_page, or close the client's connection. */
    return NGX_OK;
}

static bool is_fetch(ngx_http_request_t *r)
{
    return r->post_subrequest && r->post_subrequest->handler == finished;
}

static void unpin(ngx_http_solrstream_fetch_t *f)
{
    if (f->pin) {
        f->pin->pos = f->pin->last;
        f->pin = NULL;
    }
}

/* Pieces lie in order in nginx's buffer. Closing the gaps left by chunk headers makes one run of them. */
static void append(ngx_http_solrstream_fetch_t *f, ngx_buf_t *piece)
{
    size_t size = (size_t)(piece->last - piece->pos);

    if (f->pin == NULL) {
        f->pos = f->last = piece->pos;
    }
    if (f->last != piece->pos) {
        ngx_memmove(f->last, piece->pos, size);
    }
    f->last += size;

    unpin(f);
    f->pin = piece;
}

static ngx_int_t header_filter(ngx_http_request_t *r)
{
    return is_fetch(r) ? NGX_OK : next_header_filter(r);
}

static ngx_int_t body_filter(ngx_http_request_t *r, ngx_chain_t *in)
{
    if (!is_fetch(r)) {
        return next_body_filter(r, in);
    }

    ngx_http_solrstream_fetch_t *f = r->post_subrequest->data;
    ngx_http_upstream_t *u = r->upstream;

    for (ngx_chain_t *cl = in; cl; cl = cl->next) {
        if (cl->buf->pos != cl->buf->last) {
            append(f, cl->buf);
        }
        f->whole |= cl->buf->last_in_chain;
    }

    /* With nothing more to come the buffer stays as it is, and a pin would only run into a timeout. */
    if (u->peer.connection &&
        (u->length == 0 || u->error || u->peer.connection->read->eof || u->peer.connection->read->error)) {
        unpin(f);
    }
    return NGX_OK;
}

/* Every event wakes the driver, with data or without: nginx resets the client's write timer on each. */
static void read_event_handler(ngx_http_request_t *sr, ngx_http_upstream_t *u)
{
    ngx_http_solrstream_fetch_t *f = sr->post_subrequest->data;

    wake(f);
    f->read_event_handler(sr, u);
}

/* Runs between the head of Solr's answer and its body. */
static ngx_int_t input_filter_init(void *data)
{
    ngx_http_request_t *sr = data;
    ngx_http_solrstream_fetch_t *f = sr->post_subrequest->data;
    ngx_http_upstream_t *u = sr->upstream;

    f->status = (unsigned)u->headers_in.status_n;
    if (f->status == 0) {
        return NGX_ERROR; /* not HTTP, which nginx has logged */
    }

    f->read_event_handler = u->read_event_handler;
    u->read_event_handler = read_event_handler;
    wake(f);
    return f->input_filter_init(sr);
}

static ngx_int_t create_request(ngx_http_request_t *sr)
{
    ngx_http_solrstream_fetch_t *f = sr->post_subrequest->data;

    if (f->create_request(sr) != NGX_OK) {
        return NGX_ERROR;
    }
    return ngx_http_solrstream_form_post(sr, f->request.body);
}

/* A subrequest in the fetch's pool, taken off the list of those that nginx will run through the phases. */
static ngx_int_t create_subrequest(ngx_http_solrstream_fetch_t *f)
{
    ngx_http_request_t *r = f->fetcher->request;
    ngx_str_t prefix = f->fetcher->backend->prefix;
    ngx_str_t uri = {.len = prefix.len + f->request.path.len};

    uri.data = ngx_pnalloc(f->pool, uri.len);
    if (uri.data == NULL) {
        return NGX_ERROR;
    }
    ngx_memcpy(ngx_cpymem(uri.data, prefix.data, prefix.len), f->request.path.data, f->request.path.len);
    f->post_subrequest = (ngx_http_post_subrequest_t){.handler = finished, .data = f};

    ngx_pool_t *pool = r->pool;
    ngx_http_posted_request_t *posted = r->posted_requests;

    r->pool = f->pool;
    r->posted_requests = NULL;
    ngx_int_t rc =
        ngx_http_subrequest(r, &uri, NULL, &f->sr, &f->post_subrequest, NGX_HTTP_SUBREQUEST_BACKGROUND);
    r->pool = pool;
    r->posted_requests = posted;
    return rc;
}

/* Cuts what a subrequest shares with the client's request: headers, body and variables. */
static ngx_int_t detach(ngx_http_solrstream_fetch_t *f)
{
    ngx_http_request_t *sr = f->sr;
    ngx_http_core_main_conf_t *cmcf = ngx_http_get_module_main_conf(sr, ngx_http_core_module);
    size_t size = cmcf->variables.nelts * sizeof(ngx_http_variable_value_t);
    ngx_http_variable_value_t *variables = ngx_palloc(f->pool, size);

    if (variables == NULL) {
        return NGX_ERROR;
    }
    /* A value that the fetch cached in the client's array would outlive its pool. */
    ngx_memcpy(variables, sr->variables, size);
    sr->variables = variables;

    sr->request_body = NULL;
    sr->discard_body = 0;
    sr->headers_in = (ngx_http_headers_in_t){
        .server = f->fetcher->backend->proxy.upstream->host, /* $host */
        .content_length_n = -1,
        .keep_alive_n = -1,
    };
    return ngx_list_init(&sr->headers_in.headers, f->pool, 1, sizeof(ngx_table_elt_t));
}

/* Runs the inner location's proxy handler, and returns what a content handler does. */
static ngx_int_t proxy(ngx_http_solrstream_fetch_t *f)
{
    ngx_http_solrstream_backend_t *backend = f->fetcher->backend;
    ngx_http_request_t *sr = f->sr;

    sr->loc_conf = backend->location->loc_conf;
    sr->valid_location = 1;
    sr->method = NGX_HTTP_POST;
    ngx_str_set(&sr->method_name, "POST");
    sr->write_event_handler = ngx_http_request_empty_handler;

    /* While `aio` is set the handler prepares sr->upstream but does not start it, so it can be adjusted. */
    sr->aio = 1;
    ngx_int_t rc = backend->location->handler(sr);
    sr->aio = 0;
    if (rc != NGX_DONE || f->done) {
        return rc;
    }

    ngx_http_upstream_t *u = sr->upstream;

    u->conf = &backend->proxy;
    u->buffering = 0;
    u->method = sr->method_name;
    f->create_request = u->create_request;
    u->create_request = create_request;
    f->input_filter_init = u->input_filter_init;
    u->input_filter_init = input_filter_init;

    ngx_http_upstream_init(sr);
    return NGX_DONE;
}

/* `addresses` is NULL for any seed. */
static void start(ngx_http_solrstream_fetch_t *f, ngx_array_t *addresses)
{
    ngx_http_request_t *r = f->fetcher->request;

    if (f->fetcher->stopped || (addresses && addresses->nelts == 0) || create_subrequest(f) != NGX_OK) {
        f->done = true;
        return;
    }

    ngx_http_solrstream_balancer_direct(f->sr, addresses);
    ngx_http_set_log_request(r->connection->log, f->sr);
    ngx_http_finalize_request(f->sr, detach(f) == NGX_OK ? proxy(f) : NGX_ERROR);
    ngx_http_set_log_request(r->connection->log, r);
}

static void replica_found(ngx_http_solrstream_replica_t *replica)
{
    ngx_http_solrstream_fetch_t *f = (ngx_http_solrstream_fetch_t *)replica;

    start(f, &replica->addresses);
    wake(f);
    ngx_http_run_posted_requests(f->fetcher->request->connection);
}

ngx_http_solrstream_fetch_t *ngx_http_solrstream_fetch_open(ngx_http_solrstream_fetcher_t *fetcher,
                                                            const ss_http_request *request)
{
    ngx_pool_t *pool = ngx_create_pool(POOL_SIZE, fetcher->request->connection->log);
    if (pool == NULL) {
        return NULL;
    }

    ngx_http_solrstream_fetch_t *f = ngx_pcalloc(pool, sizeof(*f));
    if (f == NULL) {
        ngx_destroy_pool(pool);
        return NULL;
    }
    f->fetcher = fetcher;
    f->pool = pool;
    f->request = *request;
    ngx_queue_insert_tail(&fetcher->fetches, &f->queue);

    if (request->host.len == 0 || fetcher->backend->balancer == NULL) {
        start(f, NULL);
        return f;
    }

    f->replica = (ngx_http_solrstream_replica_t){
        .backend = fetcher->backend,
        .pool = pool,
        .host = {request->host.len, (u_char *)request->host.data},
        .port = request->port,
        .handler = replica_found,
    };
    if (ngx_http_solrstream_replica_find(&f->replica) == NGX_OK) {
        start(f, &f->replica.addresses);
    }
    return f;
}

/* Only the subrequest's write handler makes nginx reuse a full buffer. It reads at once if it can. */
static void refill(ngx_http_solrstream_fetch_t *f)
{
    ngx_http_request_t *r = f->fetcher->request;

    unpin(f);
    ngx_http_set_log_request(r->connection->log, f->sr);
    f->sr->write_event_handler(f->sr);
    ngx_http_set_log_request(r->connection->log, r);
}

ss_read ngx_http_solrstream_fetch_read(ngx_http_solrstream_fetch_t *f)
{
    if (f->pos == f->last && f->pin && !f->done && !f->fetcher->stopped) {
        refill(f);
    }

    ss_read result = {.state = SS_READ_AGAIN, .status = f->status};

    if (f->pos != f->last) {
        result.state = SS_READ_DATA;
        result.data = (ss_str){(const char *)f->pos, (size_t)(f->last - f->pos)};
        f->pos = f->last;
    } else if (f->done && !f->fetcher->stopped) {
        result.state = f->whole ? SS_READ_END : SS_READ_FAILED;
    }
    return result;
}

void ngx_http_solrstream_fetch_close(ngx_http_solrstream_fetch_t *f)
{
    ngx_http_request_t *r = f->fetcher->request;
    ngx_http_upstream_t *u = f->sr ? f->sr->upstream : NULL;

    if (u && u->cleanup) {
        (*u->cleanup)(f->sr);
    }
    ngx_http_solrstream_replica_cancel(&f->replica);

    /* The log may still point at the subrequest. */
    ngx_http_set_log_request(r->connection->log, r);
    ngx_queue_remove(&f->queue);
    ngx_destroy_pool(f->pool);
}

void ngx_http_solrstream_fetch_close_all(ngx_http_solrstream_fetcher_t *fetcher)
{
    while (!ngx_queue_empty(&fetcher->fetches)) {
        ngx_queue_t *head = ngx_queue_head(&fetcher->fetches);

        ngx_http_solrstream_fetch_close(ngx_queue_data(head, ngx_http_solrstream_fetch_t, queue));
    }
}

void ngx_http_solrstream_fetch_init(void)
{
    next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = header_filter;
    next_body_filter = ngx_http_top_body_filter;
    ngx_http_top_body_filter = body_filter;
}
