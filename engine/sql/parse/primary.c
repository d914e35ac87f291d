/* The operands of operators: literals, names, CASE, and what stands in parentheses. */
#include "engine/core/number.h"
#include "engine/sql/parse/parser.h"

static const sql_node *parse_number(sql_parser *parser)
{
    const sql_token *token = parser->token++;
    ss_value number;
    if (!ss_parse_number(token->text, &number))
        return ss_fail_at(parser->query, token->at, "the number %.*s is too large", SS_BRIEF(token->text));
    return sql_node_literal(parser, number, token->at);
}

static const sql_node *parse_parameter(sql_parser *parser)
{
    sql_node *node = sql_node_new(parser, SQL_NODE_PARAMETER, parser->token++->at);
    node->value = ss_int((int64_t)parser->statement->parameters.count);
    ss_push(parser->arena, &parser->statement->parameters, node->at);
    return node;
}

/* The arguments are the subject if there is one, each WHEN with its THEN, and last the ELSE. */
static const sql_node *parse_case(sql_parser *parser)
{
    sql_node *node = sql_node_new(parser, SQL_NODE_CALL, parser->token++->at);
    bool has_subject = !sql_sees(parser, "WHEN");
    node->name = has_subject ? SS_STR("CASE OF") : SS_STR("CASE");
    if (has_subject && !sql_parse_argument(parser, &node->args))
        return NULL;
    do {
        if (!sql_expect(parser, "WHEN") || !sql_parse_argument(parser, &node->args) ||
            !sql_expect(parser, "THEN") || !sql_parse_argument(parser, &node->args))
            return NULL;
    } while (sql_sees(parser, "WHEN"));
    if (!sql_accept(parser, "ELSE"))
        ss_push(parser->arena, &node->args, sql_node_literal(parser, SS_NULL_VALUE, node->at));
    else if (!sql_parse_argument(parser, &node->args))
        return NULL;
    return sql_expect(parser, "END") ? node : NULL;
}

/* DATE '2024-01-05' */
static const sql_node *parse_typed_literal(sql_parser *parser)
{
    sql_node *cast = sql_node_new(parser, SQL_NODE_CAST, parser->token->at);
    cast->type = sql_token_is(parser->token++, "DATE") ? SS_SQL_DATE : SS_SQL_TIMESTAMP;
    ss_push(parser->arena, &cast->args, sql_parse_primary(parser));
    return cast;
}

/* INTERVAL '2' DAY, INTERVAL 2 DAY or INTERVAL '2 days' */
static const sql_node *parse_interval(sql_parser *parser)
{
    sql_node *interval = sql_node_new(parser, SQL_NODE_INTERVAL, parser->token++->at);
    const sql_token *amount = parser->token;
    ss_str unit = ss_str_trim(amount->text), count;
    if (amount->kind == SQL_TOKEN_STRING && ss_str_split(&unit, ' ', &count) && unit.len) {
        parser->token++;
        interval->name = ss_str_trim(unit);
        ss_push(parser->arena, &interval->args, sql_node_literal(parser, ss_string(count), amount->at));
        return interval;
    }
    const sql_node *number = sql_parse_primary(parser);
    if (!number)
        return NULL;
    if (parser->token->kind != SQL_TOKEN_WORD)
        return sql_unexpected(parser, "a unit of time");
    interval->name = parser->token++->text;
    /* The most digits that the number may have, which Solr needs from 100 on: INTERVAL '100' DAY(3). */
    if (sql_sees(parser, "(") && parser->token[1].kind == SQL_TOKEN_NUMBER &&
        sql_token_is(parser->token + 2, ")"))
        parser->token += 3;
    ss_push(parser->arena, &interval->args, number);
    return interval;
}

static const sql_node *parse_subquery(sql_parser *parser, sql_node_kind kind)
{
    sql_node *node = sql_node_new(parser, kind, parser->token->at);
    node->query = sql_parse_subquery(parser);
    return node->query ? node : NULL;
}

