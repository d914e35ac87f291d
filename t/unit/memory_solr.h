/* A Solr of one collection, "sales", that answers from memory: the host of sessions in tests and benchmarks.
 */
#pragma once

#include "engine/engine.h"

#include <stdio.h>

enum { MEMORY_SHARDS = 4, MEMORY_FETCHES = 16 };

typedef struct {
    char *data;
    size_t len;
} bytes;

typedef struct {
    ss_str unread;
    bool is_open, is_due;
} memory_fetch;

typedef struct {
    ss_host host;
    ss_policy policy;
    ss_catalog *catalog;
    bytes cluster, schema;
    bytes exports[MEMORY_SHARDS]; /* what each shard answers, whatever it is asked */
    size_t piece_size;            /* of each read */
    bool hesitates;               /* each read must first be asked for in vain */
    memory_fetch fetches[MEMORY_FETCHES];

    bool keeps_answer;
    FILE *answer;
    size_t answer_size;
} memory_solr;

/* The export of all seven fields by id, or of country, amount and quantity by country. */
typedef enum { WIDE_BY_ID, NARROW_BY_COUNTRY } export_kind;

#define WIDE_EXPORT "export(sales,fl=\"id,item_id,customer,country,quantity,amount,ts\",sort=\"id asc\")"
#define NARROW_EXPORT "export(sales,fl=\"country,amount,quantity\",sort=\"country asc\")"

void memory_solr_init(memory_solr *solr, export_kind kind, size_t rows);
void memory_solr_free(memory_solr *solr);

/* Runs an expression with the rules off. Gives the answer, for the caller to free, if `keeps_answer`. */
char *memory_solr_ask(memory_solr *solr, const char *expression);
