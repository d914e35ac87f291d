#include "engine/solr/query/dismax.h"

#include "engine/solr/query/escape.h"

#define BETWEEN_TERMS SIZE_MAX

typedef struct {
    ss_buffer *out;
    const ss_source *source;
    ss_placed_text whole;
    size_t at;
    size_t term_start; /* or BETWEEN_TERMS */
    ss_str last_term;  /* unless more than spaces have followed it */
    size_t last_slash;
    bool after_quote;
} scanner;

static ss_span rest(const scanner *scan, size_t from)
{
    return (ss_span){scan->whole, SS_MIN(from, scan->at), scan->whole.text.len};
}

static bool ends_term(ss_str text, size_t at)
{
    return at == text.len || ss_java_space(text, at) || ss_char_among(text.data[at], "()^[]\"{}~");
}

static bool check_character(const scanner *scan, char c)
{
    ss_query *query = scan->out->query;
    if (c == '~' && !scan->after_quote)
        return ss_needs_solr_syntax(query, "a fuzzy term", rest(scan, scan->term_start));
    if (scan->term_start != BETWEEN_TERMS)
        return true;
    if (c == '/' && scan->at < scan->last_slash)
        return ss_needs_solr_syntax(query, "a regular expression", rest(scan, scan->at));
    if ((c == '*' || c == '?') && !ends_term(scan->whole.text, scan->at + 1))
        return ss_needs_solr_syntax(query, "a leading wildcard", rest(scan, scan->at));
    return true;
}

static bool follows_field(const scanner *scan)
{
    ss_tick(scan->out->query, scan->last_term.len);
    return scan->last_term.len && ss_source_find_field(scan->out->query, scan->source, scan->last_term);
}

static size_t number_length(ss_query *query, ss_str text, size_t at)
{
    size_t end = at;
    for (; end < text.len && ss_char_among(text.data[end], "=-.0123456789"); end++)
        ss_tick(query, 1);
    return end - at;
}

/* The length of what comes next if that belongs to no term; otherwise 0. */
static size_t separator_length(const scanner *scan)
{
    ss_str text = scan->whole.text;
    char c = text.data[scan->at];
    bool between = scan->term_start == BETWEEN_TERMS;
    if (c == '^' || c == '~')
        return 1 + number_length(scan->out->query, text, scan->at + 1);
    if (between && ss_str_starts(ss_span_text(rest(scan, scan->at)), "*:*"))
        return 2;
    if (ss_char_among(c, "()[]\"{}") || (between && ss_char_among(c, "+-!")) ||
        (c == ':' && follows_field(scan)))
        return 1;
    return ss_java_space(text, scan->at);
}

/* Takes one character, escaped or not, and says how many bytes that is. */
static size_t extend_term(scanner *scan)
{
    ss_str text = scan->whole.text;
    size_t len = text.data[scan->at] == '\\' && scan->at + 1 < text.len ? 2 : 1;
    if (text.data[scan->at] == ':')
        ss_put_char(scan->out, '\\');
    scan->term_start = SS_MIN(scan->term_start, scan->at);
    scan->last_term = ss_str_slice(text, scan->term_start, scan->at + len);
    return len;
}

bool ss_rewrite_edismax(ss_buffer *out, const ss_source *source, ss_placed_text whole)
{
    ss_str text = whole.text;
    const char *slash = text.len ? memrchr(text.data, '/', text.len) : NULL;
    scanner scan = {out, source, whole, .term_start = BETWEEN_TERMS,
                    .last_slash = slash ? (size_t)(slash - text.data) : 0};
    while (scan.at < text.len) {
        ss_tick(out->query, 1);
        char c = text.data[scan.at];
        size_t len = separator_length(&scan);
        if ((!len || c == '~') && !check_character(&scan, c))
            return false;
        if (len && !ss_java_space(text, scan.at))
            scan.last_term = (ss_str){0};
        if (len)
            scan.term_start = BETWEEN_TERMS;
        else
            len = extend_term(&scan);
        ss_put(out, ss_str_slice(text, scan.at, scan.at + len));
        scan.after_quote = c == '"';
        scan.at += len;
    }
    return true;
}

static bool separates_fields(char c)
{
    return ss_is_space(c) || c == ',';
}

bool ss_put_weighted_fields(ss_buffer *out, const ss_source *source, ss_placed_text list)
{
    ss_str text = list.text;
    for (size_t at = 0; at < text.len; at++) {
        ss_span name = {list, at, at};
        for (; at < text.len && !separates_fields(text.data[at]); at++)
            if (name.to == at && !ss_char_among(text.data[at], "^~"))
                name.to++;
        ss_tick(out->query, 1 + at - name.from);
        if (at == name.from)
            continue;
        if (!ss_checked_field(out->query, source, ss_span_text(name), name))
            return false;
        for (size_t i = name.to; i < at; i++)
            if (!ss_char_among(text.data[i], "^~.-+eE0123456789"))
                return ss_fail_at(out->query, ss_place(list, i), "expected a weight after field \"%.*s\"",
                                  SS_BRIEF(ss_span_text(name)));
        ss_put_format(out, "%s%.*s", out->len ? " " : "", SS_FMT(ss_str_slice(text, name.from, at)));
    }
    return true;
}
