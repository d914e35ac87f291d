/*
 * The syntax tree of a streaming expression. It lives in the query's arena and never changes.
 *
 *     select(books, limit=3, add(a, 1) as b)
 *
 * is a call with three arguments: a word, a word that has a name, and a call that has an alias.
 */
#pragma once

#include "engine/core/query.h"

typedef struct ss_node ss_node;
typedef SS_LIST(const ss_node *) ss_nodes;

typedef enum {
    SS_NODE_CALL,
    SS_NODE_WORD,          /* anything without quotes, also several words or id:(a b) */
    SS_NODE_STRING,        /* "text" */
    SS_NODE_SINGLE_QUOTED, /* 'text': a field to an evaluator, and otherwise a string */
} ss_node_kind;

struct ss_node {
    ss_node_kind kind;
    ss_str text;    /* a call's function; otherwise the value, without its quotes and escapes */
    ss_nodes args;  /* of a call, in order, named or not */
    ss_str name;    /* of name=value, or empty */
    ss_str alias;   /* of `value as alias`, or empty */
    ss_str written; /* the value as the request spells it, without name and alias */
    ss_position position;
};

/* The outermost call. NULL on failure. */
const ss_node *ss_parse_expression(ss_query *query, ss_str text);

/* The same for a call inside a string of the request, which begins at `start`; that may be SS_NOWHERE. */
const ss_node *ss_parse_quoted_call(ss_query *query, ss_str text, ss_position start);

/* The column that a node stands for: its text, or a call without spaces, such as per(price,50). */
ss_str ss_node_key(ss_query *query, const ss_node *node);
