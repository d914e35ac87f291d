/* Cuts a statement into tokens, leaving out spaces and comments. */
#include "engine/sql/parse/parser.h"

typedef struct {
    ss_query *query;
    ss_str rest;
    ss_position at;
    sql_token *tokens;
    size_t count, capacity;
    size_t open[SS_MAX_NESTING]; /* the parentheses that are not yet closed */
    size_t depth;
} lexer;

/* Text is searched in pieces of this size, with a tick for each. */
enum { STRIDE = 4096 };

static char peek(const lexer *in, size_t offset)
{
    if (offset % STRIDE == 0)
        ss_tick(in->query, offset ? STRIDE / 16 : 1);
    return offset < in->rest.len ? in->rest.data[offset] : '\0';
}

static ss_str take(lexer *in, size_t length)
{
    ss_str taken = ss_str_slice(in->rest, 0, length);
    in->at = ss_position_after(in->at, taken);
    in->rest = ss_str_slice(in->rest, length, in->rest.len);
    return taken;
}

/* Text that is pasted from a page or saved by an editor brings no-break spaces and byte order marks. */
static size_t space_length(const lexer *in, size_t offset)
{
    ss_str text = ss_str_slice(in->rest, offset, in->rest.len);
    if (ss_is_space(peek(in, offset)))
        return 1;
    return ss_str_starts(text, "\xc2\xa0") ? 2 : ss_str_starts(text, "\xef\xbb\xbf") ? 3 : 0;
}

static bool skip_blanks(lexer *in)
{
    for (;;) {
        size_t length = space_length(in, 0);
        if (ss_str_starts(in->rest, "--")) {
            while (length < in->rest.len && peek(in, length) != '\n' && peek(in, length) != '\r')
                length++;
        } else if (ss_str_starts(in->rest, "/*")) {
            for (length = 4; peek(in, length - 2) != '*' || peek(in, length - 1) != '/'; length++)
                if (length >= in->rest.len)
                    return ss_fail_at(in->query, in->at, "this comment is never closed");
        }
        if (!length)
            return true;
        take(in, length);
    }
}

static bool is_word_part(const lexer *in, size_t offset)
{
    char c = peek(in, offset);
    if (c & 0x80)
        return !space_length(in, offset);
    return ss_is_digit(c) || c == '_' || c == '$' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* A quote inside is written twice. */
static bool read_quoted(lexer *in, sql_token *token)
{
    char quote = peek(in, 0);
    ss_buffer text = {.query = in->query};
    size_t at = 1;
    for (; peek(in, at) != quote || peek(in, at + 1) == quote; at += 1 + (peek(in, at) == quote)) {
        if (at >= in->rest.len)
            return ss_fail_at(in->query, in->at, "this %s lacks its closing %c",
                              quote == '\'' ? "string" : "name", quote);
        ss_put_char(&text, peek(in, at));
    }
    if (quote != '\'' && !text.len)
        return ss_fail_at(in->query, in->at, "a name cannot be empty; a string goes in single quotes");
    token->kind = quote == '\'' ? SQL_TOKEN_STRING : SQL_TOKEN_QUOTED;
    token->text = ss_buffer_finish(&text, &in->query->arena);
    take(in, at + 1);
    return true;
}

static size_t skip_digits(const lexer *in, size_t offset)
{
    while (ss_is_digit(peek(in, offset)))
        offset++;
    return offset;
}

static bool read_number(lexer *in, sql_token *token)
{
    size_t length = skip_digits(in, 0);
    if (peek(in, length) == '.')
        length = skip_digits(in, length + 1);
    size_t exponent = length + 1 + (peek(in, length + 1) == '+' || peek(in, length + 1) == '-');
    if ((peek(in, length) | 0x20) == 'e' && ss_is_digit(peek(in, exponent)))
        length = skip_digits(in, exponent);
    if (is_word_part(in, length))
        return ss_fail_at(in->query, in->at, "a name that begins with a digit needs quotes");
    token->kind = SQL_TOKEN_NUMBER;
    token->text = take(in, length);
    return true;
}

static bool read_symbol(lexer *in, sql_token *token)
{
    char c = peek(in, 0);
    bool pair = ss_str_among(ss_str_slice(in->rest, 0, SS_MIN(in->rest.len, 2)), "<= >= <> != || ::");
    if (!pair && !ss_str_has(SS_STR("(),.;?*/%+-=<>[]"), c))
        return c > ' ' && c <= '~' ? ss_fail_at(in->query, in->at, "unexpected character \"%c\"", c)
                                   : ss_fail_at(in->query, in->at, "unexpected character U+%04X", c);
    if (c == '(') {
        if (in->depth == SS_MAX_NESTING)
            return ss_fail_at(in->query, in->at, "parentheses may nest at most %d deep", SS_MAX_NESTING);
        in->open[in->depth++] = in->count;
    } else if (c == ')' && in->depth) {
        size_t opening = in->open[--in->depth];
        in->tokens[opening].length_to_close = (uint32_t)(in->count - opening);
    }
    token->kind = SQL_TOKEN_SYMBOL;
    token->text = take(in, 1 + pair);
    return true;
}

static bool read_token(lexer *in, sql_token *token)
{
    char c = peek(in, 0);
    if (c == '\'' || c == '"' || c == '`')
        return read_quoted(in, token);
    if (ss_is_digit(c) || (c == '.' && ss_is_digit(peek(in, 1))))
        return read_number(in, token);
    if (!is_word_part(in, 0))
        return read_symbol(in, token);
    size_t length = 1;
    while (is_word_part(in, length))
        length++;
    token->kind = SQL_TOKEN_WORD;
    token->text = take(in, length);
    return true;
}

sql_token *sql_tokenize(ss_query *query, ss_str text)
{
    lexer in = {.query = query, .rest = text, .at = {1, 1}};
    for (;; in.count++) {
        if (!skip_blanks(&in))
            return NULL;
        if (in.count == in.capacity) {
            in.capacity = 2 * in.capacity + 64;
            in.tokens = ss_realloc(query, in.tokens, in.capacity, sizeof(sql_token));
        }
        in.tokens[in.count] = (sql_token){.kind = SQL_TOKEN_END, .at = in.at};
        if (!in.rest.len)
            return in.tokens;
        if (!read_token(&in, &in.tokens[in.count]))
            return NULL;
    }
}
