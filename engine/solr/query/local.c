#include "engine/solr/query/local.h"

#include "engine/solr/query/escape.h"
#include "engine/solr/query/lexer.h"

#include <ctype.h>

/* References multiply: this bounds what a short text can become. */
enum { MAX_LOCAL_PARAMS = 1024 };

typedef struct {
    ss_query *query;
    ss_placed_text whole;
    size_t at;
    ss_position position; /* of `placed`, which follows `at` so that no text is counted twice */
    size_t placed;
} reader;

ss_source_param *ss_find_param(const ss_source_params *params, const char *name)
{
    SS_EACH (param, *params)
        if (ss_str_is(param->name, name))
            return param;
    return NULL;
}

static ss_position here(reader *r)
{
    r->position = ss_place((ss_placed_text){ss_str_slice(r->whole.text, r->placed, r->at), r->position},
                           r->at - r->placed);
    r->placed = r->at;
    return r->position;
}

/* The next character that is no space; NUL at the end. */
static char peek(reader *r)
{
    for (size_t len; (len = ss_java_space(r->whole.text, r->at)); r->at += len)
        ss_tick(r->query, 1);
    return r->at < r->whole.text.len ? r->whole.text.data[r->at] : '\0';
}

static bool accept(reader *r, char c)
{
    bool found = peek(r) == c;
    r->at += found;
    return found;
}

static bool expected(const reader *r, const char *what)
{
    return ss_lucene_expected(r->query, what, (ss_span){r->whole, r->at, r->whole.text.len});
}

static bool read_key(reader *r, ss_placed_text *key)
{
    ss_str text = r->whole.text;
    size_t start = r->at;
    key->at = here(r);
    for (; r->at < text.len; r->at++) {
        ss_tick(r->query, 1);
        if (!isalnum((unsigned char)text.data[r->at]) && !ss_char_among(text.data[r->at], "_."))
            break;
    }
    key->text = ss_str_slice(text, start, r->at);
    return key->text.len || expected(r, "a local parameter or }");
}

static bool read_quoted(reader *r, ss_placed_text *value)
{
    size_t end = ss_closing_quote(r->query, r->whole.text, r->at);
    ss_buffer decoded = {.query = r->query};
    if (!end || !ss_put_unescaped(&decoded, ss_str_slice(r->whole.text, r->at + 1, end - 1), true))
        return expected(r, "a closed quote with well-formed escapes");
    r->at++;
    *value = (ss_placed_text){ss_buffer_finish(&decoded, &r->query->arena), here(r)};
    r->at = end;
    return true;
}

static bool read_value(reader *r, ss_placed_text *value)
{
    if (ss_char_among(peek(r), "'\""))
        return read_quoted(r, value);
    ss_str text = r->whole.text;
    size_t start = r->at;
    value->at = here(r);
    for (; r->at < text.len && text.data[r->at] != '}' && !ss_java_space(text, r->at); r->at++)
        ss_tick(r->query, 1);
    value->text = ss_str_slice(text, start, r->at);
    return true;
}

static bool add_referenced(ss_query *query, ss_str key, ss_placed_text name, ss_source_params *params,
                           ss_source_params *locals)
{
    size_t before = locals->count;
    ss_tick(query, params->count);
    SS_EACH (param, *params) {
        if (ss_str_equal(param->name, name.text)) {
            param->referenced = true;
            ss_push(&query->arena, locals, (ss_source_param){.name = key, .value = param->value});
        }
    }
    return locals->count > before ||
           ss_fail_at(query, name.at, "$%.*s names no parameter of this function", SS_BRIEF(name.text));
}

static bool read_param(reader *r, ss_source_params *params, ss_source_params *locals)
{
    ss_placed_text key, value;
    if (!read_key(r, &key))
        return false;
    if (!accept(r, '=')) {
        ss_push(&r->query->arena, locals, (ss_source_param){.name = SS_STR("type"), .value = key});
        return true;
    }
    bool is_reference = accept(r, '$');
    if (!read_value(r, &value))
        return false;
    if (is_reference)
        return add_referenced(r->query, key.text, value, params, locals);
    ss_push(&r->query->arena, locals, (ss_source_param){.name = key.text, .value = value});
    return true;
}

bool ss_read_local_params(ss_query *query, ss_placed_text text, ss_source_params *params,
                          ss_source_params *locals)
{
    reader r = {query, text, .position = text.at};
    if (ss_str_starts(text.text, "{!")) {
        for (r.at = 2; !accept(&r, '}');) {
            if (!read_param(&r, params, locals))
                return false;
            if (locals->count > MAX_LOCAL_PARAMS)
                return ss_fail_at(query, text.at, "bad query: more than %d local parameters",
                                  MAX_LOCAL_PARAMS);
        }
    }
    if (ss_find_param(locals, "v"))
        return !peek(&r) || expected(&r, "no query beside the local parameter v");
    ss_placed_text rest = {ss_str_slice(text.text, r.at, text.text.len), here(&r)};
    ss_push(&query->arena, locals, (ss_source_param){.name = SS_STR("v"), .value = rest});
    return true;
}
