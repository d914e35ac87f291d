/* A source's fl and sort, checked against its schema. Functions in either need solr_syntax. */
#pragma once

#include "engine/core/order.h"
#include "engine/solr/query/search.h"
#include "engine/solr/read.h"

typedef struct {
    ss_scan_column by; /* its name is the field's, or the function's text */
    bool descending;
} ss_sort_clause;

typedef SS_LIST(ss_sort_clause) ss_sort_clauses;

/*
 * Adds the items of "id, length:pages, score, p*" to `columns`, and its globs to `patterns`. An item that
 * is already there is left out, so several fl can add up. An unknown field is an error.
 */
bool ss_check_field_list(ss_query *query, const ss_source *source, ss_placed_text fl,
                         ss_scan_columns *columns, ss_strs *patterns);

/* Adds the clauses of "price desc, id asc". */
bool ss_check_sort(ss_query *query, const ss_source *source, ss_placed_text sort, ss_sort_clauses *clauses);
