/* The text that people type into a search box, for the edismax parser. */
#pragma once

#include "engine/solr/query/guard.h"

/*
 * No such text is a syntax error, so it is not parsed but searched for what needs solr_syntax, inside quotes
 * too. It is written with every colon escaped that does not follow a field, which is how edismax reads it.
 */
bool ss_rewrite_edismax(ss_buffer *out, const ss_source *source, ss_placed_text text);

/* "title^2, blurb~3^0.5" into an empty buffer, with spaces between the fields. */
bool ss_put_weighted_fields(ss_buffer *out, const ss_source *source, ss_placed_text list);
