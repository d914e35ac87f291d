/* The answer's way to the client, through a few recycled buffers. */
#pragma once

#include "nginx/module.h"

typedef struct {
    ngx_http_request_t *request;
    /* Nothing more can be sent: the request is to be finalized with `rc`. */
    bool closed;
    ngx_int_t rc;

    size_t buffer_size;
    ngx_uint_t buffer_count;
    ngx_chain_t *pending; /* filled, but not yet given to nginx */
    ngx_chain_t *filling; /* the last of those */
    ngx_chain_t *busy;
    ngx_chain_t *free;
    bool starved; /* the last write was short */

    ngx_msec_t write_due; /* when the client's write timer must fire, if it is delayed or blocked */
    bool blocked;         /* with `sent`, how the client stood after the last turn */
    off_t sent;
} ngx_http_solrstream_output_t;

void ngx_http_solrstream_output_init(ngx_conf_t *cf);

/* These two keep the contract of ss_host's respond and write. */
void ngx_http_solrstream_output_respond(ngx_http_solrstream_output_t *out, const ss_http_response *response);
size_t ngx_http_solrstream_output_write(ngx_http_solrstream_output_t *out, ss_str data);

/*
 * Sends what the client will take, and sees to it that the request's write handler runs when it will take
 * more. True if there is room again after a short write.
 */
bool ngx_http_solrstream_output_flush(ngx_http_solrstream_output_t *out);

/* Both close the output: one after a complete answer, the other so that the client sees it is not. */
void ngx_http_solrstream_output_end(ngx_http_solrstream_output_t *out);
void ngx_http_solrstream_output_break(ngx_http_solrstream_output_t *out);
