#include "engine/core/params.h"

#include "engine/core/query.h"

enum { MAX_PARAMS = 1000 };

const ss_str *ss_params_get(const ss_params *params, const char *name)
{
    SS_EACH (param, *params)
        if (ss_str_is(param->name, name))
            return &param->value;
    return NULL;
}

void ss_params_add(ss_arena *arena, ss_params *params, const char *name, ss_str value)
{
    ss_push(arena, params, (ss_param){ss_str_of(name), value});
}

static int hex_digit(char c)
{
    if (ss_is_digit(c))
        return c - '0';
    c |= 0x20;
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static bool unescape(ss_arena *arena, ss_str parameter, ss_str text, ss_str *out)
{
    char *plain = ss_arena_bytes(arena, text.len + 1);
    size_t len = 0;
    for (size_t at = 0; at < text.len; at++) {
        char c = text.data[at];
        if (c == '%') {
            int high = at + 2 < text.len ? hex_digit(text.data[at + 1]) : -1;
            int low = high < 0 ? -1 : hex_digit(text.data[at + 2]);
            if (low < 0)
                return ss_fail(
                    arena->query,
                    "parameter \"%.*s\" has a %% without two hex digits at byte %zu: write it as %%25",
                    SS_BRIEF(parameter), at + 1);
            c = (char)(high << 4 | low);
            at += 2;
        } else if (c == '+') {
            c = ' ';
        }
        plain[len++] = c;
        if (len % 64 == 0)
            ss_tick(arena->query, 8);
    }
    plain[len] = '\0';
    *out = (ss_str){plain, len};
    size_t valid = ss_str_valid_utf8(*out);
    if (valid < len)
        return ss_fail(arena->query, "parameter \"%.*s\" is not UTF-8 at byte %zu", SS_BRIEF(parameter),
                       valid + 1);
    return true;
}

bool ss_params_decode(ss_arena *arena, ss_params *params, ss_str form)
{
    for (ss_str pair; ss_str_split(&form, '&', &pair);) {
        ss_str name;
        ss_param param;
        ss_tick(arena->query, 1);
        if (!pair.len || !ss_str_split(&pair, '=', &name))
            continue;
        if (params->count == MAX_PARAMS)
            return ss_refuse(arena->query, SS_TOO_LARGE, SS_NOWHERE,
                             "a request may have at most %d parameters", MAX_PARAMS);
        if (!unescape(arena, name, name, &param.name) || !unescape(arena, name, pair, &param.value))
            return false;
        ss_push(arena, params, param);
    }
    return true;
}

static void escape(ss_buffer *form, ss_str text)
{
    for (size_t at = 0; at < text.len; at++) {
        unsigned char c = (unsigned char)text.data[at];
        bool letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        if (letter || ss_is_digit((char)c) || (c && strchr("-_.*,:", c))) {
            ss_put_char(form, (char)c);
        } else {
            char escaped[] = {'%', "0123456789ABCDEF"[c >> 4], "0123456789ABCDEF"[c & 15]};
            ss_put(form, (ss_str){escaped, sizeof escaped});
        }
        if (at % 64 == 0)
            ss_tick(form->query, 8);
    }
}

ss_str ss_params_encode(ss_arena *arena, const ss_params *params)
{
    ss_buffer form = {.query = arena->query};
    SS_EACH (param, *params) {
        if (form.len)
            ss_put_char(&form, '&');
        escape(&form, param->name);
        ss_put_char(&form, '=');
        escape(&form, param->value);
    }
    return ss_buffer_finish(&form, arena);
}

bool ss_params_flag(ss_query *query, const ss_params *params, const char *name, bool *flag)
{
    const ss_str *text = ss_params_get(params, name);
    if (!text)
        return true;
    bool yes = ss_str_among(*text, "true on yes True TRUE");
    if (!yes && !ss_str_among(*text, "false off no False FALSE"))
        return ss_fail(query, "%s must be true or false, found \"%.*s\"", name, SS_BRIEF(*text));
    *flag = yes;
    return true;
}
