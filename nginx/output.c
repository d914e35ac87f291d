/*
 * Writes are gathered and sent when the buffers run out or the engine pauses, so a short answer leaves in
 * one piece with its head. A slow client holds the buffers and thereby stops the engine: it adds no memory.
 */

#include "nginx/output.h"

#define BUFFER_SIZE ((size_t)32 * 1024)
#define MAX_BUFFERS 4
#define BUFFER_TAG ((ngx_buf_tag_t)&ngx_http_solrstream_module)

/* Filters that edit a body. An answer holds stored text, which they would change or, as SSI, run. */
static const char *const editor_names[] = {
    "ngx_http_addition_filter_module",
    "ngx_http_charset_filter_module",
    "ngx_http_ssi_filter_module",
    "ngx_http_sub_filter_module",
};
static ngx_module_t *editors[SS_COUNT(editor_names)];

void ngx_http_solrstream_output_init(ngx_conf_t *cf)
{
    for (size_t i = 0; i < SS_COUNT(editors); i++) {
        editors[i] = ngx_http_solrstream_find_module(cf, editor_names[i]);
    }
}

static void close_output(ngx_http_solrstream_output_t *out, ngx_int_t rc)
{
    if (!out->closed) {
        out->closed = true;
        out->rc = rc;
    }
}

/* To be called after nginx has tried to send. */
static void note_delay(ngx_http_solrstream_output_t *out, bool was_delayed)
{
    ngx_event_t *wev = out->request->connection->write;

    if (wev->delayed && !was_delayed) {
        out->write_due = wev->timer.key;
    }
}

/*
 * The timer stands for limit_rate's delay or for send_timeout. nginx resets it on every event of a fetch, as
 * if that fetch were the answer, so it is set anew after each turn.
 */
static void set_write_timer(ngx_http_solrstream_output_t *out)
{
    ngx_http_core_loc_conf_t *clcf = ngx_http_get_module_loc_conf(out->request, ngx_http_core_module);
    ngx_connection_t *c = out->request->connection;
    bool blocked = c->buffered && !c->write->delayed;

    if (blocked && (!out->blocked || c->sent != out->sent)) {
        out->write_due = ngx_current_msec + clcf->send_timeout;
    }
    out->blocked = blocked;
    out->sent = c->sent;

    if (c->write->timer_set) {
        ngx_del_timer(c->write);
    }
    if (blocked || c->write->delayed) {
        ngx_msec_int_t left = (ngx_msec_int_t)(out->write_due - ngx_current_msec);
        ngx_add_timer(c->write, (ngx_msec_t)ngx_max(left, 1));
    }
}

static void send_pending(ngx_http_solrstream_output_t *out)
{
    ngx_http_request_t *r = out->request;
    bool was_delayed = r->connection->write->delayed;

    if (out->filling) {
        out->filling->buf->flush = 1;
        out->filling = NULL;
    }
    if (ngx_http_output_filter(r, out->pending) == NGX_ERROR) {
        close_output(out, NGX_ERROR);
    }
    ngx_chain_update_chains(r->pool, &out->free, &out->busy, &out->pending, BUFFER_TAG);
    note_delay(out, was_delayed);
}

static bool has_buffer(ngx_http_solrstream_output_t *out)
{
    return out->free || out->buffer_count < MAX_BUFFERS;
}

static ngx_chain_t *take_buffer(ngx_http_solrstream_output_t *out)
{
    ngx_pool_t *pool = out->request->pool;
    ngx_chain_t *cl = ngx_chain_get_free_buf(pool, &out->free);

    if (cl && cl->buf->start == NULL) {
        ngx_buf_t *b = cl->buf;

        b->start = b->pos = b->last = ngx_palloc(pool, out->buffer_size);
        if (b->start == NULL) {
            return NULL;
        }
        b->end = b->start + out->buffer_size;
        b->temporary = 1;
        b->tag = BUFFER_TAG;
        out->buffer_count++;
    }
    return cl;
}

