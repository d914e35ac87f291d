/* What the files of the parser share: the tokens, and a cursor over them. */
#pragma once

#include "engine/sql/parse/syntax.h"

typedef enum {
    SQL_TOKEN_END,
    SQL_TOKEN_WORD,
    SQL_TOKEN_QUOTED, /* a name in quotes */
    SQL_TOKEN_STRING,
    SQL_TOKEN_NUMBER,
    SQL_TOKEN_SYMBOL,
} sql_token_kind;

typedef struct {
    sql_token_kind kind;
    uint32_t length_to_close; /* of an opening parenthesis: how many tokens later it closes, or 0 */
    ss_position at;
    ss_str text; /* without quotes */
} sql_token;

/* The last token is the end. The caller frees them with ss_free(). NULL on failure. */
sql_token *sql_tokenize(ss_query *query, ss_str text);

typedef struct {
    ss_query *query;
    ss_arena *arena;
    const sql_token *token;
    sql_statement *statement;
    unsigned depth;
} sql_parser;

/* Whether it is this keyword or symbol. */
bool sql_token_is(const sql_token *token, const char *text);

/* Each takes keywords and symbols, separated by spaces, that must come in that order. */
bool sql_sees(const sql_parser *parser, const char *sequence);
bool sql_accept(sql_parser *parser, const char *sequence);
bool sql_expect(sql_parser *parser, const char *sequence);

/* Fails, saying what was wanted in place of the current token. */
void sql_report_unexpected(const sql_parser *parser, const char *wanted);
#define sql_unexpected(parser, wanted) (sql_report_unexpected((parser), (wanted)), NULL)

/* Whether the current token can be a name: it is quoted, or not reserved. */
bool sql_sees_name(const sql_parser *parser);
bool sql_parse_name(sql_parser *parser, ss_str *name);

/* (a, b) */
bool sql_parse_names(sql_parser *parser, ss_strs *names);

/* Goes one level deeper, unless that is too deep. The caller lowers `depth` again. */
bool sql_descend(sql_parser *parser);

sql_node *sql_node_new(sql_parser *parser, sql_node_kind kind, ss_position at);
const sql_node *sql_node_literal(sql_parser *parser, ss_value value, ss_position at);

/* `second` may be NULL. */
sql_node *sql_node_call(sql_parser *parser, const char *name, ss_position at, const sql_node *first,
                        const sql_node *second);

const sql_node *sql_parse_expression(sql_parser *parser);

/* An expression without comparisons and logic. */
const sql_node *sql_parse_operand(sql_parser *parser);

/* Appends one expression, or several with commas between them. */
bool sql_parse_argument(sql_parser *parser, sql_nodes *nodes);
bool sql_parse_expressions(sql_parser *parser, sql_nodes *nodes);

const sql_node *sql_parse_primary(sql_parser *parser);

/* At a word that a parenthesis follows. */
const sql_node *sql_parse_call(sql_parser *parser);
bool sql_parse_type(sql_parser *parser, sql_node *cast);

/* A name, or a window's definition in parentheses. */
sql_over *sql_parse_over(sql_parser *parser);

/* After ORDER BY. */
bool sql_parse_sort_items(sql_parser *parser, sql_sort_items *items);

/* Whether the current token opens parentheses that hold a query. */
bool sql_sees_subquery(const sql_parser *parser);
const sql_query *sql_parse_subquery(sql_parser *parser);
bool sql_parse_select(sql_parser *parser, sql_select *select);
const sql_from *sql_parse_from(sql_parser *parser);

/* [AS] name, if one follows. */
bool sql_parse_alias(sql_parser *parser, ss_str *alias);
