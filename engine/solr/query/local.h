/* Local parameters: the {!type key=value} that may lead a query. */
#pragma once

#include "engine/solr/query/guard.h"

/*
 * Adds the parameters that lead `text`, if any do, to `locals`, and the text after them as "v". A lone word
 * is added as "type". Each $name is filled in from `params`.
 */
bool ss_read_local_params(ss_query *query, ss_placed_text text, ss_source_params *params,
                          ss_source_params *locals);

/* The first of that name, or NULL. */
ss_source_param *ss_find_param(const ss_source_params *params, const char *name);
