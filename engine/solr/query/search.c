/* Which of a source's parameters reach the shards. */
#include "engine/solr/query/search.h"

#include "engine/core/number.h"
#include "engine/solr/query/escape.h"
#include "engine/solr/query/literal.h"
#include "engine/solr/query/local.h"
#include "engine/solr/query/lucene.h"
#include "engine/solr/query/parsers.h"

/* These pick the handler or the data, or let an answer be partial or of another shape. */
#define RESERVED_PARAMS                                                                                      \
    "collection qt expr stmt distrib _route_ useParams expandMacros json timeAllowed cpuAllowed memAllowed " \
    "maxHitsAllowed partialResults minExactCount segmentTerminateEarly omitHeader cursorMark batchSize "     \
    "multiThreaded group isShard ids"

/* These the gateway sets itself, and no tuple depends on them. */
#define TRANSPORT_PARAMS "wt indent version echoParams"

static bool is_reserved(ss_str name)
{
    /* A [subquery] takes its parameters under a prefix. */
    return ss_str_among(name, RESERVED_PARAMS) || ss_str_among(name, "fl sort rows start") ||
           ss_str_starts(name, "shards.") || ss_str_starts(name, "stream.") || ss_str_starts(name, "json.") ||
           ss_str_glob(SS_STR("*.qt"), name) || ss_str_glob(SS_STR("*.expr"), name) ||
           ss_str_glob(SS_STR("*.expandMacros"), name) || ss_str_glob(SS_STR("*.useParams"), name);
}

static bool check_date_setting(ss_query *query, const ss_source_param *param)
{
    int64_t now;
    return ss_str_is(param->name, "TZ") || ss_parse_int(param->value.text, &now) ||
           ss_fail_at(query, param->value.at, "NOW must be milliseconds since 1970, found \"%.*s\"",
                      SS_BRIEF(param->value.text));
}

/* Any parameter but q and fq, once these have been read. */
static bool check_other_param(ss_query *query, const ss_source_param *param, ss_params *search)
{
    ss_str name = param->name;
    bool is_date_setting = ss_str_among(name, "NOW TZ");
    if (ss_str_among(name, "q fq defType zkHost"))
        return true;
    if (is_reserved(name))
        return param->referenced || ss_refuse(query, SS_FORBIDDEN, param->value.at,
                                              "parameter %.*s is not allowed here", SS_BRIEF(name));
    if (!is_date_setting && !ss_allows_solr_syntax(query))
        return param->referenced || ss_is_parser_setting(name) ||
               ss_needs_solr_syntax(query, "this parameter",
                                    ss_whole_span((ss_placed_text){name, param->value.at}));
    if (ss_str_among(name, TRANSPORT_PARAMS))
        return true;
    /* What passes unparsed may refer to any of them. */
    ss_push(&query->arena, search, (ss_param){name, param->value.text});
    return is_date_setting ? check_date_setting(query, param)
                           : ss_passes_unparsed(query, "this value", ss_whole_span(param->value));
}

static bool add_query(ss_search_context *context, const ss_source_param *param, ss_params *search)
{
    ss_query *query = context->query;
    bool is_main = ss_str_is(param->name, "q");
    const ss_source_param *first = is_main ? ss_find_param(context->params, "q") : NULL;
    if (first && first != param)
        return ss_fail_at(query, param->value.at, "q is given twice; use fq for further conditions");
    ss_buffer out = {.query = query};
    if (!ss_rewrite_query(&out, context, is_main ? SS_AS_MAIN_QUERY : SS_AS_FILTER, param->value))
        return false;
    ss_str text = ss_buffer_finish(&out, &query->arena);
    if (!text.len)
        return ss_fail_at(query, param->value.at, "%.*s is empty; *:* matches all documents",
                          SS_FMT(param->name));
    if (!ss_str_is(text, SS_ALL_DOCUMENTS))
        ss_push(&query->arena, search, (ss_param){param->name, text});
    return true;
}

bool ss_check_search(ss_query *query, const ss_source *source, ss_source_params *params, ss_params *search)
{
    ss_search_context context = {.query = query, .source = source, .params = params};
    SS_EACH (param, *params)
        if (!ss_check_names_no_host(query, param))
            return false;
    SS_EACH (param, *params) {
        ss_tick(query, ss_str_among(param->name, "q fq") ? params->count : 1);
        if (!param->taken && ss_str_among(param->name, "q fq") && !add_query(&context, param, search))
            return false;
    }
    /* Without a q, the dismax parsers search for q.alt. */
    const ss_source_param *alternative = ss_find_param(params, "q.alt");
    if (alternative && !ss_find_param(params, "q")) {
        ss_source_param blank = {.name = SS_STR("q"), .value = {SS_STR(""), alternative->value.at}};
        if (!add_query(&context, &blank, search))
            return false;
    }
    SS_EACH (param, *params)
        if (!param->taken && !check_other_param(query, param, search))
            return false;
    return true;
}

