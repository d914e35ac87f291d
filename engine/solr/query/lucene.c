/*
 * Operators and parentheses keep their places, so the shard builds the query that it would have built from
 * the original. Every name and value is decoded, checked, and escaped again.
 *
 *     NOT genre:sci\u0020fi && !pages:[1 TO 9]      *:* -genre:sci\ fi AND -pages:["1" TO "9"]
 */
#include "engine/solr/query/lucene.h"

#include "engine/core/number.h"
#include "engine/solr/query/escape.h"
#include "engine/solr/query/lexer.h"
#include "engine/solr/query/literal.h"

#define NOT_NEGATIVE SIZE_MAX

typedef struct {
    ss_query *query;
    ss_buffer *out;
    ss_lucene_rewrite *rewrite;
    ss_lucene_token token;
    ss_buffer decoded;
    unsigned depth;
    bool uses_default_field;
} parser;

/* What a term is searched in. */
typedef struct {
    const ss_field *field; /* NULL for the pseudo-fields, and where a default is lacking */
    bool named;
    bool every_field; /* the field is * */
} target;

static bool advance(parser *p)
{
    return ss_lucene_token_after(p->query, p->token.span.whole, p->token.span.to, &p->token);
}

static bool expected(const parser *p, const char *what)
{
    return ss_lucene_expected(p->query, what, p->token.span);
}

static ss_str token_text(const parser *p)
{
    return ss_span_text(p->token.span);
}

static bool copy_token(parser *p)
{
    ss_put(p->out, token_text(p));
    return advance(p);
}

/* The result lasts until the next call. */
static bool decode(parser *p, ss_str escaped, ss_str *text)
{
    p->decoded.len = 0;
    bool well_formed = ss_put_unescaped(&p->decoded, escaped, false);
    *text = ss_buffer_str(&p->decoded);
    return well_formed || expected(p, "a character after \\, or four hexadecimal digits after \\u");
}

static ss_str without_ends(ss_str text)
{
    return ss_str_slice(text, 1, text.len - 1);
}

/* Says here, with its place, what the shard would say without one. */
static bool check_value(const parser *p, const ss_field *field, ss_str text)
{
    if (!field || field->uneven || !ss_field_is_number(field))
        return true;
    int64_t integer;
    ss_value number;
    bool fits =
        ss_field_is_integer(field)
            ? ss_parse_int(text, &integer) && (field->type == SS_FIELD_LONG || integer == (int32_t)integer)
            : ss_parse_number(ss_str_trim(text), &number) || ss_str_among(text, "NaN Infinity -Infinity");
    return fits || ss_fail_at(p->query, ss_span_place(p->token.span),
                              "bad query: field \"%.*s\" holds %s, not \"%.*s\"", SS_BRIEF(field->name),
                              field->type == SS_FIELD_INT    ? "32-bit integers"
                              : field->type == SS_FIELD_LONG ? "integers"
                                                             : "numbers",
                              SS_BRIEF(text));
}

static bool put_value(parser *p, const ss_field *field, ss_str escaped, void (*put)(ss_buffer *, ss_str))
{
    ss_str text;
    if (!decode(p, escaped, &text) || !check_value(p, field, text))
        return false;
    put(p->out, text);
    return true;
}

static bool put_range_bound(parser *p, const ss_field *field, ss_str bound)
{
    if (ss_str_is(bound, "*")) {
        ss_put_char(p->out, '*');
        return true;
    }
    bool quoted = bound.len > 2 && bound.data[0] == '"' && ss_closing_quote(p->query, bound, 0) == bound.len;
    return put_value(p, field, quoted ? without_ends(bound) : bound, ss_put_bound);
}

static bool put_range(parser *p, const ss_field *field)
{
    ss_str range = token_text(p);
    ss_put_char(p->out, range.data[0]);
    if (!put_range_bound(p, field, p->token.bounds[0]))
        return false;
    ss_put_text(p->out, " TO ");
    if (!put_range_bound(p, field, p->token.bounds[1]))
        return false;
    ss_put_char(p->out, range.data[range.len - 1]);
    return true;
}

static bool put_wildcard(parser *p)
{
    if (ss_pattern_scans_terms(token_text(p), SS_LUCENE_WILDCARDS) &&
        !ss_needs_solr_syntax(p->query, "a leading wildcard", p->token.span))
        return false;
    ss_put_wildcards(p->out, token_text(p), SS_LUCENE_WILDCARDS);
    return true;
}

