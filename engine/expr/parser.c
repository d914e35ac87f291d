/*
 * Parses a streaming expression in one pass:
 *
 *     call      name ( argument, ... )
 *     argument  name = value  |  value  |  value as alias
 *     value     call  |  "string"  |  'string'  |  any text with balanced parentheses and quotes
 *
 * It works on a copy of the text in which comments are overwritten with spaces, so places stay true.
 */
#include "engine/expr/syntax.h"

typedef struct {
    ss_query *query;
    char *text;
    size_t len;
    size_t at;
    size_t last_line;     /* where it begins */
    size_t counted;       /* the offset that `position` belongs to */
    ss_position position; /* only ever moves forward */
    const ss_node *call;  /* the innermost one that is open */
    size_t depth;
} parser;

static ss_node *parse_call(parser *p);

static char peek(const parser *p, size_t at)
{
    if (at >= p->len)
        return '\0';
    return p->text[at];
}

static ss_str slice(const parser *p, size_t from, size_t to)
{
    return (ss_str){p->text + from, to - from};
}

static void advance(parser *p)
{
    p->at++;
    if (p->at % 256 == 0)
        ss_tick(p->query, 32);
}

static ss_position here(parser *p)
{
    p->position = ss_position_after(p->position, slice(p, p->counted, p->at));
    p->counted = p->at;
    return p->position;
}

static void *expected(parser *p, const char *what)
{
    ss_str rest = slice(p, p->at, p->len), line = {0};
    ss_str_split(&rest, '\n', &line);
    const char *found =
        p->at == p->len
            ? "the end"
            : ss_sprintf(&p->query->arena, "\"%.*s\"", SS_FMT(ss_str_trim(ss_str_clip(line, 24)))).data;
    if (!p->call)
        return ss_fail_at(p->query, here(p), "syntax error: expected %s, found %s", what, found);
    return ss_fail_at(p->query, here(p), "syntax error in %.*s: expected %s, found %s",
                      SS_BRIEF(p->call->text), what, found);
}

static void blank_rest_of_line(parser *p)
{
    for (; p->at < p->len && p->text[p->at] != '\n'; advance(p))
        p->text[p->at] = ' ';
}

/* As in Solr, a line that begins with # is a comment wherever it stands, even inside quotes. */
static void blank_comment_lines(parser *p)
{
    for (bool only_spaces = true; p->at < p->len;) {
        char c = p->text[p->at];
        if (c == '#' && only_spaces) {
            blank_rest_of_line(p);
            continue;
        }
        only_spaces = c == '\n' || (only_spaces && ss_is_space(c));
        advance(p);
        if (c == '\n')
            p->last_line = p->at;
    }
    p->at = 0;
}

/* After code, "# " begins a comment. Between arguments so does "#word", unless it is on the last line. */
static bool at_comment(const parser *p, bool between_arguments)
{
    if (peek(p, p->at) != '#')
        return false;
    return p->at + 1 == p->len || ss_is_space(p->text[p->at + 1]) ||
           (between_arguments && (p->at < p->last_line || !p->call));
}

static void skip_spaces(parser *p, bool between_arguments)
{
    while (ss_is_space(peek(p, p->at)) || at_comment(p, between_arguments)) {
        if (p->text[p->at] == '#')
            blank_rest_of_line(p);
        else
            advance(p);
    }
}

static bool is_name_char(char c)
{
    return ss_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '.' || c == '-' ||
           (unsigned char)c >= 0x80;
}

/* The name that begins here if `mark` follows it, else empty. Does not move. */
static ss_str name_before(const parser *p, char mark)
{
    size_t end = p->at;
    while (is_name_char(peek(p, end)))
        end++;
    size_t next = end;
    while (ss_is_space(peek(p, next)))
        next++;
    ss_tick(p->query, 1 + (next - p->at) / 8);
    return slice(p, p->at, peek(p, next) == mark ? end : p->at);
}

static void skip_past(parser *p, char mark)
{
    while (p->text[p->at] != mark)
        advance(p);
    advance(p);
}

static bool at_end_of_argument(const parser *p)
{
    return p->at == p->len || p->text[p->at] == ',' || p->text[p->at] == ')';
}

