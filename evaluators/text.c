/* Functions of strings. A number, a date or a boolean counts as the text that it prints as. */
#include "engine/core/pattern.h"
#include "evaluators/arguments.h"
#include "evaluators/unicode.h"

static bool upper(ss_call *call, const ss_value *args, ss_value *result)
{
    *result = ss_string(ss_upper_case(call->arena, ss_value_text(call->arena, &args[0])));
    return true;
}

static bool lower(ss_call *call, const ss_value *args, ss_value *result)
{
    *result = ss_string(ss_lower_case(call->arena, ss_value_text(call->arena, &args[0])));
    return true;
}

static bool trim(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_str text = ss_value_text(call->arena, &args[0]);
    size_t from = 0, to = text.len;
    while (from < to && (unsigned char)text.data[from] <= ' ')
        from++;
    while (from < to && (unsigned char)text.data[to - 1] <= ' ')
        to--;
    ss_tick(call->query, (text.len - (to - from)) / 16);
    *result = ss_string(ss_str_slice(text, from, to));
    return true;
}

static bool keep_beginning(ss_call *call, const ss_value *args, ss_value *result)
{
    int64_t count = 0;
    if (!ss_arg_int(call, args, 1, 0, INT64_MAX, &count))
        return false;
    *result =
        ss_string(ss_first_characters(call->query, ss_value_text(call->arena, &args[0]), (uint64_t)count));
    return true;
}

typedef struct {
    ss_buffer text;
    ss_str delimiter;
} concatenation;

static bool concatenate(ss_call *call, const ss_value *args, ss_value *result)
{
    concatenation *state = ss_call_state(call, concatenation);
    if (!state->text.query)
        *state = (concatenation){{.query = call->query}, ss_option_text(call, "delim", SS_STR(""))};
    state->text.len = 0;
    for (size_t i = 0; i < call->arg_count; i++) {
        size_t before = state->text.len;
        if (i)
            ss_put(&state->text, state->delimiter);
        ss_put_value(&state->text, &args[i]);
        ss_tick(call->query, (state->text.len - before) / 64);
    }
    if (state->text.len > INT32_MAX)
        return ss_call_fail(call, "the result is longer than 2 GB");
    *result = ss_string(ss_str_copy(call->arena, ss_buffer_str(&state->text)));
    return true;
}

static bool fail_on_pattern(ss_call *call, const ss_pattern *pattern)
{
    return ss_call_fail(call, "%s", ss_pattern_error(pattern));
}

static bool use_pattern(ss_call *call, ss_pattern **pattern, ss_str source)
{
    if (!*pattern)
        *pattern = ss_pattern_create(call->query);
    return ss_pattern_set(*pattern, source) || fail_on_pattern(call, *pattern);
}

static ss_match match_any(ss_call *call, ss_pattern *pattern, const ss_value *value)
{
    ss_match match = SS_MATCH_NONE;
    ss_str found;
    if (!ss_is_list(value))
        return value->type == SS_NULL
                   ? match
                   : ss_pattern_find(pattern, ss_value_text(call->arena, value), 0, &found);
    ss_check_stack(call->query);
    ss_tick(call->query, value->len);
    for (uint32_t i = 0; i < value->len && match == SS_MATCH_NONE; i++) {
        ss_value item = ss_item(value, i);
        match = match_any(call, pattern, &item);
    }
    return match;
}

static bool matches(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_pattern **pattern = ss_call_state(call, ss_pattern *);
    *result = ss_bool(false);
    if (args[1].type == SS_NULL)
        return true;
    if (!use_pattern(call, pattern, ss_value_text(call->arena, &args[1])))
        return false;
    ss_match match = match_any(call, *pattern, &args[0]);
    *result = ss_bool(match == SS_MATCH_FOUND);
    return match != SS_MATCH_FAILED || fail_on_pattern(call, *pattern);
}

/* One ordinary character, the usual separator, needs no regular expression. */
static bool is_plain_character(ss_str source)
{
    return source.len == 1 && !ss_str_has(SS_STR("\\^$.|?*+()[{"), source.data[0]);
}