static bool put_term(parser *p, target in)
{
    ss_str text = token_text(p);
    switch (p->token.kind) {
    case SS_LUCENE_STAR:
        ss_put_text(p->out, in.named ? "*" : SS_ALL_DOCUMENTS);
        return true;
    case SS_LUCENE_LONE_SIGN:
        ss_put_format(p->out, "%c ", text.data[0]);
        return check_value(p, in.field, text);
    case SS_LUCENE_WORD:
        return put_value(p, in.field, text, ss_put_escaped);
    case SS_LUCENE_PHRASE:
        return put_value(p, in.field, without_ends(text), ss_put_quoted);
    case SS_LUCENE_PREFIX:
        if (!put_value(p, NULL, ss_str_slice(text, 0, text.len - 1), ss_put_escaped))
            return false;
        ss_put_char(p->out, '*');
        return true;
    case SS_LUCENE_WILDCARD:
        return put_wildcard(p);
    case SS_LUCENE_RANGE:
        return put_range(p, in.field);
    case SS_LUCENE_REGEX:
        ss_put(p->out, text);
        return ss_passes_unparsed(p->query, "a regular expression", p->token.span);
    default:
        return expected(p, "a term");
    }
}

/* ^2 and ~2, in either order. */
static bool parse_suffixes(parser *p, ss_lucene_token term)
{
    bool boosted = false, sloppy = term.kind == SS_LUCENE_RANGE;
    for (;;) {
        if (p->token.kind == SS_LUCENE_BOOST && !boosted) {
            boosted = true;
        } else if (p->token.kind == SS_LUCENE_TILDE && !sloppy) {
            sloppy = true;
            term.span.to = p->token.span.to;
            if (term.kind != SS_LUCENE_PHRASE && !ss_needs_solr_syntax(p->query, "a fuzzy term", term.span))
                return false;
        } else {
            return true;
        }
        if (!copy_token(p))
            return false;
    }
}

static bool parse_term(parser *p, target in)
{
    ss_lucene_token term = p->token;
    if (in.every_field && term.kind != SS_LUCENE_STAR)
        return expected(p, "* after *:");
    if (!in.named && term.kind != SS_LUCENE_STAR)
        p->uses_default_field = true;
    return put_term(p, in) && advance(p) && parse_suffixes(p, term);
}

static bool put_field_name(parser *p, target *in)
{
    ss_str name;
    if (!decode(p, token_text(p), &name))
        return false;
    if (p->rewrite->confined)
        return ss_fail_at(p->query, ss_span_place(p->token.span),
                          "a search in field \"%.*s\" cannot name the field \"%.*s\"; write \\: for a colon",
                          SS_BRIEF(p->rewrite->default_field->name), SS_BRIEF(name));
    *in = (target){.named = true};
    if (!ss_is_magic_field(name) &&
        !(in->field = ss_checked_field(p->query, p->rewrite->source, name, p->token.span)))
        return false;
    if (!in->field && !ss_needs_solr_syntax(p->query, "a nested query", p->token.span))
        return false;
    ss_put_escaped(p->out, name);
    return true;
}

/* name: or *:, if either comes next. */
static bool parse_field(parser *p, target *in)
{
    if (p->token.kind != SS_LUCENE_WORD && p->token.kind != SS_LUCENE_STAR)
        return true;
    ss_lucene_token next;
    if (!ss_lucene_token_after(p->query, p->token.span.whole, p->token.span.to, &next))
        return false;
    if (next.kind != SS_LUCENE_COLON)
        return true;
    if (p->token.kind == SS_LUCENE_STAR) {
        *in = (target){.named = true, .every_field = true};
        ss_put_char(p->out, '*');
    } else if (!put_field_name(p, in)) {
        return false;
    }
    p->token = next;
    return copy_token(p);
}

static bool parse_clauses(parser *p, target in, size_t *negative);

static bool parse_group(parser *p, target in, size_t *negative)
{
    bool is_filter = p->token.kind == SS_LUCENE_FILTER;
    if (++p->depth > SS_MAX_NESTING)
        return ss_fail_at(p->query, ss_span_place(p->token.span), "bad query: it is nested more than %d deep",
                          SS_MAX_NESTING);
    ss_check_stack(p->query);
    if (!copy_token(p) || !parse_clauses(p, in, negative))
        return false;
    if (p->token.kind != SS_LUCENE_CLOSE)
        return expected(p, ")");
    p->depth--;
    if (is_filter)
        *negative = NOT_NEGATIVE;
    return copy_token(p);
}

