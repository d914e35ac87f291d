/* The content handler of a solrstream location. */
#pragma once

#include "nginx/module.h"

ngx_int_t ngx_http_solrstream_handler(ngx_http_request_t *r);

/* Installs the filters that give nginx's own 413 a body that Solr's clients understand. */
void ngx_http_solrstream_handler_init(void);