static bool split_on_pattern(ss_call *call, ss_pattern *pattern, ss_str text, ss_values *parts)
{
    size_t part = 0;
    for (size_t from = 0; from <= text.len;) {
        ss_str found;
        ss_match match = ss_pattern_find(pattern, text, from, &found);
        if (match == SS_MATCH_FAILED)
            return fail_on_pattern(call, pattern);
        if (match == SS_MATCH_NONE)
            break;
        size_t start = (size_t)(found.data - text.data);
        from = start + found.len;
        /* As in Java, an empty match at the very beginning makes no empty part. */
        if (from > 0)
            ss_push(call->arena, parts, ss_string(ss_str_slice(text, part, start)));
        part = from;
        if (found.len == 0)
            from += SS_MAX(ss_first_characters(call->query, ss_str_slice(text, from, text.len), 1).len, 1);
    }
    ss_push(call->arena, parts, ss_string(ss_str_slice(text, part, text.len)));
    return true;
}

static bool split(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_pattern **pattern = ss_call_state(call, ss_pattern *);
    ss_str text = ss_value_text(call->arena, &args[0]), source = ss_value_text(call->arena, &args[1]);
    ss_values parts = {0};
    if (text.len == 0) {
        ss_push(call->arena, &parts, ss_string(SS_STR("")));
    } else if (is_plain_character(source)) {
        for (ss_str rest = text, part; ss_str_split(&rest, source.data[0], &part);) {
            ss_tick(call->query, 1 + part.len / 64);
            ss_push(call->arena, &parts, ss_string(part));
        }
    } else if (!use_pattern(call, pattern, source) || !split_on_pattern(call, *pattern, text, &parts)) {
        return false;
    }
    *result = ss_array(parts.items, parts.count);
    return true;
}

static bool random_uuid(ss_call *call, const ss_value *args, ss_value *result)
{
    static const char form[] = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";
    char *text = ss_arena_bytes(call->arena, sizeof form);
    uint64_t bits = 0;
    (void)args;
    for (size_t i = 0; form[i]; i++, bits >>= 4) {
        if (i % 16 == 0)
            bits = ss_draw(call->query);
        if (form[i] == 'x')
            text[i] = "0123456789abcdef"[bits & 15];
        else
            text[i] = (char)(form[i] == 'y' ? "89ab"[bits & 3] : form[i]);
    }
    *result = ss_string((ss_str){text, sizeof form - 1});
    return true;
}

static const ss_function functions[] = {
    {.doc = {"upper", "upper(text)", "In capital letters.", "upper(\"straße\")", "\"STRASSE\""},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT | SS_MAPS_ARRAYS,
     .row = upper},
    {.doc = {"lower", "lower(text)", "In small letters.", "lower(\"ÉTÉ\")", "\"été\""},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT | SS_MAPS_ARRAYS,
     .row = lower},
    {.doc = {"trim", "trim(text)", "Without the ASCII spaces and control characters at both ends.",
             "trim(split(\"salt, pepper\", \",\"))", "[\"salt\", \"pepper\"]"},
     .min_args = 1,
     .max_args = 1,
     .flags = SS_STRICT | SS_MAPS_ARRAYS,
     .row = trim},
    {.doc = {"trunc", "trunc(text, count)", "The first characters, or all of a shorter text.",
             "trunc(\"harbour\", 4)", "\"harb\""},
     .min_args = 2,
     .max_args = 2,
     .flags = SS_STRICT | SS_MAPS_ARRAYS,
     .row = keep_beginning},
    {.doc = {"concat", "concat(value, ..., delim=\"\")",
             "Joins values into one string, with `delim` between them.", "concat(\"page\", 7, delim=\"-\")",
             "\"page-7\""},
     .min_args = 1,
     .max_args = SS_ANY_COUNT,
     .options = "delim",
     .flags = SS_STRICT,
     .row = concatenate},
    {.doc = {"split", "split(text, pattern)",
             "The parts between the matches of a regular expression, empty ones included.",
             "split(\"a;b,,c\", \"[;,]\")", "[\"a\", \"b\", \"\", \"c\"]"},
     .min_args = 2,
     .max_args = 2,
     .flags = SS_STRICT | SS_MAPS_ARRAYS,
     .row = split},
    {.doc = {"matches", "matches(text, pattern)",
             "Whether a regular expression is found anywhere in the text, or in any item of an array.",
             "matches(\"room 101\", \"\\d+$\")", "true"},
     .min_args = 2,
     .max_args = 2,
     .row = matches},
    {.doc = {"uuid", "uuid()", "A random UUID, another for each tuple.", "uuid()", NULL},
     .flags = SS_VOLATILE,
     .row = random_uuid},
};

const ss_family ss_text_family = SS_FAMILY("Text", functions);