static bool at_alias(const parser *p)
{
    return ss_is_space(p->text[p->at - 1]) && (peek(p, p->at) | 0x20) == 'a' &&
           (peek(p, p->at + 1) | 0x20) == 's' && ss_is_space(peek(p, p->at + 2));
}

static bool skip_quoted(parser *p)
{
    size_t start = p->at;
    char quote = p->text[start];
    for (advance(p); p->at < p->len; advance(p)) {
        if (p->text[p->at] == quote) {
            advance(p);
            return true;
        }
        if (p->text[p->at] == '\\' && p->at + 1 < p->len)
            advance(p);
    }
    p->at = start;
    return ss_fail_at(p->query, here(p), "syntax error in %.*s: expected a %c to close this one",
                      SS_BRIEF(p->call->text), quote);
}

/* Moves to the end of unquoted text. The apostrophe of "it's" opens no quote. */
static bool skip_word(parser *p, bool ends_at_alias)
{
    for (size_t open = 0; p->at < p->len;) {
        char c = p->text[p->at], before = p->text[p->at - 1];
        if (!open && (at_end_of_argument(p) || (ends_at_alias && at_alias(p))))
            break;
        if (c == '"' || (c == '\'' && !is_name_char(before))) {
            if (!skip_quoted(p))
                return false;
        } else if (ss_is_space(before) && at_comment(p, false)) {
            blank_rest_of_line(p);
        } else {
            open += (size_t)(c == '(') - (size_t)(c == ')');
            if (c == '\\' && p->at + 1 < p->len)
                advance(p);
            advance(p);
        }
    }
    return true;
}

/*
 * An escaped `quote` loses its backslash. Other backslashes stay, for the query parser or the pattern that
 * the text is meant for. In a named value, a backtick that is not escaped stands for a double quote.
 */
static ss_str unescape(parser *p, ss_str raw, char quote, bool named)
{
    if (!ss_str_has(raw, '\\') && !ss_str_has(raw, '`'))
        return raw;
    char *plain = ss_arena_bytes(&p->query->arena, raw.len);
    size_t len = 0;
    for (size_t i = 0; i < raw.len; i++) {
        char c = raw.data[i];
        ss_tick(p->query, 1);
        if (c == '\\' && i + 1 < raw.len) {
            if (!quote || raw.data[i + 1] != quote)
                plain[len++] = c;
            plain[len++] = raw.data[++i];
        } else {
            plain[len++] = (char)(named && c == '`' ? '"' : c);
        }
    }
    return (ss_str){plain, len};
}

static void set_text(parser *p, ss_node *node, bool named)
{
    if (node->kind == SS_NODE_WORD) {
        node->text = named ? unescape(p, node->written, '\0', true) : node->written;
        return;
    }
    ss_str inside = ss_str_slice(node->written, 1, node->written.len - 1);
    /* Solr trims every named value, but the blanks of concat's delim are meant. */
    if (named && ss_str_trim(inside).len && !ss_str_is(node->name, "delim"))
        inside = ss_str_trim(inside);
    node->text = unescape(p, inside, node->written.data[0], named);
}

/* A named value that began as a call or a string, but goes on: count(*) desc, or "a b" OR c. */
static bool continue_as_word(parser *p, ss_node *node, size_t start)
{
    bool adjacent = !ss_is_space(p->text[p->at - 1]);
    if (name_before(p, '=').len)
        return expected(p, "\",\" or \")\"");
    if (!skip_word(p, false))
        return false;
    node->written = ss_str_trim(slice(p, start, p->at));
    node->args = (ss_nodes){0};
    /* Solr reads "genre:"sci fi"" as one string. */
    if (node->kind != SS_NODE_STRING || !adjacent || node->written.data[node->written.len - 1] != '"')
        node->kind = SS_NODE_WORD;
    return true;
}

static ss_node *parse_literal(parser *p, bool ends_at_alias)
{
    size_t start = p->at;
    char first = peek(p, start);
    if (at_end_of_argument(p))
        return expected(p, "a value");
    ss_node *node = ss_new(&p->query->arena, ss_node);
    node->position = here(p);
    node->kind = first == '"' ? SS_NODE_STRING : first == '\'' ? SS_NODE_SINGLE_QUOTED : SS_NODE_WORD;
    /* A field may be called "as". */
    if (node->kind == SS_NODE_WORD && at_alias(p))
        advance(p);
    if (!(node->kind == SS_NODE_WORD ? skip_word(p, ends_at_alias) : skip_quoted(p)))
        return NULL;
    node->written = ss_str_trim(slice(p, start, p->at));
    return node;
}

