/* A whole statement: WITH, set operations, ORDER BY and LIMIT. */
#include "engine/sql/parse/parser.h"

static sql_query *parse_query(sql_parser *parser);

static bool is_among(const sql_token *token, const char *words)
{
    for (ss_str rest = ss_str_of(words), word; ss_str_split(&rest, ' ', &word);)
        if (token->kind != SQL_TOKEN_STRING && token->kind != SQL_TOKEN_QUOTED &&
            ss_str_equal_nocase(token->text, word))
            return true;
    return false;
}

/* In ((SELECT 1) + 2) only the inner parentheses hold a query: what follows them tells. */
bool sql_sees_subquery(const sql_parser *parser)
{
    if (!sql_sees(parser, "("))
        return false;
    const sql_token *token = parser->token + 1;
    for (; token->length_to_close; token++) {
        ss_tick(parser->query, 4);
        if (!is_among(token + token->length_to_close + 1,
                      ") UNION INTERSECT EXCEPT MINUS ORDER LIMIT OFFSET FETCH"))
            return false;
    }
    return is_among(token, "SELECT WITH VALUES");
}

const sql_query *sql_parse_subquery(sql_parser *parser)
{
    const sql_query *query = sql_expect(parser, "(") && sql_descend(parser) ? parse_query(parser) : NULL;
    parser->depth--;
    return query && sql_expect(parser, ")") ? query : NULL;
}

static sql_query *new_query(sql_parser *parser, sql_query_kind kind, const sql_query *operand)
{
    sql_query *query = ss_new(parser->arena, sql_query);
    query->kind = kind;
    query->at = parser->token->at;
    if (operand)
        ss_push(parser->arena, &query->operands, operand);
    return query;
}

static bool parse_rows(sql_parser *parser, sql_query *query)
{
    do {
        sql_nodes row = {0};
        if (!sql_parse_argument(parser, &row))
            return false;
        ss_push(parser->arena, &query->rows, row.items[0]->kind == SQL_NODE_LIST ? row.items[0]->args : row);
    } while (sql_accept(parser, ","));
    return true;
}

static sql_query *parse_term(sql_parser *parser)
{
    if (sql_sees(parser, "(")) {
        const sql_query *inner = sql_parse_subquery(parser);
        return inner ? new_query(parser, SQL_QUERY_NESTED, inner) : NULL;
    }
    sql_query *query = new_query(parser, SQL_QUERY_SELECT, NULL);
    if (sql_accept(parser, "SELECT"))
        return sql_parse_select(parser, &query->select) ? query : NULL;
    if (!sql_accept(parser, "VALUES"))
        return sql_unexpected(parser, "SELECT");
    query->kind = SQL_QUERY_VALUES;
    return parse_rows(parser, query) ? query : NULL;
}

/* After the keyword. A run of one operation is one node, so that a long one is not deep. */
static sql_query *add_operand(sql_parser *parser, sql_query *left, sql_query_kind kind,
                              sql_query *(*parse)(sql_parser *parser))
{
    bool all = !sql_accept(parser, "DISTINCT") && sql_accept(parser, "ALL");
    if (left->kind != kind || left->all != all) {
        left = new_query(parser, kind, left);
        left->all = all;
    }
    const sql_query *right = parse(parser);
    if (!right)
        return NULL;
    ss_push(parser->arena, &left->operands, right);
    return left;
}

static sql_query *parse_intersection(sql_parser *parser)
{
    sql_query *query = parse_term(parser);
    while (query && sql_accept(parser, "INTERSECT"))
        query = add_operand(parser, query, SQL_QUERY_INTERSECT, parse_term);
    return query;
}

static sql_query *parse_union(sql_parser *parser)
{
    sql_query *query = parse_intersection(parser);
    while (query && is_among(parser->token, "UNION EXCEPT MINUS")) {
        sql_query_kind kind = sql_token_is(parser->token++, "UNION") ? SQL_QUERY_UNION : SQL_QUERY_EXCEPT;
        query = add_operand(parser, query, kind, parse_intersection);
    }
    return query;
}

