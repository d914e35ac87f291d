/* A fetch is one request to Solr, read at the engine's pace. A fetcher holds those of one query. */
#pragma once

#include "nginx/backend.h"

typedef struct ngx_http_solrstream_fetch_s ngx_http_solrstream_fetch_t;

typedef struct {
    ngx_http_request_t *request;
    ngx_http_solrstream_backend_t *backend;
    ngx_event_t *wake;   /* posted when anything has happened to a fetch */
    ngx_queue_t fetches; /* those not yet closed */
    bool stopped;        /* the request is ending: nothing more is started, read or posted */
} ngx_http_solrstream_fetcher_t;

/* Installs the filters that keep Solr's answers from the client. */
void ngx_http_solrstream_fetch_init(void);

/* These three keep the contract of ss_host's open, read and close. */
ngx_http_solrstream_fetch_t *ngx_http_solrstream_fetch_open(ngx_http_solrstream_fetcher_t *fetcher,
                                                            const ss_http_request *request);
ss_read ngx_http_solrstream_fetch_read(ngx_http_solrstream_fetch_t *f);
void ngx_http_solrstream_fetch_close(ngx_http_solrstream_fetch_t *f);

void ngx_http_solrstream_fetch_close_all(ngx_http_solrstream_fetcher_t *fetcher);