static bool parse_alias(parser *p, ss_node *node)
{
    skip_past(p, p->text[p->at + 1]);
    skip_spaces(p, false);
    ss_node *alias = parse_literal(p, true);
    if (!alias)
        return false;
    set_text(p, alias, false);
    node->alias = alias->text;
    skip_spaces(p, true);
    return true;
}

static const ss_node *parse_argument(parser *p)
{
    ss_str name = name_before(p, '=');
    bool named = name.len;
    if (named) {
        skip_past(p, '=');
        skip_spaces(p, false);
    }
    size_t start = p->at;
    ss_node *node = name_before(p, '(').len ? parse_call(p) : parse_literal(p, !named);
    if (!node)
        return NULL;
    node->name = name;
    skip_spaces(p, true);
    if (named && !at_end_of_argument(p) && !continue_as_word(p, node, start))
        return NULL;
    if (!named && at_alias(p) && !parse_alias(p, node))
        return NULL;
    if (node->kind != SS_NODE_CALL)
        set_text(p, node, named);
    return node;
}

static bool parse_arguments(parser *p, ss_node *call)
{
    for (skip_spaces(p, true); peek(p, p->at) != ')'; skip_spaces(p, true)) {
        const ss_node *argument = p->at == p->len ? expected(p, "an argument or \")\"") : parse_argument(p);
        if (!argument)
            return false;
        ss_push(&p->query->arena, &call->args, argument);
        if (peek(p, p->at) == ',')
            advance(p);
        else if (peek(p, p->at) != ')')
            return expected(p, "\",\" or \")\"");
    }
    advance(p);
    return true;
}

static ss_node *parse_call(parser *p)
{
    size_t start = p->at;
    ss_node *call = ss_new(&p->query->arena, ss_node);
    *call = (ss_node){.kind = SS_NODE_CALL, .text = name_before(p, '('), .position = here(p)};
    if (p->depth == SS_MAX_NESTING)
        return ss_refuse(p->query, SS_TOO_LARGE, call->position, "calls may be nested at most %d deep",
                         SS_MAX_NESTING);
    ss_check_stack(p->query);
    skip_past(p, '(');
    const ss_node *outer = p->call;
    p->call = call;
    p->depth++;
    if (!parse_arguments(p, call))
        return NULL;
    p->depth--;
    p->call = outer;
    call->written = slice(p, start, p->at);
    return call;
}

const ss_node *ss_parse_expression(ss_query *query, ss_str text)
{
    return ss_parse_quoted_call(query, text, (ss_position){1, 1});
}

const ss_node *ss_parse_quoted_call(ss_query *query, ss_str text, ss_position start)
{
    parser p = {
        .query = query,
        .text = (char *)ss_str_copy(&query->arena, text).data,
        .len = text.len,
        .position = start,
    };
    blank_comment_lines(&p);
    skip_spaces(&p, true);
    if (!name_before(&p, '(').len)
        return expected(&p, "a call such as search(...)");
    const ss_node *call = parse_call(&p);
    if (!call)
        return NULL;
    skip_spaces(&p, true);
    return p.at == p.len ? call : expected(&p, "the end of the expression");
}

static void put_key(ss_buffer *key, const ss_node *node)
{
    ss_check_stack(key->query);
    ss_tick(key->query, 1);
    ss_put(key, node->text);
    if (node->kind != SS_NODE_CALL)
        return;
    ss_put_char(key, '(');
    SS_EACH (arg, node->args) {
        ss_put_text(key, arg == node->args.items ? "" : ",");
        ss_put(key, (*arg)->name);
        ss_put_text(key, (*arg)->name.len ? "=" : "");
        put_key(key, *arg);
    }
    ss_put_char(key, ')');
}

ss_str ss_node_key(ss_query *query, const ss_node *node)
{
    if (node->kind != SS_NODE_CALL)
        return node->text;
    ss_buffer key = {.query = query};
    put_key(&key, node);
    return ss_buffer_finish(&key, &query->arena);
}
