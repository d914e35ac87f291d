/*
 *     q="river stone", defType=edismax, qf="title^2 blurb"
 *     {!edismax qf="title^2 blurb" v="river stone"}
 */
#include "engine/solr/query/parsers.h"

#include "engine/core/number.h"
#include "engine/solr/ask.h"
#include "engine/solr/query/dismax.h"
#include "engine/solr/query/escape.h"
#include "engine/solr/query/local.h"
#include "engine/solr/query/lucene.h"

enum {
    MAX_QUERY_DEPTH = 4,
    MAX_QUERY_BYTES = 64 * 1024 * 1024, /* of one source, counting a text each time that it is referred to */
};

#define DISMAX_SETTINGS "df q.op qf pf ps qs mm mm.autoRelax tie q.alt bq"
#define SPATIAL_SETTINGS "sfield pt d"

typedef struct {
    const char *name;
    const char *settings; /* which may also be parameters of the source */
    const char *keys;     /* which are only local */
    const char *required; /* one of either, or NULL */
} query_parser;

static const query_parser PARSERS[] = {
    {"lucene", "df q.op sow", "", NULL},
    {"dismax", DISMAX_SETTINGS, "", NULL},
    {"edismax", DISMAX_SETTINGS " pf2 pf3 ps2 ps3 sow stopwords lowercaseOperators", "", NULL},
    {"term", "", "f", "f"},
    {"terms", "", "f separator method", "f"},
    {"field", "", "f", "f"},
    {"prefix", "", "f", "f"},
    {"knn", "", "f topK preFilter", "f"},
    {"geofilt", SPATIAL_SETTINGS, "score filter", "sfield"},
    {"bbox", SPATIAL_SETTINGS, "score filter", "sfield"},
};

/* One query on its way. */
typedef struct {
    ss_search_context *context;
    ss_query *query;
    ss_query_role role;
    ss_placed_text type;
    const query_parser *parser; /* NULL for any other, which needs solr_syntax */
    ss_source_params locals;
    bool lacks_field;
} rewrite;

bool ss_is_parser_setting(ss_str name)
{
    for (size_t i = 0; i < SS_COUNT(PARSERS); i++)
        if (ss_str_among(name, PARSERS[i].settings))
            return true;
    return false;
}

static bool is_type(const rewrite *r, const char *type)
{
    return ss_str_is(r->type.text, type);
}

static ss_placed_text main_query_type(const ss_search_context *context)
{
    const ss_source_param *type = ss_find_param(context->params, "defType");
    if (!type)
        type = ss_find_param(&context->defaults, "defType");
    return type ? type->value : (ss_placed_text){SS_STR("lucene"), SS_NOWHERE};
}

/* Adds the settings of `outer` that the query does not have yet. */
static void inherit_settings(rewrite *r, const ss_source_params *outer)
{
    ss_source_params own = r->locals;
    SS_EACH (param, *outer) {
        ss_tick(r->query, 1 + own.count);
        if (param->taken || !ss_str_among(param->name, r->parser->settings))
            continue;
        bool overridden = false;
        SS_EACH (local, own)
            overridden |= ss_str_equal(local->name, param->name);
        /* A boost query does not boost itself. */
        if (!overridden && !(r->role == SS_AS_PART && ss_str_among(param->name, "bq q.alt")))
            ss_push(&r->query->arena, &r->locals, *param);
    }
}

static bool read_query(rewrite *r, ss_placed_text text)
{
    ss_search_context *context = r->context;
    r->type =
        r->role == SS_AS_MAIN_QUERY ? main_query_type(context) : (ss_placed_text){SS_STR("lucene"), text.at};
    if (!is_type(r, "lucene") && !is_type(r, "func"))
        ss_push(&r->query->arena, &r->locals, (ss_source_param){.name = SS_STR("v"), .value = text});
    else if (!ss_read_local_params(r->query, text, context->params, &r->locals))
        return false;

    const ss_source_param *type = ss_find_param(&r->locals, "type");
    if (type)
        r->type = type->value;
    for (size_t i = 0; i < SS_COUNT(PARSERS); i++)
        if (is_type(r, PARSERS[i].name))
            r->parser = &PARSERS[i];
    if (!r->parser)
        return ss_passes_unparsed(r->query, "this query parser", ss_whole_span(r->type));
    inherit_settings(r, context->params);
    inherit_settings(r, &context->defaults);
    return !r->parser->required || ss_find_param(&r->locals, r->parser->required) ||
           ss_fail_at(r->query, text.at, "bad query: {!%s} needs %s", r->parser->name, r->parser->required);
}

