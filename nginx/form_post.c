/*
 * Of the proxy module's request, the URI and the operator's headers (Solr's account, say) are kept. The
 * method, the version, the body and its framing are written here, because the inner location may have
 * inherited proxy_method, proxy_set_body or a proxy_set_header that was meant for other traffic.
 */

#include "nginx/form_post.h"

#define REQUEST_LINE "POST %V HTTP/1.1" CRLF
#define HOST_LINE "Host: %V" CRLF
#define BODY_LINES "Content-Type: application/x-www-form-urlencoded" CRLF "Content-Length: %uz" CRLF CRLF

/* How the header lines start that decide the framing, the encoding or the extent of a message. */
static const char *const dropped[] = {
    "Accept-Encoding:", "Connection:", "Content-",           "Expect:",  "If-", "Keep-Alive:",
    "Range:",           "TE:",         "Transfer-Encoding:", "Upgrade:",
};

static bool starts_with(ngx_str_t line, const char *prefix)
{
    size_t len = ngx_strlen(prefix);

    return line.len >= len && ngx_strncasecmp(line.data, (u_char *)prefix, len) == 0;
}

static bool is_dropped(ngx_str_t line)
{
    for (size_t i = 0; i < SS_COUNT(dropped); i++) {
        if (starts_with(line, dropped[i])) {
            return true;
        }
    }
    return false;
}

/* With its CRLF. */
static ngx_str_t take_line(ngx_buf_t *b)
{
    u_char *start = b->pos;
    u_char *lf = ngx_strlchr(start, b->last, LF);

    b->pos = lf ? lf + 1 : b->last;
    return (ngx_str_t){(size_t)(b->pos - start), start};
}

static ngx_buf_t *write_head(ngx_http_request_t *sr, ngx_buf_t *proxied, size_t body_length)
{
    ngx_http_upstream_t *u = sr->upstream;
    ngx_str_t *host = &u->conf->upstream->host;
    size_t size = (size_t)(proxied->last - proxied->pos) + u->uri.len + host->len + NGX_SIZE_T_LEN +
                  sizeof(REQUEST_LINE HOST_LINE BODY_LINES);
    ngx_buf_t *head = ngx_create_temp_buf(sr->pool, size);
    bool has_host = false;

    if (head == NULL) {
        return NULL;
    }

    head->last = ngx_sprintf(head->last, REQUEST_LINE, &u->uri);
    for (ngx_str_t line = take_line(proxied); line.len > ngx_strlen(CRLF); line = take_line(proxied)) {
        if (!is_dropped(line)) {
            head->last = ngx_cpymem(head->last, line.data, line.len);
            has_host |= starts_with(line, "Host:");
        }
    }
    if (!has_host) {
        head->last = ngx_sprintf(head->last, HOST_LINE, host);
    }
    head->last = ngx_sprintf(head->last, BODY_LINES, body_length);
    return head;
}

ngx_int_t ngx_http_solrstream_form_post(ngx_http_request_t *sr, ss_str body)
{
    ngx_chain_t *first = sr->upstream->request_bufs;

    if (!starts_with(take_line(first->buf), "POST ")) {
        ngx_log_error(NGX_LOG_ERR, sr->connection->log, 0,
                      "solrstream: the inner location must speak HTTP/1.x to Solr");
        return NGX_ERROR;
    }

    first->buf = write_head(sr, first->buf, body.len);
    first->next = NULL;
    if (first->buf == NULL) {
        return NGX_ERROR;
    }
    if (body.len == 0) {
        first->buf->flush = 1;
        return NGX_OK;
    }

    ngx_buf_t *b = ngx_calloc_buf(sr->pool);
    first->next = ngx_alloc_chain_link(sr->pool);
    if (b == NULL || first->next == NULL) {
        return NGX_ERROR;
    }
    b->start = b->pos = (u_char *)body.data;
    b->end = b->last = b->pos + body.len;
    b->memory = 1;
    b->flush = 1;
    *first->next = (ngx_chain_t){.buf = b};
    return NGX_OK;
}
