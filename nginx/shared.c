#include "nginx/shared.h"

/* Listing copies all keys while the other workers wait. */
#define MAX_VARIABLES 10000

typedef struct {
    ngx_rbtree_t tree;
    ngx_rbtree_node_t sentinel;
    ngx_queue_t all;
    ngx_uint_t count;
    size_t list_size;
    uint64_t last_stamp;
} store_t;

typedef struct {
    ngx_str_node_t node;
    ngx_queue_t link;
    uint64_t stamp;
    size_t size;
    u_char data[]; /* the value, then the key */
} variable_t;

static ngx_int_t init_zone(ngx_shm_zone_t *zone, void *previous)
{
    ngx_slab_pool_t *pool = (ngx_slab_pool_t *)zone->shm.addr;

    zone->data = previous;
    if (previous) {
        return NGX_OK;
    }

    store_t *store = zone->data = ngx_slab_calloc(pool, sizeof(store_t));
    if (store == NULL) {
        return NGX_ERROR;
    }
    ngx_rbtree_init(&store->tree, &store->sentinel, ngx_str_rbtree_insert_value);
    ngx_queue_init(&store->all);
    pool->log_nomem = 0;
    return NGX_OK;
}

ngx_int_t ngx_http_solrstream_shared_add(ngx_conf_t *cf)
{
    static ngx_str_t name = ngx_string("solrstream_variables");
    ngx_http_solrstream_main_conf_t *smcf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_solrstream_module);

    /* The slab allocator needs a few pages of its own. */
    smcf->variables = ngx_shared_memory_add(cf, &name, ngx_max(smcf->variables_size, 8 * ngx_pagesize),
                                            &ngx_http_solrstream_module);
    if (smcf->variables == NULL) {
        return NGX_ERROR;
    }
    smcf->variables->init = init_zone;
    return NGX_OK;
}

static uint32_t hash_of(ss_str key)
{
    return ngx_crc32_short((u_char *)key.data, key.len);
}

static void drop(ngx_slab_pool_t *pool, store_t *store, variable_t *variable)
{
    ngx_rbtree_delete(&store->tree, &variable->node.node);
    ngx_queue_remove(&variable->link);
    store->count--;
    store->list_size -= variable->node.str.len + 1;
    ngx_slab_free_locked(pool, variable);
}

/* The old value goes only once the new one is safe. */
static void put(ngx_slab_pool_t *pool, store_t *store, variable_t *old, ss_shared_call *call)
{
    if (old == NULL && store->count == MAX_VARIABLES) {
        call->problem = "at most " ngx_value(MAX_VARIABLES) " values can be stored; remove some";
        return;
    }

    variable_t *variable = ngx_slab_alloc_locked(pool, sizeof(*variable) + call->value.len + call->key.len);
    if (variable == NULL) {
        call->problem = "there is no room for the value (solrstream_variables_size); remove others";
        return;
    }

    *variable = (variable_t){
        .node = {.node.key = hash_of(call->key), .str = {call->key.len, variable->data + call->value.len}},
        .stamp = ++store->last_stamp,
        .size = call->value.len,
    };
    ngx_memcpy(variable->data, call->value.data, call->value.len);
    ngx_memcpy(variable->node.str.data, call->key.data, call->key.len);
    if (old) {
        drop(pool, store, old);
    }
    ngx_rbtree_insert(&store->tree, &variable->node.node);
    ngx_queue_insert_tail(&store->all, &variable->link);
    store->count++;
    store->list_size += call->key.len + 1;
}

static void get(const variable_t *variable, ss_shared_call *call)
{
    call->stamp = variable ? variable->stamp : 0;
    call->size = variable ? variable->size : 0;
    if (variable && call->size <= call->room) {
        ngx_memcpy(call->buffer, variable->data, call->size);
    }
}

static void list(store_t *store, ss_shared_call *call)
{
    u_char *to = (u_char *)call->buffer;

    call->size = store->list_size;
    if (call->size > call->room) {
        return;
    }
    for (ngx_queue_t *q = ngx_queue_head(&store->all); q != ngx_queue_sentinel(&store->all);
         q = ngx_queue_next(q)) {
        const variable_t *variable = ngx_queue_data(q, variable_t, link);
        to = ngx_cpymem(to, variable->node.str.data, variable->node.str.len);
        *to++ = '\0';
    }
}

void ngx_http_solrstream_shared_call(ngx_http_request_t *r, ss_shared_call *call)
{
    ngx_http_solrstream_main_conf_t *smcf = ngx_http_get_module_main_conf(r, ngx_http_solrstream_module);
    ngx_slab_pool_t *pool = (ngx_slab_pool_t *)smcf->variables->shm.addr;
    store_t *store = smcf->variables->data;
    ngx_str_t key = {call->key.len, (u_char *)call->key.data};

    ngx_shmtx_lock(&pool->mutex);

    variable_t *variable =
        key.len ? (variable_t *)ngx_str_rbtree_lookup(&store->tree, &key, hash_of(call->key)) : NULL;

    if (call->action == SS_SHARED_PUT) {
        put(pool, store, variable, call);
    } else if (call->action == SS_SHARED_GET) {
        get(variable, call);
    } else if (call->action == SS_SHARED_LIST) {
        list(store, call);
    } else if (variable) {
        drop(pool, store, variable);
    }

    ngx_shmtx_unlock(&pool->mutex);
}