/* In parentheses, so that it neither leads the whole text nor runs into what follows. */
static bool parse_nested_parser(parser *p)
{
    if (p->rewrite->confined)
        return expected(p, "a term");
    if (!ss_passes_unparsed(p->query, "a nested query parser", p->token.span))
        return false;
    ss_put_format(p->out, "(%.*s)", SS_FMT(token_text(p)));
    return advance(p);
}

static bool parse_clause(parser *p, target in, size_t *negative)
{
    *negative = NOT_NEGATIVE;
    if (!parse_field(p, &in))
        return false;
    ss_lucene_kind kind = p->token.kind;
    if (kind != SS_LUCENE_OPEN && kind != SS_LUCENE_FILTER && kind != SS_LUCENE_PARSER)
        return parse_term(p, in);
    if (!(kind == SS_LUCENE_PARSER ? parse_nested_parser(p) : parse_group(p, in, negative)))
        return false;
    if (p->token.kind != SS_LUCENE_BOOST)
        return true;
    *negative = NOT_NEGATIVE;
    return copy_token(p);
}

/*
 * Sets *negative to where the text of a purely negative query begins, if the clauses are one. Like Solr, it
 * looks through parentheses that hold a single optional clause.
 */
static bool parse_clauses(parser *p, target in, size_t *negative)
{
    size_t start = p->out->len, count = 0, excluded = 0, required = 0;
    do {
        if (count++) {
            ss_lucene_kind joint = p->token.kind;
            ss_put_text(p->out, joint == SS_LUCENE_AND ? " AND " : joint == SS_LUCENE_OR ? " OR " : " ");
            if ((joint == SS_LUCENE_AND || joint == SS_LUCENE_OR) && !advance(p))
                return false;
        }
        ss_lucene_kind sign = p->token.kind;
        if (sign == SS_LUCENE_PLUS || sign == SS_LUCENE_MINUS) {
            ss_put_char(p->out, sign == SS_LUCENE_PLUS ? '+' : '-');
            *(sign == SS_LUCENE_PLUS ? &required : &excluded) += 1;
            if (!advance(p))
                return false;
        }
        if (!parse_clause(p, in, negative))
            return false;
    } while (p->token.kind != SS_LUCENE_END && p->token.kind != SS_LUCENE_CLOSE);

    if (excluded == count)
        *negative = start;
    else if (count > 1 || required || p->rewrite->requires_all)
        *negative = NOT_NEGATIVE;
    return true;
}

static void put_query(ss_buffer *out, ss_str clauses, size_t negative)
{
    if (negative == NOT_NEGATIVE) {
        ss_put(out, clauses);
        return;
    }
    ss_put(out, ss_str_slice(clauses, 0, negative));
    ss_put_text(out, SS_ALL_DOCUMENTS " ");
    ss_put(out, ss_str_slice(clauses, negative, clauses.len));
}

bool ss_rewrite_lucene(ss_buffer *out, ss_lucene_rewrite *rewrite, ss_placed_text text)
{
    ss_query *query = out->query;
    ss_buffer clauses = {.query = query};
    parser p = {query, &clauses, rewrite, .token.span.whole = text, .decoded.query = query};
    target in = {.field = rewrite->default_field, .named = rewrite->confined};
    size_t negative;
    if (!advance(&p) || !parse_clauses(&p, in, &negative))
        return false;
    if (p.token.kind != SS_LUCENE_END)
        return expected(&p, "the end of the query");
    /* The value of _query_ or _val_ is parsed again by the shard. */
    if (ss_allows_solr_syntax(query) && !rewrite->confined && !ss_check_no_parser_switch(query, text))
        return false;

    bool wrapped = rewrite->default_field && (p.uses_default_field || rewrite->confined);
    rewrite->lacks_field = p.uses_default_field && !rewrite->default_field;
    if (wrapped) {
        ss_put_field(out, rewrite->default_field);
        ss_put_char(out, '(');
    }
    put_query(out, ss_buffer_str(&clauses), rewrite->stands_alone ? negative : NOT_NEGATIVE);
    if (wrapped)
        ss_put_char(out, ')');
    ss_buffer_free(&clauses);
    ss_buffer_free(&p.decoded);
    return true;
}
