#include "engine/solr/query/guard.h"

#include "engine/solr/query/escape.h"

/* Each level of quoting doubles the backslashes, so no honest query comes near this. */
enum { MAX_ESCAPE_LEVELS = 12 };

static const char *const HOST_WORDS[] = {"zkHost", "solrUrl", "solrConnection", "shards=", NULL};
static const char *const PARSER_SWITCHES[] = {"{!", "_query_", "_val_", NULL};

static const char *find_word(ss_query *query, ss_str text, const char *const *words)
{
    for (size_t i = 0; i < text.len; i++) {
        ss_tick(query, 1);
        for (const char *const *word = words; *word; word++)
            if (text.data[i] == **word && ss_str_starts(ss_str_slice(text, i, text.len), *word))
                return *word;
    }
    return NULL;
}

/* A query inside a query is unescaped once more by each parser, so every level is searched. */
static bool find_escaped_word(ss_query *query, ss_span span, const char *const *words, const char **found)
{
    ss_str text = ss_span_text(span);
    ss_buffer held = {.query = query};
    for (int level = 0; !(*found = find_word(query, text, words)) && ss_str_has(text, '\\'); level++) {
        if (level == MAX_ESCAPE_LEVELS)
            return ss_fail_at(query, ss_span_place(span), "escapes are nested more than %d deep", level);
        ss_buffer next = {.query = query};
        (void)ss_put_unescaped(&next, text, false);
        ss_buffer_free(&held);
        held = next;
        text = ss_buffer_str(&held);
    }
    ss_buffer_free(&held);
    return true;
}

static bool refuse_host(ss_query *query, ss_position at, ss_str name)
{
    return ss_refuse(query, SS_FORBIDDEN, at, "%.*s is refused: a request may not name a host",
                     SS_BRIEF(name));
}

bool ss_needs_solr_syntax(ss_query *query, const char *what, ss_span span)
{
    return ss_allows_solr_syntax(query) ||
           ss_refuse(query, SS_FORBIDDEN, ss_span_place(span),
                     "%s is not allowed without solrstream_allow solr_syntax: %.*s", what,
                     SS_BRIEF(ss_span_text(span)));
}

bool ss_passes_unparsed(ss_query *query, const char *what, ss_span span)
{
    const char *host;
    if (!find_escaped_word(query, span, HOST_WORDS, &host))
        return false;
    return host ? refuse_host(query, ss_span_place(span), ss_str_of(host))
                : ss_needs_solr_syntax(query, what, span);
}

bool ss_check_no_parser_switch(ss_query *query, ss_placed_text text)
{
    const char *found;
    return find_escaped_word(query, ss_whole_span(text), PARSER_SWITCHES, &found) &&
           (!found || ss_passes_unparsed(query, "a nested query parser", ss_whole_span(text)));
}

bool ss_names_a_host(ss_str name)
{
    ss_str last = name;
    for (ss_str rest = name, piece; ss_str_split(&rest, '.', &piece);)
        last = piece;
    return ss_str_is_nocase(last, "zkHost") || ss_str_is_nocase(last, "shards") ||
           ss_str_is_nocase(last, "solrUrl") || ss_str_is_nocase(last, "solrConnection");
}

bool ss_check_names_no_host(ss_query *query, const ss_source_param *param)
{
    ss_tick(query, 4 + param->name.len / 8);
    if (ss_str_is(param->name, "zkHost"))
        for (size_t i = 0; i < query->policy->zk_host_count; i++)
            if (ss_str_equal(query->policy->zk_hosts[i], param->value.text))
                return true;
    return !ss_names_a_host(param->name) || refuse_host(query, param->value.at, param->name);
}

const ss_field *ss_checked_field(ss_query *query, const ss_source *source, ss_str name, ss_span span)
{
    /* A schema's dynamic field * would cover these names too. */
    if (ss_is_magic_field(name))
        return ss_refuse(query, SS_FORBIDDEN, ss_span_place(span), "%.*s is not allowed as a field here",
                         SS_FMT(name));
    const ss_field *field = ss_source_find_field(query, source, name);
    return field ? field : ss_source_field(query, source, name, ss_span_place(span));
}