/* A pending buffer that is not full, or NULL if the client must first take some. */
static ngx_buf_t *find_room(ngx_http_solrstream_output_t *out)
{
    if (out->filling && out->filling->buf->last < out->filling->buf->end) {
        return out->filling->buf;
    }
    if (!has_buffer(out)) {
        send_pending(out);
    }
    if (!has_buffer(out) || out->closed) {
        return NULL;
    }

    ngx_chain_t *cl = take_buffer(out);
    if (cl == NULL) {
        close_output(out, NGX_ERROR);
        return NULL;
    }
    cl->buf->flush = 0;
    *(out->filling ? &out->filling->next : &out->pending) = cl;
    out->filling = cl;
    return cl->buf;
}

void ngx_http_solrstream_output_respond(ngx_http_solrstream_output_t *out, const ss_http_response *response)
{
    ngx_http_request_t *r = out->request;
    const char *type = response->content_type;
    int64_t length = response->content_length;

    if (out->closed) {
        return;
    }
    out->buffer_size = length > 0 ? ngx_min((size_t)length, BUFFER_SIZE) : BUFFER_SIZE;

    ngx_http_clear_content_length(r);
    r->headers_out.status = response->status;
    r->headers_out.content_length_n = length;
    r->headers_out.content_type = (ngx_str_t){ngx_strlen(type), (u_char *)type};
    r->headers_out.content_type_len = strcspn(type, ";"); /* what gzip_types is compared with */
    r->headers_out.content_type_lowcase = NULL;
    r->disable_not_modified = 1;

    ngx_int_t rc = ngx_http_send_header(r);
    if (rc == NGX_ERROR || rc > NGX_OK || r->header_only) {
        close_output(out, rc);
        return;
    }
    note_delay(out, false);

    /* A filter that finds no context lets the body pass. */
    for (size_t i = 0; i < SS_COUNT(editors); i++) {
        if (editors[i]) {
            r->ctx[editors[i]->ctx_index] = NULL;
        }
    }
}

size_t ngx_http_solrstream_output_write(ngx_http_solrstream_output_t *out, ss_str data)
{
    size_t written = 0;

    while (written < data.len && !out->closed) {
        ngx_buf_t *b = find_room(out);
        if (b == NULL) {
            break;
        }

        size_t size = ngx_min(data.len - written, (size_t)(b->end - b->last));
        b->last = ngx_cpymem(b->last, data.data + written, size);
        written += size;
    }
    out->starved = written < data.len;
    return written;
}

bool ngx_http_solrstream_output_flush(ngx_http_solrstream_output_t *out)
{
    ngx_http_request_t *r = out->request;
    ngx_http_core_loc_conf_t *clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);
    ngx_connection_t *c = r->connection;

    if (!out->closed && (out->pending || (c->write->ready && (out->busy || c->buffered || r->buffered)))) {
        send_pending(out);
    }
    if (out->closed) {
        return false;
    }
    if (ngx_handle_write_event(c->write, clcf->send_lowat) != NGX_OK) {
        close_output(out, NGX_ERROR);
    }
    set_write_timer(out);

    bool relieved = out->starved && has_buffer(out);
    out->starved &= !relieved;
    return relieved;
}

void ngx_http_solrstream_output_end(ngx_http_solrstream_output_t *out)
{
    ngx_http_request_t *r = out->request;

    if (out->closed) {
        return;
    }
    set_write_timer(out);

    if (out->filling == NULL) {
        close_output(out, ngx_http_send_special(r, NGX_HTTP_LAST));
        return;
    }
    out->filling->buf->last_buf = 1;
    close_output(out, ngx_http_output_filter(r, out->pending));
}

void ngx_http_solrstream_output_break(ngx_http_solrstream_output_t *out)
{
    ngx_connection_t *c = out->request->connection;
    const struct linger reset = {.l_onoff = 1, .l_linger = 0};

    /* The last bytes say what went wrong. They go out if the socket takes them at once. */
    if (!out->closed && out->pending) {
        send_pending(out);
    }

    /* In HTTP/1.0 an orderly close means that the body is complete. */
    if (!out->closed && out->request->http_version < NGX_HTTP_VERSION_11 &&
        setsockopt(c->fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)) == -1) {
        ngx_log_error(NGX_LOG_ALERT, c->log, ngx_socket_errno, "setsockopt(SO_LINGER) failed");
    }
    close_output(out, NGX_ERROR);
}
