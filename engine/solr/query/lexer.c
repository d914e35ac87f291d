#include "engine/solr/query/lexer.h"

#include "engine/solr/query/escape.h"

typedef struct {
    ss_query *query;
    ss_placed_text whole;
    ss_str text;
    size_t at;
} lexer;

static char peek(const lexer *lex, size_t ahead)
{
    return lex->at + ahead < lex->text.len ? lex->text.data[lex->at + ahead] : '\0';
}

static bool at_end(const lexer *lex)
{
    return lex->at >= lex->text.len;
}

static void advance(lexer *lex, size_t bytes)
{
    ss_tick(lex->query, 1);
    lex->at += bytes;
}

static bool accept(lexer *lex, const char *text)
{
    if (!ss_str_starts(ss_str_slice(lex->text, lex->at, lex->text.len), text))
        return false;
    advance(lex, strlen(text));
    return true;
}

bool ss_lucene_expected(ss_query *query, const char *what, ss_span span)
{
    if (span.from == span.to)
        return ss_fail_at(query, ss_span_place(span), "bad query: expected %s, found the end", what);
    return ss_fail_at(query, ss_span_place(span), "bad query: expected %s, found %.*s", what,
                      SS_BRIEF(ss_span_text(span)));
}

static bool expected(const lexer *lex, const char *what)
{
    return ss_lucene_expected(lex->query, what, (ss_span){lex->whole, lex->at, lex->text.len});
}

static bool never_closed(const lexer *lex, const char *what, size_t start)
{
    return ss_fail_at(lex->query, ss_place(lex->whole, start), "bad query: this %s is never closed", what);
}

static void skip_spaces(lexer *lex)
{
    for (size_t len; (len = ss_lucene_space(lex->text, lex->at));)
        advance(lex, len);
}

/* Comments nest. */
static bool skip_spaces_and_comments(lexer *lex)
{
    for (skip_spaces(lex); accept(lex, "/*"); skip_spaces(lex)) {
        size_t start = lex->at - 2;
        for (size_t depth = 1; depth;) {
            if (at_end(lex))
                return never_closed(lex, "comment", start);
            if (accept(lex, "/*"))
                depth++;
            else if (accept(lex, "*/"))
                depth--;
            else
                advance(lex, 1);
        }
    }
    return true;
}

size_t ss_closing_quote(ss_query *query, ss_str text, size_t at)
{
    for (size_t i = at + 1; i < text.len; i += text.data[i] == '\\' ? 2 : 1) {
        ss_tick(query, 1);
        if (text.data[i] == text.data[at])
            return i + 1;
    }
    return 0;
}

static bool scan_quoted(lexer *lex, const char *what)
{
    size_t end = ss_closing_quote(lex->query, lex->text, lex->at);
    if (!end)
        return never_closed(lex, what, lex->at);
    lex->at = end;
    return true;
}

static bool scan_decimal(lexer *lex)
{
    size_t start = lex->at;
    while (ss_is_digit(peek(lex, 0)))
        advance(lex, 1);
    if (lex->at > start && peek(lex, 0) == '.' && ss_is_digit(peek(lex, 1)))
        for (advance(lex, 1); ss_is_digit(peek(lex, 0));)
            advance(lex, 1);
    return lex->at > start;
}

static bool scan_boost(lexer *lex)
{
    advance(lex, 1);
    (void)accept(lex, "=");
    (void)accept(lex, "-");
    return scan_decimal(lex) || expected(lex, "a number after ^");
}

/* A bound is the longer of a quoted text and a run up to a space or a bracket. */
static bool scan_bound(lexer *lex, ss_str *bound)
{
    skip_spaces(lex);
    size_t start = lex->at;
    size_t quoted_end = peek(lex, 0) == '"' ? ss_closing_quote(lex->query, lex->text, start) : 0;
    while (!at_end(lex) && !ss_char_among(peek(lex, 0), "]}") && !ss_lucene_space(lex->text, lex->at))
        advance(lex, 1);
    lex->at = SS_MAX(lex->at, quoted_end);
    *bound = ss_str_slice(lex->text, start, lex->at);
    return bound->len || expected(lex, "a bound of the range");
}

static bool scan_range(lexer *lex, ss_lucene_token *token)
{
    advance(lex, 1);
    if (!scan_bound(lex, &token->bounds[0]))
        return false;
    skip_spaces(lex);
    if (!ss_lucene_space(lex->text, SS_MIN(lex->at + 2, lex->text.len)) || !accept(lex, "TO"))
        return expected(lex, "TO and a second bound");
    if (!scan_bound(lex, &token->bounds[1]))
        return false;
    skip_spaces(lex);
    return accept(lex, "]") || accept(lex, "}") || expected(lex, "] or }");
}