static const ss_field *named_field(const rewrite *r, ss_placed_text name)
{
    return ss_checked_field(r->query, r->context->source, name.text, ss_whole_span(name));
}

static bool check_top_k(const rewrite *r, ss_placed_text value)
{
    int64_t count;
    if (!ss_parse_int(value.text, &count) || count < 1)
        return ss_fail_at(r->query, value.at, "bad query: topK must be a positive integer, found \"%.*s\"",
                          SS_BRIEF(value.text));
    return count <= SS_MAX_NEIGHBOURS ||
           ss_needs_solr_syntax(r->query, "so large a topK", ss_whole_span(value));
}

static bool check_known_value(const rewrite *r, const ss_source_param *local)
{
    if (ss_str_among(local->name, "f df sfield"))
        return named_field(r, local->value);
    return !ss_str_is(local->name, "topK") || check_top_k(r, local->value);
}

static bool put_search_text(rewrite *r, ss_buffer *out, ss_placed_text text)
{
    r->lacks_field = !ss_find_param(&r->locals, "qf") && !ss_find_param(&r->locals, "df");
    if (!ss_check_no_parser_switch(r->query, text))
        return false;
    /* The dismax parser escapes all but quotes and signs itself. */
    if (is_type(r, "edismax") && !ss_allows_solr_syntax(r->query))
        return ss_rewrite_edismax(out, r->context->source, text);
    ss_put(out, text.text);
    return true;
}

static bool put_local_value(rewrite *r, ss_buffer *out, const ss_source_param *local)
{
    bool is_text = ss_str_is(local->name, "v");
    bool is_known = r->parser && (is_text || ss_str_among(local->name, "cache cost") ||
                                  ss_str_among(local->name, r->parser->settings) ||
                                  ss_str_among(local->name, r->parser->keys));
    if (!is_known) {
        ss_placed_text key = {local->name, local->value.at};
        ss_put(out, local->value.text);
        return ss_passes_unparsed(r->query, "this local parameter", ss_whole_span(key)) &&
               ss_check_names_no_host(r->query, local) &&
               ss_passes_unparsed(r->query, "this value", ss_whole_span(local->value));
    }
    if (is_text && (is_type(r, "dismax") || is_type(r, "edismax")))
        return put_search_text(r, out, local->value);
    if (ss_str_among(local->name, "q.alt bq preFilter"))
        return ss_rewrite_query(out, r->context, SS_AS_PART, local->value);
    /* With solr_syntax these may be aliases, which other parameters define. */
    if (ss_str_among(local->name, "qf pf pf2 pf3") && !ss_allows_solr_syntax(r->query))
        return ss_put_weighted_fields(out, r->context->source, local->value);
    ss_put(out, local->value.text);
    return check_known_value(r, local);
}

/* Each as ` key="value"`. `skipped` are the keys that the caller deals with. */
static bool put_locals(rewrite *r, ss_buffer *out, const char *skipped)
{
    ss_buffer value = {.query = r->query};
    SS_EACH (local, r->locals) {
        if (ss_str_among(local->name, skipped))
            continue;
        value.len = 0;
        if (!put_local_value(r, &value, local))
            return false;
        ss_put_format(out, " %.*s=", SS_FMT(local->name));
        ss_put_quoted(out, ss_buffer_str(&value));
        r->context->bytes_read += value.len;
        if (r->context->bytes_read > MAX_QUERY_BYTES)
            return ss_fail_at(r->query, local->value.at,
                              "bad query: its references add up to more than %d MB", MAX_QUERY_BYTES >> 20);
    }
    ss_buffer_free(&value);
    return true;
}

