/* What a query reads from: collections that the policy allows, resolved to shards and fields. */
#pragma once

#include "engine/core/value.h"

typedef enum {
    SS_FIELD_OTHER, /* Solr knows how to search and sort it; the gateway only passes its values on */
    SS_FIELD_STRING,
    SS_FIELD_TEXT,
    SS_FIELD_BOOL,
    SS_FIELD_INT,
    SS_FIELD_LONG,
    SS_FIELD_FLOAT,
    SS_FIELD_DOUBLE,
    SS_FIELD_DATE,
    SS_FIELD_VECTOR,
} ss_field_type;

typedef struct {
    ss_str name; /* only letters, digits and _ . - unless the schema itself spells it otherwise */
    ss_field_type type;
    bool indexed, stored, doc_values, multi_valued, required;
    bool sort_missing_first, sort_missing_last;
    bool uneven; /* the source's collections differ in it, or some lack it */
} ss_field;

typedef SS_LIST(const ss_field *) ss_fields;

static inline bool ss_field_is_integer(const ss_field *field)
{
    return field->type == SS_FIELD_INT || field->type == SS_FIELD_LONG;
}

static inline bool ss_field_is_number(const ss_field *field)
{
    return field->type >= SS_FIELD_INT && field->type <= SS_FIELD_DOUBLE;
}

/* Whether every shard can export it, and so also sort and facet by it if it has one value. */
static inline bool ss_field_is_columnar(const ss_field *field)
{
    return field->doc_values && !field->uneven && field->type >= SS_FIELD_STRING &&
           field->type <= SS_FIELD_DATE && field->type != SS_FIELD_TEXT;
}

/* Whether its name can stand in a function query or a facet as it is. */
bool ss_field_has_simple_name(const ss_field *field);

typedef struct {
    ss_str host; /* empty on a user-managed node, which is reached through the seeds */
    uint16_t port;
    ss_str core;
    bool may_lag; /* it copies the leader's index from time to time */
} ss_replica;

typedef struct {
    ss_str collection;
    ss_str name;
    int64_t created;              /* tells its collection from an earlier one of that name */
    SS_LIST(ss_replica) replicas; /* the readable ones */
} ss_shard;

typedef SS_LIST(const ss_shard *) ss_shards;
typedef struct ss_schema ss_schema;

typedef struct {
    const ss_shard *first_shard;
    const ss_schema *schema;
} ss_member;

typedef struct {
    ss_str name;                /* as the request gave it */
    SS_LIST(ss_member) members; /* the collections behind it */
    ss_shards shards;           /* the active ones of all members */
    const ss_field *unique_key; /* NULL if the schema has none */
    bool is_cloud;
    int64_t estimated_rows; /* from the size that one shard of each member lately had */
} ss_source;

/* `names` is a collection, an alias, or a comma-separated list of them. This is where the policy is checked.
 */
const ss_source *ss_open_source(ss_query *query, ss_str names, ss_position at);

/* Refuses a name that the policy does not list, without asking Solr. */
bool ss_check_collection(ss_query *query, ss_str name, ss_position at);

/* The collections and aliases that the policy lets this client read. */
bool ss_list_collections(ss_query *query, ss_strs *names);

/* Gives a name that no such collection has the spelling of one that differs only in case, if there is one. */
bool ss_respell_collection(ss_query *query, ss_str *name);

/* Asks Solr again, since a field may have been added a moment ago. */
bool ss_refresh_schemas(ss_query *query, const ss_source *source);

/* A declared field, or one that a dynamic field covers. NULL, with no error, if there is none. */
const ss_field *ss_source_find_field(ss_query *query, const ss_source *source, ss_str name);

/* The same, but looks at the schema again before it fails and names the nearest field. */
const ss_field *ss_source_field(ss_query *query, const ss_source *source, ss_str name, ss_position at);

/* The declared fields, by name. */
ss_fields ss_source_fields(ss_query *query, const ss_source *source);