static bool parse_limit(sql_parser *parser, sql_query *query)
{
    if (sql_accept(parser, "ALL"))
        return true;
    if (!(query->limit = sql_parse_operand(parser)))
        return false;
    if (query->offset || !sql_accept(parser, ","))
        return true;
    query->offset = query->limit;
    return (query->limit = sql_parse_operand(parser));
}

static bool accept_rows(sql_parser *parser)
{
    return sql_accept(parser, "ROWS") || sql_accept(parser, "ROW");
}

static bool parse_fetch(sql_parser *parser, sql_query *query)
{
    if (!sql_accept(parser, "NEXT") && !sql_expect(parser, "FIRST"))
        return false;
    if (accept_rows(parser))
        query->limit = sql_node_literal(parser, ss_int(1), parser->token->at);
    else if (!(query->limit = sql_parse_operand(parser)) ||
             !(accept_rows(parser) || sql_expect(parser, "ROWS")))
        return false;
    return sql_expect(parser, "ONLY");
}

static bool parse_paging(sql_parser *parser, sql_query *query)
{
    for (bool fine = true; fine;) {
        if (!query->limit && sql_accept(parser, "LIMIT")) {
            fine = parse_limit(parser, query);
        } else if (!query->limit && sql_accept(parser, "FETCH")) {
            fine = parse_fetch(parser, query);
        } else if (!query->offset && sql_accept(parser, "OFFSET")) {
            fine = (query->offset = sql_parse_operand(parser));
            accept_rows(parser);
        } else {
            return true;
        }
    }
    return false;
}

static bool parse_with(sql_parser *parser, sql_query *query)
{
    if (sql_sees(parser, "RECURSIVE"))
        return ss_fail_at(parser->query, parser->token->at, "WITH RECURSIVE is not supported");
    do {
        sql_with_item item = {.at = parser->token->at};
        if (!sql_parse_name(parser, &item.name) ||
            (sql_sees(parser, "(") && !sql_parse_names(parser, &item.columns)) || !sql_expect(parser, "AS") ||
            !(item.query = sql_parse_subquery(parser)))
            return false;
        ss_push(parser->arena, &query->with, item);
    } while (sql_accept(parser, ","));
    return true;
}

static sql_query *parse_query(sql_parser *parser)
{
    sql_query head = {0};
    if (sql_accept(parser, "WITH") && !parse_with(parser, &head))
        return NULL;
    sql_query *query = parse_union(parser);
    if (!query || (sql_accept(parser, "ORDER") &&
                   !(sql_expect(parser, "BY") && sql_parse_sort_items(parser, &query->order))))
        return NULL;
    query->with = head.with;
    return parse_paging(parser, query) ? query : NULL;
}

static bool parse_statement(sql_parser *parser, sql_statement *statement)
{
    statement->explain = sql_accept(parser, "EXPLAIN PLAN FOR") || sql_accept(parser, "EXPLAIN");
    sql_query *query = parse_query(parser);
    if (!query)
        return false;
    sql_accept(parser, ";");
    /* Solr's Admin UI and its JDBC driver add " limit 10" to whatever the user has typed. */
    if (sql_accept(parser, "LIMIT")) {
        query = new_query(parser, SQL_QUERY_NESTED, query);
        if (!parse_limit(parser, query))
            return false;
    }
    statement->query = query;
    return parser->token->kind == SQL_TOKEN_END || sql_unexpected(parser, "the end of the statement");
}

bool sql_parse(ss_query *query, ss_str text, sql_statement *statement)
{
    sql_token *tokens = sql_tokenize(query, text);
    sql_parser parser = {.query = query, .arena = &query->arena, .token = tokens, .statement = statement};
    *statement = (sql_statement){0};
    bool parsed = tokens && parse_statement(&parser, statement);
    ss_free(query, tokens);
    return parsed;
}
