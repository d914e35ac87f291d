/* The bytes that a fetch sends to Solr. */
#pragma once

#include "nginx/module.h"

/*
 * Turns the request that the proxy module has just made for `sr` into an HTTP/1.1 POST of `body`, which
 * must outlive `sr`.
 */
ngx_int_t ngx_http_solrstream_form_post(ngx_http_request_t *sr, ss_str body);
