/*
 * Operators, from the loosest to the tightest: OR; AND; NOT; comparisons, IS, IN, BETWEEN and LIKE; ||;
 * + and -; *, / and %; a sign; ::. Each becomes a call, and `a NOT IN b` becomes NOT(IN(a, b)).
 */
#include "engine/sql/parse/parser.h"

typedef const sql_node *parse_function(sql_parser *parser);

static const sql_node *parse_cast_suffix(sql_parser *parser)
{
    const sql_node *node = sql_parse_primary(parser);
    while (node && sql_sees(parser, "::")) {
        sql_node *cast = sql_node_new(parser, SQL_NODE_CAST, parser->token++->at);
        ss_push(parser->arena, &cast->args, node);
        node = sql_parse_type(parser, cast) ? cast : NULL;
    }
    return node;
}

static const sql_node *parse_signed(sql_parser *parser)
{
    ss_position at = parser->token->at;
    bool negative = false;
    while (sql_sees(parser, "-") || sql_sees(parser, "+"))
        negative ^= sql_token_is(parser->token++, "-");
    /* The least integer has no positive twin. */
    if (negative && parser->token->kind == SQL_TOKEN_NUMBER &&
        ss_str_is(parser->token->text, "9223372036854775808")) {
        parser->token++;
        return sql_node_literal(parser, ss_int(INT64_MIN), at);
    }
    const sql_node *node = parse_cast_suffix(parser);
    return node && negative ? sql_node_call(parser, "NEGATE", at, node, NULL) : node;
}

/* Takes the current token if it is one of `operators`, which end with NULL. */
static const char *accept_operator(sql_parser *parser, const char *const *operators)
{
    for (; *operators; operators++)
        if (sql_accept(parser, *operators))
            return *operators;
    return NULL;
}

static const sql_node *parse_from_left(sql_parser *parser, const char *const *operators, parse_function *next)
{
    const sql_node *left = next(parser);
    for (const char *name; left && (name = accept_operator(parser, operators));) {
        ss_position at = parser->token[-1].at;
        const sql_node *right = next(parser);
        left = right ? sql_node_call(parser, name, at, left, right) : NULL;
    }
    return left;
}

/* One call for the whole chain, so that a long one is not deep. */
static const sql_node *parse_chain(sql_parser *parser, const char *name, parse_function *next)
{
    const sql_node *operand = next(parser);
    if (!operand || !sql_sees(parser, name))
        return operand;
    sql_node *chain = sql_node_call(parser, name, parser->token->at, operand, NULL);
    while (sql_accept(parser, name)) {
        if (!(operand = next(parser)))
            return NULL;
        ss_push(parser->arena, &chain->args, operand);
    }
    return chain;
}

static const sql_node *parse_product(sql_parser *parser)
{
    return parse_from_left(parser, (const char *const[]){"*", "/", "%", NULL}, parse_signed);
}

static const sql_node *parse_sum(sql_parser *parser)
{
    return parse_from_left(parser, (const char *const[]){"+", "-", NULL}, parse_product);
}

const sql_node *sql_parse_operand(sql_parser *parser)
{
    return parse_chain(parser, "||", parse_sum);
}

static const sql_node *negated_if(sql_parser *parser, bool negated, const sql_node *node)
{
    return node && negated ? sql_node_call(parser, "NOT", node->at, node, NULL) : node;
}

static const sql_node *with_operand(sql_parser *parser, sql_node *call)
{
    const sql_node *operand = sql_parse_operand(parser);
    if (!operand)
        return NULL;
    ss_push(parser->arena, &call->args, operand);
    return call;
}

static const sql_node *with_subquery(sql_parser *parser, sql_node *comparison)
{
    comparison->kind = SQL_NODE_ANY;
    comparison->query = sql_parse_subquery(parser);
    return comparison->query ? comparison : NULL;
}

