/* The syntax tree of a statement. Names are still only text. */
#pragma once

#include "engine/plan/window.h"
#include "engine/sql/sql.h"

typedef struct sql_node sql_node;
typedef struct sql_query sql_query;
typedef struct sql_from sql_from;
typedef SS_LIST(const sql_node *) sql_nodes;

typedef enum {
    SQL_NODE_LITERAL,
    SQL_NODE_PARAMETER, /* `value` is its place among the others, from 0 */
    SQL_NODE_NAME,      /* schema.table.column, as `path` */
    SQL_NODE_STAR,      /* with the table as `path`, if any */
    SQL_NODE_CALL,      /* also an operator, or a form such as CASE, under its function's name */
    SQL_NODE_CAST,      /* to `type`; `value` is a length or a scale, or null */
    SQL_NODE_INTERVAL,  /* args[0] times the unit `name` */
    SQL_NODE_LIST,      /* (a, b) */
    SQL_NODE_SUBQUERY,  /* as a value */
    SQL_NODE_EXISTS,
    SQL_NODE_ANY, /* args[0] compared by the operator `name` with each row; IN is = ANY */
} sql_node_kind;

typedef struct {
    const sql_node *value;
    bool descending;
    ss_nulls nulls;
} sql_sort_item;

typedef SS_LIST(sql_sort_item) sql_sort_items;

typedef struct {
    ss_position at;
    ss_str name; /* in a WINDOW clause */
    ss_str base; /* the named window that it adds to */
    sql_nodes partition;
    sql_sort_items order;
    bool has_frame;
    ss_frame frame;
} sql_over;

/* What may come with the call of an aggregate or a window function. */
typedef struct {
    bool distinct;
    const sql_node *filter;
    sql_sort_items within_group;
    const sql_over *over;
} sql_modifiers;

struct sql_node {
    sql_node_kind kind;
    ss_sql_type type;
    ss_position at;
    ss_value value;
    ss_str name; /* of a function, in capitals */
    ss_strs path;
    sql_nodes args;
    const sql_query *query;
    const sql_modifiers *modifiers; /* or NULL */
};

typedef enum { SQL_FROM_TABLE, SQL_FROM_QUERY, SQL_FROM_JOIN } sql_from_kind;

struct sql_from {
    sql_from_kind kind;
    ss_position at;
    ss_strs path;
    const sql_query *query;
    ss_str alias;
    ss_strs column_aliases;

    const sql_from *left, *right;
    bool keeps_left, keeps_right; /* the rows that have no partner */
    bool natural;
    ss_strs using;
    const sql_node *on;
};

typedef struct {
    const sql_node *value;
    ss_str alias;
} sql_select_item;

typedef SS_LIST(sql_nodes) sql_grouping_sets;

typedef struct {
    bool distinct;
    SS_LIST(sql_select_item) items;
    const sql_from *from;
    const sql_node *where;
    sql_grouping_sets groups; /* a plain GROUP BY is one set */
    const sql_node *having;
    SS_LIST(const sql_over *) windows;
} sql_select;

typedef struct {
    ss_position at;
    ss_str name;
    ss_strs columns;
    const sql_query *query;
} sql_with_item;

typedef enum {
    SQL_QUERY_SELECT,
    SQL_QUERY_VALUES,
    SQL_QUERY_NESTED, /* one operand, which has clauses of its own */
    SQL_QUERY_UNION,
    SQL_QUERY_INTERSECT,
    SQL_QUERY_EXCEPT,
} sql_query_kind;

struct sql_query {
    sql_query_kind kind;
    ss_position at;
    SS_LIST(sql_with_item) with;
    sql_select select;
    SS_LIST(sql_nodes) rows;
    SS_LIST(const sql_query *) operands;
    bool all; /* the set operation keeps duplicates */
    sql_sort_items order;
    const sql_node *limit, *offset;
};

typedef struct {
    const sql_query *query;
    bool explain;
    SS_LIST(ss_position) parameters;
} sql_statement;

bool sql_parse(ss_query *query, ss_str text, sql_statement *statement);
