/*
 * The boundary between users' Solr syntax and the shards. What comes in is parsed and checked against the
 * schema and the policy, and what goes out is written anew.
 *
 * A source function collects its named parameters, calls ss_expand_macros(), marks those that it reads
 * itself (fl, sort, rows...) as taken, and hands all of them to ss_check_search().
 */
#pragma once

#include "engine/solr/source.h"

/* The most that a search for nearest vectors may ask of a shard, unless solr_syntax is allowed. */
enum { SS_MAX_NEIGHBOURS = 100000 };

/* Users' text, and where it begins in the request. */
typedef struct {
    ss_str text;
    ss_position at;
} ss_placed_text;

typedef struct {
    ss_str name;
    ss_placed_text value;
    bool taken;      /* the function reads it itself */
    bool referenced; /* another parameter names it, as $name or ${name} */
} ss_source_param;

typedef SS_LIST(ss_source_param) ss_source_params;

/* Fills each ${name} and ${name:default} from the list's own parameters. */
bool ss_expand_macros(ss_query *query, ss_source_params *params);

/*
 * Adds to `search` what a shard needs to find the matches: see ss_scan. A parameter that is not taken, not
 * referenced and not allowed is an error. A zkHost that means this cluster is ignored. `search` gets at most
 * one q, none if all documents match, and any number of fq.
 *
 * It never holds df, q.op or defType unless the policy allows solr_syntax, and each value that the writers
 * of literal.h make means the same with or without them.
 */
bool ss_check_search(ss_query *query, const ss_source *source, ss_source_params *params, ss_params *search);

/* Refuses a parameter that names a host; true for any other. For functions that have no search. */
bool ss_check_names_no_host(ss_query *query, const ss_source_param *param);

/*
 * The next two append one clause in Lucene's syntax. It stands on its own: it can be a whole q or fq, or
 * follow + or - inside parentheses. A purely negative query matches all other documents.
 */

/* A whole query, as SQL's _query_ = '...'. */
bool ss_put_checked_query(ss_buffer *out, const ss_source *source, ss_placed_text query);

/* Search syntax that can name no other field: (a b), (+a -b), [1 TO 5}, sci*. */
bool ss_put_field_search(ss_buffer *out, const ss_source *source, const ss_field *field,
                         ss_placed_text search);

/* A whole q or fq with further local parameters, such as "cost=5". They override those that it has. */
ss_str ss_with_local_params(ss_arena *arena, const char *locals, ss_str query);

/* The same fq, marked so that the shard does not keep its matches. */
ss_str ss_uncached_filter(ss_query *query, ss_str filter);

/*
 * The same search for /export, which finds nothing for a purely negative q. Only the shard can tell that
 * "the -end" is one, so a q that might be becomes an fq.
 */
ss_params ss_search_for_export(ss_query *query, ss_params search);