static const sql_node *parse_list(sql_parser *parser, const char *opening, const char *closing)
{
    sql_node *list = sql_node_new(parser, SQL_NODE_LIST, parser->token->at);
    if (!sql_expect(parser, opening) || !sql_parse_expressions(parser, &list->args) ||
        !sql_expect(parser, closing))
        return NULL;
    return list->args.count == 1 ? list->args.items[0] : list;
}

static const sql_node *parse_path(sql_parser *parser)
{
    sql_node *node = sql_node_new(parser, SQL_NODE_NAME, parser->token->at);
    do {
        if (sql_accept(parser, "*")) {
            node->kind = SQL_NODE_STAR;
            break;
        }
        /* After a dot, even a keyword can only be a name. */
        if (parser->token->kind != SQL_TOKEN_WORD && parser->token->kind != SQL_TOKEN_QUOTED)
            return sql_unexpected(parser, "a name");
        ss_push(parser->arena, &node->path, parser->token++->text);
    } while (sql_accept(parser, "."));
    return node;
}

static const sql_node *parse_clock(sql_parser *parser)
{
    sql_node *call = sql_node_new(parser, SQL_NODE_CALL, parser->token->at);
    call->name =
        sql_token_is(parser->token++, "CURRENT_DATE") ? SS_STR("CURRENT_DATE") : SS_STR("CURRENT_TIMESTAMP");
    sql_accept(parser, "( )");
    return call;
}

static const sql_node *parse_word(sql_parser *parser)
{
    const sql_token *token = parser->token, *next = token + 1;
    if (sql_accept(parser, "NULL"))
        return sql_node_literal(parser, SS_NULL_VALUE, token->at);
    if (sql_accept(parser, "TRUE") || sql_accept(parser, "FALSE"))
        return sql_node_literal(parser, ss_bool(sql_token_is(token, "TRUE")), token->at);
    if (sql_sees(parser, "CASE"))
        return parse_case(parser);
    if (next->kind == SQL_TOKEN_STRING && (sql_sees(parser, "DATE") || sql_sees(parser, "TIMESTAMP")))
        return parse_typed_literal(parser);
    if (sql_sees(parser, "INTERVAL") &&
        (next->kind == SQL_TOKEN_STRING || next->kind == SQL_TOKEN_NUMBER || sql_token_is(next, "?")))
        return parse_interval(parser);
    if (sql_sees(parser, "CURRENT_TIMESTAMP") || sql_sees(parser, "LOCALTIMESTAMP") ||
        sql_sees(parser, "CURRENT_DATE") || sql_sees(parser, "NOW ( )"))
        return parse_clock(parser);
    if (sql_token_is(next, "(") && sql_accept(parser, "EXISTS"))
        return parse_subquery(parser, SQL_NODE_EXISTS);
    if (sql_token_is(next, "[") && sql_accept(parser, "ARRAY"))
        return parse_list(parser, "[", "]");
    if (!sql_sees_name(parser))
        return sql_unexpected(parser, "an expression (a name that is a keyword needs quotes)");
    return sql_token_is(next, "(") ? sql_parse_call(parser) : parse_path(parser);
}

const sql_node *sql_parse_primary(sql_parser *parser)
{
    const sql_token *token = parser->token;
    switch (token->kind) {
    case SQL_TOKEN_NUMBER:
        return parse_number(parser);
    case SQL_TOKEN_STRING:
        parser->token++;
        return sql_node_literal(parser, ss_string(token->text), token->at);
    case SQL_TOKEN_WORD:
        return parse_word(parser);
    case SQL_TOKEN_QUOTED:
        return parse_path(parser);
    default:
        if (sql_sees(parser, "?"))
            return parse_parameter(parser);
        if (sql_sees(parser, "*"))
            return parse_path(parser);
        if (sql_sees_subquery(parser))
            return parse_subquery(parser, SQL_NODE_SUBQUERY);
        if (sql_sees(parser, "("))
            return parse_list(parser, "(", ")");
        return sql_unexpected(parser, "an expression");
    }
}