static bool put_lucene(rewrite *r, ss_buffer *out)
{
    const ss_source_param *field = ss_find_param(&r->locals, "df"), *op = ss_find_param(&r->locals, "q.op");
    ss_placed_text text = ss_find_param(&r->locals, "v")->value;
    ss_lucene_rewrite lucene = {.source = r->context->source,
                                .requires_all = op && ss_str_is_nocase(op->value.text, "AND"),
                                .stands_alone = r->role != SS_AS_PART};
    if (op && !lucene.requires_all && !ss_str_is_nocase(op->value.text, "OR"))
        return ss_fail_at(r->query, op->value.at, "q.op must be AND or OR, found \"%.*s\"",
                          SS_BRIEF(op->value.text));
    if (field && !(lucene.default_field = named_field(r, field->value)))
        return false;
    if (!ss_str_trim(text.text).len)
        return true;

    size_t start = out->len;
    ss_put_text(out, "{!lucene");
    size_t bare = out->len;
    if (!put_locals(r, out, "type df v"))
        return false;
    if (out->len == bare)
        out->len = start;
    else
        ss_put_char(out, '}');
    bool written = ss_rewrite_lucene(out, &lucene, text);
    r->lacks_field = lucene.lacks_field;
    return written;
}

static bool put_query(rewrite *r, ss_buffer *out, ss_placed_text text)
{
    if (!read_query(r, text))
        return false;
    if (is_type(r, "lucene"))
        return put_lucene(r, out);
    ss_put_text(out, r->parser ? "{!" : "{!type=");
    (r->parser ? ss_put : ss_put_quoted)(out, r->type.text);
    if (!put_locals(r, out, "type"))
        return false;
    ss_put_char(out, '}');
    return true;
}

static void add_default(ss_search_context *context, ss_str name, const ss_value *value)
{
    for (uint32_t i = 0; value->type == SS_ARRAY && i < value->len; i++)
        add_default(context, name, &value->items[i]);
    if (value->type == SS_STRING)
        ss_push(&context->query->arena, &context->defaults,
                (ss_source_param){.name = name, .value.text = ss_as_str(value)});
}

/* Only /select has a default field, and /export must search the same one. */
static bool ask_defaults(ss_search_context *context)
{
    ss_arena *arena = &context->query->arena;
    ss_params params = {0};
    ss_params_add(arena, &params, "q", SS_STR(""));
    ss_params_add(arena, &params, "rows", SS_STR("0"));
    ss_params_add(arena, &params, "distrib", SS_STR("false"));
    ss_params_add(arena, &params, "echoParams", SS_STR("all"));
    const ss_value *answer = ss_ask(arena, context->source->members.items[0].first_shard, "select", &params);
    if (!answer)
        return false;
    const ss_value *echoed = ss_get(ss_get(answer, "responseHeader"), "params");
    for (uint32_t i = 0; echoed->type == SS_TUPLE && i < echoed->len; i++)
        add_default(context, echoed->entries[i].name, &echoed->entries[i].value);
    context->knows_defaults = true;
    return true;
}

bool ss_rewrite_query(ss_buffer *out, ss_search_context *context, ss_query_role role, ss_placed_text text)
{
    ss_query *query = context->query;
    if (++context->depth > MAX_QUERY_DEPTH)
        return ss_fail_at(query, text.at, "bad query: parsers are nested more than %d deep", MAX_QUERY_DEPTH);
    size_t start = out->len;
    rewrite r = {.context = context, .query = query, .role = role};
    if (!put_query(&r, out, text))
        return false;
    context->depth--;
    if (!r.lacks_field)
        return true;
    if (context->knows_defaults)
        return ss_fail_at(query, text.at, "bad query: a term has no field, and no df names one: %.*s",
                          SS_BRIEF(text.text));
    out->len = start;
    return ask_defaults(context) && ss_rewrite_query(out, context, role, text);
}