/* The shard would drop a clause whose words all vanish in analysis, rather than have it match nothing. */
#define OR_NOTHING " OR " SS_NO_DOCUMENTS ")"

bool ss_put_checked_query(ss_buffer *out, const ss_source *source, ss_placed_text query)
{
    ss_source_params none = {0};
    ss_search_context context = {.query = out->query, .source = source, .params = &none};
    ss_buffer checked = {.query = out->query};
    if (!ss_rewrite_query(&checked, &context, SS_AS_FILTER, query))
        return false;
    if (!checked.len)
        return ss_fail_at(out->query, query.at, "the query is empty; *:* matches all documents");
    ss_put_text(out, "((");
    if (ss_str_starts(ss_buffer_str(&checked), "{!")) {
        ss_put_text(out, "_query_:");
        ss_put_quoted(out, ss_buffer_str(&checked));
    } else {
        ss_put(out, ss_buffer_str(&checked));
    }
    ss_put_text(out, ")" OR_NOTHING);
    ss_buffer_free(&checked);
    return true;
}

static bool put_pattern(ss_buffer *out, const ss_field *field, ss_span pattern)
{
    ss_put_pattern(out, field, ss_span_text(pattern), SS_LUCENE_WILDCARDS);
    return !ss_pattern_scans_terms(ss_span_text(pattern), SS_LUCENE_WILDCARDS) ||
           ss_needs_solr_syntax(out->query, "a leading wildcard", pattern);
}

/* Any of the words, each a pattern of its own. */
static bool put_word_patterns(ss_buffer *out, const ss_field *field, ss_placed_text words)
{
    for (ss_span word = {words, 0, 0}; word.from < words.text.len; word.from = ++word.to) {
        while (word.to < words.text.len && !ss_is_space(words.text.data[word.to]))
            word.to++;
        ss_tick(out->query, 1);
        if (word.to == word.from)
            continue;
        if (!put_pattern(out, field, word))
            return false;
        ss_put_text(out, " OR ");
    }
    ss_put_text(out, SS_NO_DOCUMENTS ")");
    return true;
}

bool ss_put_field_search(ss_buffer *out, const ss_source *source, const ss_field *field,
                         ss_placed_text search)
{
    ss_str trimmed = ss_str_trim(search.text);
    bool is_syntax = trimmed.len && ss_char_among(trimmed.data[0], "([{");
    bool is_text = field->type == SS_FIELD_TEXT;
    if (is_text)
        ss_put_char(out, '(');
    if (!is_syntax)
        return is_text ? put_word_patterns(out, field, search)
                       : put_pattern(out, field, ss_whole_span(search));
    ss_lucene_rewrite rewrite = {
        .source = source, .default_field = field, .confined = true, .stands_alone = true};
    if (!ss_rewrite_lucene(out, &rewrite, search))
        return false;
    ss_put_text(out, is_text ? OR_NOTHING : "");
    return true;
}

/* Of two local parameters with one name, Solr takes the first. */
ss_str ss_with_local_params(ss_arena *arena, const char *locals, ss_str query)
{
    bool has_locals = ss_str_starts(query, "{!");
    ss_buffer out = {.query = arena->query};
    ss_put_format(&out, "{!%s%c", locals, has_locals ? ' ' : '}');
    ss_put(&out, ss_str_slice(query, has_locals ? 2 : 0, query.len));
    return ss_buffer_finish(&out, arena);
}

ss_str ss_uncached_filter(ss_query *query, ss_str filter)
{
    return ss_with_local_params(&query->arena, "cache=false", filter);
}

static bool may_be_negative(ss_str q)
{
    /* Under other parsers a filter means something else, or nothing is negative. */
    ss_str rest = ss_str_starts(q, "{!lucene ") ? ss_str_slice(q, 2, q.len) : q;
    if (memmem(rest.data, rest.len, "{!", 2))
        return false;
    return rest.data[0] == '-' || memmem(rest.data, rest.len, " -", 2) ||
           memmem(rest.data, rest.len, "(-", 2) || memmem(rest.data, rest.len, "}-", 2);
}

ss_params ss_search_for_export(ss_query *query, ss_params search)
{
    const ss_str *q = ss_params_get(&search, "q");
    if (!q || !may_be_negative(*q))
        return search;
    ss_params moved = {0};
    ss_params_add(&query->arena, &moved, "q", SS_STR(SS_ALL_DOCUMENTS));
    ss_params_add(&query->arena, &moved, "fq", ss_uncached_filter(query, *q));
    SS_EACH (param, search)
        if (&param->value != q)
            ss_push(&query->arena, &moved, *param);
    return moved;
}
