/* The files that queries write. */
#pragma once

#include "nginx/module.h"

/* A new file in the endpoint's folder, or -1. `path` has room for NGX_MAX_PATH bytes. */
int ngx_http_solrstream_create_file(ngx_http_request_t *r, const char *prefix, u_char *path);

/* Keeps the contract of ss_host's temporary_file. */
int ngx_http_solrstream_temporary_file(ngx_http_request_t *r);

/* Removes a file, if it is there. Freeing a large one takes long, and is left to a thread. */
void ngx_http_solrstream_remove_file(ngx_thread_pool_t *threads, int folder, const char *name);
