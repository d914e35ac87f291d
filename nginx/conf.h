/* The defaults and the inheritance of the directives, and the checks that span several of them. */
#pragma once

#include "nginx/module.h"

void *ngx_http_solrstream_create_main_conf(ngx_conf_t *cf);
char *ngx_http_solrstream_init_main_conf(ngx_conf_t *cf, void *conf);
void *ngx_http_solrstream_create_loc_conf(ngx_conf_t *cf);
char *ngx_http_solrstream_merge_loc_conf(ngx_conf_t *cf, void *parent, void *child);
