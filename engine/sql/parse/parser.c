/* The cursor over the tokens, and the smallest pieces of the grammar. */
#include "engine/sql/parse/parser.h"

/* Only words that would make a statement ambiguous, so that `count`, `year` or `value` can name a column. */
static const char *const reserved[] = {
    "ALL",   "AND",  "AS",    "BETWEEN", "CASE",  "CROSS",  "DISTINCT", "ELSE", "EXCEPT",    "FALSE",
    "FETCH", "FROM", "GROUP", "HAVING",  "IN",    "INNER",  "IS",       "JOIN", "INTERSECT", "LIKE",
    "LIMIT", "NOT",  "NULL",  "ON",      "OR",    "ORDER",  "SELECT",   "THEN", "TRUE",      "UNION",
    "USING", "WHEN", "WHERE", "WITH",    "OUTER", "VALUES", "NATURAL",
};

static bool token_equals(const sql_token *token, ss_str text)
{
    return (token->kind == SQL_TOKEN_WORD || token->kind == SQL_TOKEN_SYMBOL) &&
           ss_str_equal_nocase(token->text, text);
}

bool sql_token_is(const sql_token *token, const char *text)
{
    return token_equals(token, ss_str_of(text));
}

/* The number of tokens in `sequence`, or 0 if they are not the next. */
static size_t match(const sql_parser *parser, const char *sequence)
{
    size_t count = 0;
    ss_tick(parser->query, 1);
    for (ss_str rest = ss_str_of(sequence), word; ss_str_split(&rest, ' ', &word); count++)
        if (!token_equals(parser->token + count, word))
            return 0;
    return count;
}

bool sql_sees(const sql_parser *parser, const char *sequence)
{
    return match(parser, sequence) > 0;
}

bool sql_accept(sql_parser *parser, const char *sequence)
{
    size_t count = match(parser, sequence);
    parser->token += count;
    return count > 0;
}

bool sql_expect(sql_parser *parser, const char *sequence)
{
    for (ss_str rest = ss_str_of(sequence), word; ss_str_split(&rest, ' ', &word); parser->token++)
        if (!token_equals(parser->token, word))
            return sql_unexpected(parser, ss_sprintf(parser->arena, "\"%.*s\"", SS_FMT(word)).data);
    return true;
}

void sql_report_unexpected(const sql_parser *parser, const char *wanted)
{
    const sql_token *token = parser->token;
    if (token->kind == SQL_TOKEN_END)
        ss_fail_at(parser->query, token->at, "expected %s, found the end of the statement", wanted);
    else
        ss_fail_at(parser->query, token->at, "expected %s, found %s\"%.*s\"", wanted,
                   token->kind == SQL_TOKEN_STRING ? "the string " : "", SS_BRIEF(token->text));
}

bool sql_sees_name(const sql_parser *parser)
{
    if (parser->token->kind != SQL_TOKEN_WORD)
        return parser->token->kind == SQL_TOKEN_QUOTED;
    for (size_t i = 0; i < SS_COUNT(reserved); i++)
        if (sql_token_is(parser->token, reserved[i]))
            return false;
    return true;
}

bool sql_parse_name(sql_parser *parser, ss_str *name)
{
    if (!sql_sees_name(parser))
        return sql_unexpected(parser, parser->token->kind == SQL_TOKEN_WORD
                                          ? "a name (one that is a keyword needs quotes)"
                                          : "a name");
    *name = parser->token++->text;
    return true;
}

bool sql_parse_names(sql_parser *parser, ss_strs *names)
{
    if (!sql_expect(parser, "("))
        return false;
    do {
        ss_str name;
        if (!sql_parse_name(parser, &name))
            return false;
        ss_push(parser->arena, names, name);
    } while (sql_accept(parser, ","));
    return sql_expect(parser, ")");
}

/* These words may be names, but not where they begin the next clause. */
static bool sees_next_clause(const sql_parser *parser)
{
    static const char *const clauses[] = {"LEFT", "RIGHT", "FULL", "OFFSET", "WINDOW", "MINUS"};
    for (size_t i = 0; i < SS_COUNT(clauses); i++)
        if (sql_sees(parser, clauses[i]))
            return true;
    return false;
}

bool sql_parse_alias(sql_parser *parser, ss_str *alias)
{
    if (sql_accept(parser, "AS") || (sql_sees_name(parser) && !sees_next_clause(parser)))
        return sql_parse_name(parser, alias);
    return true;
}

bool sql_descend(sql_parser *parser)
{
    ss_check_stack(parser->query);
    if (++parser->depth > SS_MAX_NESTING)
        return ss_fail_at(parser->query, parser->token->at, "a statement may nest at most %d deep",
                          SS_MAX_NESTING);
    return true;
}

sql_node *sql_node_new(sql_parser *parser, sql_node_kind kind, ss_position at)
{
    sql_node *node = ss_new(parser->arena, sql_node);
    node->kind = kind;
    node->at = at;
    return node;
}

const sql_node *sql_node_literal(sql_parser *parser, ss_value value, ss_position at)
{
    sql_node *node = sql_node_new(parser, SQL_NODE_LITERAL, at);
    node->value = value;
    return node;
}

sql_node *sql_node_call(sql_parser *parser, const char *name, ss_position at, const sql_node *first,
                        const sql_node *second)
{
    sql_node *node = sql_node_new(parser, SQL_NODE_CALL, at);
    node->name = ss_str_of(name);
    ss_push(parser->arena, &node->args, first);
    if (second)
        ss_push(parser->arena, &node->args, second);
    return node;
}

bool sql_parse_argument(sql_parser *parser, sql_nodes *nodes)
{
    const sql_node *node = sql_parse_expression(parser);
    if (node)
        ss_push(parser->arena, nodes, node);
    return node;
}

bool sql_parse_expressions(sql_parser *parser, sql_nodes *nodes)
{
    do {
        if (!sql_parse_argument(parser, nodes))
            return false;
    } while (sql_accept(parser, ","));
    return true;
}

bool sql_parse_sort_items(sql_parser *parser, sql_sort_items *items)
{
    do {
        sql_sort_item item = {.value = sql_parse_expression(parser)};
        if (!item.value)
            return false;
        item.descending = !sql_accept(parser, "ASC") && sql_accept(parser, "DESC");
        if (sql_accept(parser, item.descending ? "NULLS FIRST" : "NULLS LAST"))
            item.nulls = SS_NULLS_GREATEST;
        else
            sql_accept(parser, item.descending ? "NULLS LAST" : "NULLS FIRST");
        ss_push(parser->arena, items, item);
    } while (sql_accept(parser, ","));
    return true;
}
