/* Runs one session of the engine from nginx's event loop. */
#pragma once

#include "nginx/module.h"

/*
 * Answers `r`, a main request in a solrstream location, and finalizes it once, always from a later event.
 * On NGX_ERROR it does neither. The strings of `request` must live as long as `r`.
 */
ngx_int_t ngx_http_solrstream_drive(ngx_http_request_t *r, const ss_request *request);
