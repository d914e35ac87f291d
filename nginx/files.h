/* The files that queries write. */
#pragma once

#include "nginx/module.h"

/* Keeps the contract of ss_host's temporary_file. */
int ngx_http_solrstream_temporary_file(ngx_http_request_t *r);