static const sql_node *parse_is(sql_parser *parser, const sql_node *left, ss_position at)
{
    bool negated = sql_accept(parser, "NOT");
    if (sql_accept(parser, "NULL") || sql_accept(parser, "UNKNOWN"))
        return negated_if(parser, negated, sql_node_call(parser, "IS NULL", at, left, NULL));
    sql_node *same = sql_node_call(parser, "IS NOT DISTINCT FROM", at, left, NULL);
    if (sql_accept(parser, "DISTINCT FROM"))
        return negated_if(parser, !negated, with_operand(parser, same));
    if (!sql_sees(parser, "TRUE") && !sql_sees(parser, "FALSE"))
        return sql_unexpected(parser, "NULL, TRUE, FALSE or DISTINCT FROM");
    ss_push(parser->arena, &same->args, sql_parse_primary(parser));
    return negated_if(parser, negated, same);
}

static const sql_node *parse_in(sql_parser *parser, const sql_node *left, ss_position at)
{
    if (sql_sees_subquery(parser))
        return with_subquery(parser, sql_node_call(parser, "=", at, left, NULL));
    sql_node *in = sql_node_call(parser, "IN", at, left, NULL);
    return sql_expect(parser, "(") && sql_parse_expressions(parser, &in->args) && sql_expect(parser, ")")
               ? in
               : NULL;
}

/* What may follow NOT. */
static const sql_node *parse_test(sql_parser *parser, const char *name, const sql_node *left, ss_position at)
{
    if (strcmp(name, "IN") == 0)
        return parse_in(parser, left, at);
    sql_node *call = sql_node_call(parser, name, at, left, NULL);
    if (!with_operand(parser, call))
        return NULL;
    if (strcmp(name, "BETWEEN") == 0)
        return sql_expect(parser, "AND") ? with_operand(parser, call) : NULL;
    return sql_accept(parser, "ESCAPE") ? with_operand(parser, call) : call;
}

static const char *const comparisons[] = {"=", "<>", "!=", "<", "<=", ">", ">=", NULL};

static const sql_node *parse_comparison(sql_parser *parser, const char *name, const sql_node *left,
                                        ss_position at)
{
    /* `a < ALL (...)` is `NOT a >= ANY (...)`. */
    static const char *const opposites[] = {"<>", "=", "=", ">=", ">", "<=", "<"};
    if (sql_accept(parser, "ALL")) {
        size_t index = 0;
        while (index < SS_COUNT(opposites) - 1 && comparisons[index] != name)
            index++;
        sql_node *opposite = sql_node_call(parser, opposites[index], at, left, NULL);
        return negated_if(parser, true, with_subquery(parser, opposite));
    }
    sql_node *call = sql_node_call(parser, strcmp(name, "!=") == 0 ? "<>" : name, at, left, NULL);
    if (!sql_sees(parser, "ANY (") && !sql_sees(parser, "SOME ("))
        return with_operand(parser, call);
    parser->token++;
    return with_subquery(parser, call);
}

static const sql_node *parse_predicate(sql_parser *parser)
{
    static const char *const tests[] = {"IN", "BETWEEN", "LIKE", "ILIKE", NULL};
    const sql_node *left = sql_parse_operand(parser);
    while (left) {
        ss_position at = parser->token->at;
        bool negated = sql_accept(parser, "NOT");
        const char *name = accept_operator(parser, tests);
        if (name)
            left = negated_if(parser, negated, parse_test(parser, name, left, at));
        else if (negated)
            return sql_unexpected(parser, "IN, BETWEEN or LIKE");
        else if (sql_accept(parser, "IS"))
            left = parse_is(parser, left, at);
        else if ((name = accept_operator(parser, comparisons)))
            left = parse_comparison(parser, name, left, at);
        else
            break;
    }
    return left;
}

static const sql_node *parse_negation(sql_parser *parser)
{
    if (!sql_accept(parser, "NOT"))
        return parse_predicate(parser);
    const sql_node *operand = sql_descend(parser) ? parse_negation(parser) : NULL;
    parser->depth--;
    return negated_if(parser, true, operand);
}

static const sql_node *parse_conjunction(sql_parser *parser)
{
    return parse_chain(parser, "AND", parse_negation);
}

const sql_node *sql_parse_expression(sql_parser *parser)
{
    const sql_node *node = sql_descend(parser) ? parse_chain(parser, "OR", parse_conjunction) : NULL;
    parser->depth--;
    return node;
}