/* Local parameters in mid-query govern the word that follows them. */
static bool scan_parser(lexer *lex)
{
    for (size_t start = lex->at; accept(lex, "{!"); start = lex->at) {
        while (!accept(lex, "}")) {
            if (at_end(lex))
                return never_closed(lex, "{!", start);
            bool quotes_value = ss_char_among(peek(lex, 0), "'\"") && lex->text.data[lex->at - 1] == '=';
            if (!quotes_value)
                advance(lex, 1);
            else if (!scan_quoted(lex, "quote"))
                return false;
        }
    }
    while (!at_end(lex) && !ss_char_among(peek(lex, 0), ") \t\n{^"))
        advance(lex, 1);
    return true;
}

static ss_lucene_kind kind_of_word(lexer *lex, ss_str word)
{
    if (ss_str_is(word, "AND") || ss_str_is(word, "&&"))
        return SS_LUCENE_AND;
    if (ss_str_is(word, "OR") || ss_str_is(word, "||"))
        return SS_LUCENE_OR;
    if (ss_str_is(word, "NOT"))
        return SS_LUCENE_MINUS;
    return ss_str_is(word, "filter") && accept(lex, "(") ? SS_LUCENE_FILTER : SS_LUCENE_WORD;
}

static bool scan_word(lexer *lex, ss_lucene_kind *kind)
{
    size_t start = lex->at, wildcards = 0;
    bool ends_in_star = false;
    while (!at_end(lex) && !ss_char_among(peek(lex, 0), "():^[]\"{}~") &&
           !ss_lucene_space(lex->text, lex->at)) {
        char c = peek(lex, 0);
        if (c == '\\' && lex->at + 1 == lex->text.len)
            return ss_fail_at(lex->query, ss_place(lex->whole, lex->at), "bad query: it ends in a backslash");
        wildcards += c == '*' || c == '?';
        ends_in_star = c == '*';
        advance(lex, c == '\\' ? 2 : 1);
    }
    if (lex->at == start)
        return expected(lex, "a term");
    if (wildcards == 1 && ends_in_star)
        *kind = lex->at == start + 1 ? SS_LUCENE_STAR : SS_LUCENE_PREFIX;
    else
        *kind = wildcards ? SS_LUCENE_WILDCARD : kind_of_word(lex, ss_str_slice(lex->text, start, lex->at));
    return true;
}

static bool scan_one(lexer *lex, ss_lucene_token *token, ss_lucene_kind kind)
{
    advance(lex, 1);
    token->kind = kind;
    return true;
}

static bool scan_token(lexer *lex, ss_lucene_token *token)
{
    char c = peek(lex, 0);
    switch (c) {
    case '+':
    case '-':
    case '!':
        if (ss_lucene_space(lex->text, lex->at + 1))
            return scan_one(lex, token, SS_LUCENE_LONE_SIGN);
        return scan_one(lex, token, c == '+' ? SS_LUCENE_PLUS : SS_LUCENE_MINUS);
    case '(':
        return scan_one(lex, token, SS_LUCENE_OPEN);
    case ')':
        return scan_one(lex, token, SS_LUCENE_CLOSE);
    case ':':
        return scan_one(lex, token, SS_LUCENE_COLON);
    case '^':
        token->kind = SS_LUCENE_BOOST;
        return scan_boost(lex);
    case '~':
        (void)scan_one(lex, token, SS_LUCENE_TILDE);
        (void)scan_decimal(lex);
        return true;
    case '"':
        token->kind = SS_LUCENE_PHRASE;
        return scan_quoted(lex, "quote");
    case '/':
        token->kind = SS_LUCENE_REGEX;
        return scan_quoted(lex, "regular expression");
    case '{':
    case '[':
        token->kind = c == '{' && peek(lex, 1) == '!' ? SS_LUCENE_PARSER : SS_LUCENE_RANGE;
        return token->kind == SS_LUCENE_PARSER ? scan_parser(lex) : scan_range(lex, token);
    default:
        return at_end(lex) || scan_word(lex, &token->kind);
    }
}

bool ss_lucene_token_after(ss_query *query, ss_placed_text text, size_t offset, ss_lucene_token *token)
{
    lexer lex = {query, text, text.text, offset};
    if (!skip_spaces_and_comments(&lex))
        return false;
    *token = (ss_lucene_token){.kind = SS_LUCENE_END, .span = {text, lex.at, lex.at}};
    bool scanned = scan_token(&lex, token);
    token->span.to = lex.at;
    return scanned;
}
