/* Reads a client's request, and describes it to the engine. Refusals get their body from the engine too. */

#include "nginx/handler.h"

#include "nginx/driver.h"

static ngx_http_output_header_filter_pt next_header_filter;
static ngx_http_output_body_filter_pt next_body_filter;

/* Takes the last segment off `path`, with the slash before it. */
static ss_str take_segment(ss_str *path)
{
    size_t start = path->len;

    while (start > 0 && path->data[start - 1] != '/') {
        start--;
    }

    ss_str segment = ss_str_slice(*path, start, path->len);
    path->len = start > 0 ? start - 1 : 0;
    return segment;
}

/* True for "solr" in `location /solr/`, and in `location ~ ^/solr/(\w+/)?sql$`. */
static bool is_in_location_name(ngx_http_request_t *r, ss_str segment)
{
    ngx_http_core_loc_conf_t *clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);

    for (ss_str rest = ngx_http_solrstream_str(clcf->name); rest.len > 0;) {
        if (ss_str_equal(take_segment(&rest), segment)) {
            return true;
        }
    }
    return false;
}

static ss_request describe(ngx_http_request_t *r)
{
    ss_str path = ngx_http_solrstream_str(r->uri);
    ss_request request = {
        .is_post = r->method == NGX_HTTP_POST,
        .arguments = ngx_http_solrstream_str(r->args),
    };

    request.handler = take_segment(&path);
    if (request.handler.len == 0) {
        request.handler = take_segment(&path); /* Solr ignores a slash at the end */
    }
    request.collection = take_segment(&path);
    request.collection_is_optional = request.collection.len > 0 && is_in_location_name(r, request.collection);
    return request;
}

static ngx_int_t refuse(ngx_http_request_t *r, unsigned status, const char *message)
{
    ss_request request = describe(r);

    request.refusal_status = status;
    request.refusal = ss_str_of(message);
    return ngx_http_solrstream_drive(r, &request);
}

static ngx_int_t refuse_method(ngx_http_request_t *r)
{
    ngx_table_elt_t *allow = ngx_list_push(&r->headers_out.headers);
    if (allow == NULL) {
        return NGX_ERROR;
    }
    *allow = (ngx_table_elt_t){.hash = 1, .key = ngx_string("Allow"), .value = ngx_string("GET, HEAD, POST")};

    return refuse(r, NGX_HTTP_NOT_ALLOWED, "the method must be GET, HEAD or POST");
}

static bool is_form(ngx_http_request_t *r)
{
    static const ngx_str_t form = ngx_string("application/x-www-form-urlencoded");

    if (r->headers_in.content_type == NULL) {
        return false;
    }

    ngx_str_t type = r->headers_in.content_type->value;

    return type.len >= form.len && ngx_strncasecmp(type.data, form.data, form.len) == 0 &&
           (type.len == form.len || type.data[form.len] == ';' || ss_is_space((char)type.data[form.len]));
}

static off_t body_length(ngx_http_request_t *r)
{
    off_t length = 0;

    for (ngx_chain_t *cl = r->request_body ? r->request_body->bufs : NULL; cl; cl = cl->next) {
        length += ngx_buf_size(cl->buf);
    }
    return length;
}

static void unmap_body(void *data)
{
    ss_str *body = data;

    munmap((void *)body->data, body->len);
}

/* nginx spools all of a body or none. Mapped, it is read bit by bit during the engine's turns. */
static const char *map_body(ngx_http_request_t *r, ngx_file_t *file, size_t length)
{
    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(r->pool, sizeof(ss_str));
    if (cleanup == NULL) {
        return NULL;
    }

    const char *data = mmap(NULL, length, PROT_READ, MAP_PRIVATE, file->fd, 0);
    if (data == MAP_FAILED) {
        ngx_log_error(NGX_LOG_CRIT, r->connection->log, ngx_errno, "mmap(\"%V\") failed", &file->name);
        return NULL;
    }
    *(ss_str *)cleanup->data = (ss_str){data, length};
    cleanup->handler = unmap_body;
    return data;
}

/* The body in one piece, or NULL. */
static const char *join_body(ngx_http_request_t *r, size_t length)
{
    ngx_chain_t *first = r->request_body->bufs;

    if (first->buf->in_file) {
        return map_body(r, first->buf->file, length);
    }
    if (first->next == NULL) {
        return (const char *)first->buf->pos;
    }

    u_char *data = ngx_pnalloc(r->pool, length);
    u_char *p = data;

    for (ngx_chain_t *cl = first; data && cl; cl = cl->next) {
        if (ngx_buf_in_memory(cl->buf)) {
            p = ngx_cpymem(p, cl->buf->pos, (size_t)(cl->buf->last - cl->buf->pos));
        }
    }
    return (const char *)data;
}

static ngx_int_t start_query(ngx_http_request_t *r)
{
    ngx_http_solrstream_loc_conf_t *slcf = ngx_http_get_module_loc_conf(r, ngx_http_solrstream_module);
    ss_request request = describe(r);
    off_t length = body_length(r);

    if (!(r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD | NGX_HTTP_POST))) {
        return refuse_method(r);
    }
    if (length == 0) {
        return ngx_http_solrstream_drive(r, &request);
    }
    if (length > (off_t)slcf->max_memory) {
        return refuse(r, NGX_HTTP_REQUEST_ENTITY_TOO_LARGE,
                      "the request body is larger than solrstream_max_memory");
    }

    request.body_is_form = is_form(r);
    request.body = (ss_str){join_body(r, (size_t)length), (size_t)length};
    return request.body.data ? ngx_http_solrstream_drive(r, &request) : NGX_ERROR;
}

static void body_handler(ngx_http_request_t *r)
{
    if (start_query(r) != NGX_OK) {
        ngx_http_finalize_request(r, NGX_HTTP_INTERNAL_SERVER_ERROR);
    }
}

ngx_int_t ngx_http_solrstream_handler(ngx_http_request_t *r)
{
    if (r != r->main) {
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0, "solrstream cannot answer a subrequest");
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    ngx_int_t rc = ngx_http_read_client_request_body(r, body_handler);
    return rc >= NGX_HTTP_SPECIAL_RESPONSE ? rc : NGX_DONE;
}

/* nginx enforces client_max_body_size before any handler runs, and answers with a page of its own. */
static bool is_too_large_page(ngx_http_request_t *r)
{
    if (r->err_status != NGX_HTTP_REQUEST_ENTITY_TOO_LARGE || r != r->main) {
        return false;
    }

    ngx_http_core_loc_conf_t *clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);

    return clcf->handler == ngx_http_solrstream_handler && !r->header_sent &&
           ngx_http_get_module_ctx(r, ngx_http_solrstream_module) == NULL;
}

static ngx_int_t header_filter(ngx_http_request_t *r)
{
    return is_too_large_page(r) ? NGX_OK : next_header_filter(r);
}

static ngx_int_t body_filter(ngx_http_request_t *r, ngx_chain_t *in)
{
    if (!is_too_large_page(r)) {
        return next_body_filter(r, in);
    }
    if (refuse(r, NGX_HTTP_REQUEST_ENTITY_TOO_LARGE,
               "the request body is larger than client_max_body_size") != NGX_OK) {
        return NGX_ERROR;
    }

    /* nginx finalizes the request with this result, and the driver does so once more. */
    r->count++;
    return NGX_DONE;
}

void ngx_http_solrstream_handler_init(void)
{
    next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = header_filter;
    next_body_filter = ngx_http_top_body_filter;
    ngx_http_top_body_filter = body_filter;
}
