/*
 * PCRE2's match limit starts afresh at each position of the text, so it does not bound a search. Only short
 * texts are therefore searched at full speed, under a low limit. The others, and any that reach that limit,
 * go to a second compilation that calls back at every step: there the query ticks, and the whole search has
 * one budget.
 */
#include "engine/core/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    MAX_PATTERN_BYTES = 32768,
    SHORT_TEXT = 256,
    SHORT_MATCH_LIMIT = 500,
    BASE_BUDGET = 5000000,
    BUDGET_PER_BYTE = 100,
    MAX_BACKTRACK_BYTES = 2 * 1024 * 1024,
    CODE_BYTES = 8192,
    CODE_BYTES_PER_BYTE = 256,
};

typedef struct {
    pcre2_code *code;
    pcre2_match_context *context;
} matcher;

struct ss_pattern {
    ss_query *query;
    ss_buffer source, translated;
    bool has_unicode_classes;
    size_t charged;
    matcher quick, metered;
    pcre2_compile_context *options;
    pcre2_match_data *match;
    pcre2_jit_stack *stack;
    int64_t budget;
    size_t position; /* at the last step */
    const char *error;
};

static void free_code(ss_pattern *pattern)
{
    pcre2_code_free(pattern->quick.code);
    pcre2_code_free(pattern->metered.code);
    pattern->quick.code = pattern->metered.code = NULL;
}

static void release(void *object)
{
    ss_pattern *pattern = object;
    free_code(pattern);
    pcre2_match_context_free(pattern->quick.context);
    pcre2_match_context_free(pattern->metered.context);
    pcre2_compile_context_free(pattern->options);
    pcre2_match_data_free(pattern->match);
    pcre2_jit_stack_free(pattern->stack);
}

/* It is safe never to come back from this tick: all that the search has allocated belongs to the pattern. */
static int meter_step(pcre2_callout_block *step, void *object)
{
    ss_pattern *pattern = object;
    size_t here = step->current_position, before = pattern->position;
    size_t work = 1 + (SS_MAX(here, before) - SS_MIN(here, before)) / 16;
    pattern->position = here;
    /* A step that fails shows no distance, although it may have read much of the text. */
    ss_tick(pattern->query, work + step->subject_length / 1024);
    pattern->budget -= (int64_t)work;
    return pattern->budget < 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
}

ss_pattern *ss_pattern_create(ss_query *query)
{
    ss_pattern *pattern = ss_new(&query->arena, ss_pattern);
    pattern->query = pattern->source.query = pattern->translated.query = query;
    ss_on_end(query, release, pattern);
    pattern->quick.context = pcre2_match_context_create(NULL);
    pattern->metered.context = pcre2_match_context_create(NULL);
    pattern->options = pcre2_compile_context_create(NULL);
    pattern->match = pcre2_match_data_create(1, NULL);
    if (!pattern->quick.context || !pattern->metered.context || !pattern->options || !pattern->match)
        ss_abort(query, "out of memory");
    pcre2_set_newline(pattern->options, PCRE2_NEWLINE_ANYCRLF);
    pcre2_set_match_limit(pattern->quick.context, SHORT_MATCH_LIMIT);
    pcre2_set_heap_limit(pattern->quick.context, CODE_BYTES / 1024);
    pcre2_set_heap_limit(pattern->metered.context, MAX_BACKTRACK_BYTES / 1024);
    pcre2_set_callout(pattern->metered.context, meter_step, pattern);
    return pattern;
}

static bool fail(ss_pattern *pattern, const char *verdict, const char *cause)
{
    pattern->error = ss_sprintf(&pattern->query->arena, "the pattern \"%.*s\" %s: %s",
                                SS_BRIEF(ss_buffer_str(&pattern->source)), verdict, cause)
                         .data;
    return false;
}

static bool fail_with_code(ss_pattern *pattern, const char *verdict, int code)
{
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(code, cause, sizeof cause);
    return fail(pattern, verdict, (const char *)cause);
}

static bool is_octal(char c)
{
    return c >= '0' && c <= '7';
}

/* Writes the escape that `rest` begins with, and gives its length. PCRE2 spells some of Java's otherwise. */
static size_t put_escape(ss_buffer *out, ss_str rest, bool in_class)
{
    static const char *const classes[][2] = {
        {"p{Alpha}", "alpha"}, {"p{Alnum}", "alnum"}, {"p{Digit}", "digit"}, {"p{XDigit}", "xdigit"},
        {"p{Lower}", "lower"}, {"p{Upper}", "upper"}, {"p{Punct}", "punct"}, {"p{Space}", "space"},
        {"p{Blank}", "blank"}, {"p{Cntrl}", "cntrl"}, {"p{Graph}", "graph"}, {"p{Print}", "print"},
        {"p{ASCII}", "ascii"},
    };
    for (size_t i = 0; i < SS_COUNT(classes); i++) {
        size_t len = 1 + strlen(classes[i][0]);
        if (rest.len >= len && ss_str_is_nocase(ss_str_slice(rest, 1, len), classes[i][0])) {
            ss_put_format(out, in_class ? "[:%s%s:]" : "[[:%s%s:]]", rest.data[1] == 'P' ? "^" : "",
                          classes[i][1]);
            return len;
        }
    }
    if (ss_str_starts(rest, "\\p{Is") || ss_str_starts(rest, "\\P{Is")) {
        ss_put(out, ss_str_slice(rest, 0, 3));
        return 5;
    }
    if (ss_str_starts(rest, "\\0") && rest.len >= 5 && ss_str_has(SS_STR("0123"), rest.data[2]) &&
        is_octal(rest.data[3]) && is_octal(rest.data[4])) {
        ss_put_format(out, "\\o{%.3s}", rest.data + 2);
        return 5;
    }
    if (ss_str_starts(rest, "\\u") && rest.len >= 6) {
        ss_put_format(out, "\\x{%.4s}", rest.data + 2);
        return 6;
    }
    size_t len = SS_MIN(rest.len, 2);
    if (ss_str_starts(rest, "\\Q")) {
        const char *end = memmem(rest.data, rest.len, "\\E", 2);
        len = end ? (size_t)(end - rest.data) : rest.len;
    }
    ss_put(out, ss_str_slice(rest, 0, len));
    return len;
}

static bool ends_members(ss_str rest)
{
    return !rest.len || rest.data[0] == '[' || rest.data[0] == ']' || ss_str_starts(rest, "&&");
}

/* Writes a class of the members that begin `rest`, up to a bracket or &&, and gives what follows them. */
static ss_str put_members(ss_buffer *out, ss_str rest, bool negated)
{
    ss_put_text(out, negated ? "[^" : "[");
    if (rest.len && ss_str_has(SS_STR("^:.="), rest.data[0]))
        ss_put_char(out, '\\');
    while (rest.len) {
        size_t len = 1;
        if (rest.data[0] == '\\')
            len = put_escape(out, rest, true);
        else
            ss_put_char(out, rest.data[0]);
        /* No range begins at a set, so the hyphen in [\w-.] is a member. */
        if (len == 2 && rest.len > 2 && rest.data[2] == '-' && ss_str_has(SS_STR("dDsSwWhH"), rest.data[1]))
            ss_put_char(out, '\\');
        rest = ss_str_slice(rest, len, rest.len);
        if (ends_members(rest))
            break;
    }
    ss_put_text(out, rest.len ? "]" : "");
    return rest;
}

/*
 * Writes the class that begins `rest`, and gives what follows it. PCRE2 has neither classes within classes
 * nor &&, so [a-z&&[^b]] becomes one character for which (?=[a-z]) and (?=[^b]) hold.
 */
static ss_str put_class(ss_buffer *out, ss_str rest)
{
    ss_check_stack(out->query);
    bool negated = ss_str_starts(rest, "[^");
    rest = ss_str_slice(rest, 1 + negated, rest.len);
    size_t start = out->len, length = rest.len;
    if (!ss_str_starts(rest, "[") && !ss_str_starts(rest, "&&")) {
        ss_str after = put_members(out, rest, negated);
        if (!after.len || after.data[0] == ']')
            return ss_str_slice(after, after.len > 0, after.len);
        out->len = start;
    }
    ss_put_text(out, negated ? "(?:(?!(?=" : "(?:(?=(?=");
    for (bool is_first = true; rest.len && (rest.data[0] != ']' || rest.len == length);) {
        if (ss_str_starts(rest, "&&")) {
            ss_put_text(out, ")(?=");
            rest = ss_str_slice(rest, 2, rest.len);
            is_first = true;
            continue;
        }
        ss_put_text(out, is_first ? "" : "|");
        rest = rest.data[0] == '[' ? put_class(out, rest) : put_members(out, rest, false);
        is_first = false;
    }
    ss_put_text(out, rest.len ? "))(?s:.))" : "");
    return ss_str_slice(rest, rest.len > 0, rest.len);
}

/* Writes the flags that follow "(?". Case is always folded as under Java's u. U means something else to
 * PCRE2. */
static ss_str put_flags(ss_pattern *pattern, ss_str rest)
{
    bool turns_on = true;
    for (; rest.len && ss_str_has(SS_STR("imsxuU-"), rest.data[0]); rest = ss_str_slice(rest, 1, rest.len)) {
        turns_on &= rest.data[0] != '-';
        pattern->has_unicode_classes |= turns_on && rest.data[0] == 'U';
        if (rest.data[0] != 'u' && rest.data[0] != 'U')
            ss_put_char(&pattern->translated, rest.data[0]);
    }
    return rest;
}

/* From Java's syntax. What is left open stays open, for PCRE2 to refuse. */
static void translate(ss_pattern *pattern, ss_str rest)
{
    ss_buffer *out = &pattern->translated;
    out->len = 0;
    pattern->has_unicode_classes = false;
    ss_buffer_reserve(out, rest.len);
    while (rest.len) {
        if (rest.data[0] == '[') {
            rest = put_class(out, rest);
        } else if (rest.data[0] == '\\') {
            rest = ss_str_slice(rest, put_escape(out, rest, false), rest.len);
        } else if (ss_str_starts(rest, "(?")) {
            ss_put_text(out, "(?");
            rest = put_flags(pattern, ss_str_slice(rest, 2, rest.len));
        } else {
            ss_put_char(out, rest.data[0]);
            rest = ss_str_slice(rest, 1, rest.len);
        }
    }
}

static bool compile(ss_pattern *pattern, matcher *into, uint32_t options)
{
    size_t len = pattern->translated.len, bytes = CODE_BYTES + CODE_BYTES_PER_BYTE * len;
    PCRE2_SIZE offset;
    int code;
    ss_charge(pattern->query, bytes);
    pattern->charged += bytes;
    ss_tick(pattern->query, 500 + 20 * len);
    options |= PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C;
    options |= pattern->has_unicode_classes ? PCRE2_UCP : 0;
    into->code =
        pcre2_compile((PCRE2_SPTR)pattern->translated.data, len, options, &code, &offset, pattern->options);
    if (!into->code)
        return fail_with_code(pattern,
                              into == &pattern->quick ? "is not valid" : "is too large for this text", code);
    pcre2_jit_compile(into->code, PCRE2_JIT_COMPLETE);
    return true;
}

bool ss_pattern_set(ss_pattern *pattern, ss_str source)
{
    if (pattern->quick.code && ss_str_equal(source, ss_buffer_str(&pattern->source)))
        return true;
    free_code(pattern);
    ss_refund(pattern->query, pattern->charged);
    pattern->charged = pattern->source.len = 0;
    ss_put(&pattern->source, source);
    if (source.len > MAX_PATTERN_BYTES)
        return fail(pattern, "is too long", "the limit is 32768 bytes");
    if (ss_str_starts(source, "(*"))
        return fail(pattern, "is not valid", "settings such as (*NO_JIT) are not Java's");
    translate(pattern, source);
    return compile(pattern, &pattern->quick, 0);
}

static bool prepare_metered(ss_pattern *pattern, ss_str text, size_t from)
{
    if (!pattern->stack) {
        ss_charge(pattern->query, MAX_BACKTRACK_BYTES);
        pattern->stack = pcre2_jit_stack_create(CODE_BYTES, MAX_BACKTRACK_BYTES, NULL);
        pcre2_jit_stack_assign(pattern->metered.context, NULL, pattern->stack);
    }
    pattern->budget = BASE_BUDGET + BUDGET_PER_BYTE * (int64_t)(text.len - from);
    pattern->position = from;
    return pattern->metered.code || compile(pattern, &pattern->metered, PCRE2_AUTO_CALLOUT);
}

static int search(ss_pattern *pattern, const matcher *with, ss_str text, size_t from)
{
    return pcre2_match(with->code, (PCRE2_SPTR)text.data, text.len, from, 0, pattern->match, with->context);
}

ss_match ss_pattern_find(ss_pattern *pattern, ss_str text, size_t from, ss_str *found)
{
    int code = PCRE2_ERROR_MATCHLIMIT;
    text.data = text.data ? text.data : "";
    ss_tick(pattern->query, 32 + 8 * SS_MIN(text.len - from, SHORT_TEXT));
    if (text.len - from <= SHORT_TEXT)
        code = search(pattern, &pattern->quick, text, from);
    if (code < PCRE2_ERROR_NOMATCH) {
        if (!prepare_metered(pattern, text, from))
            return SS_MATCH_FAILED;
        code = search(pattern, &pattern->metered, text, from);
        ss_tick(pattern->query, code < 0 ? (text.len - from) / 16 : 0);
    }
    if (code == PCRE2_ERROR_NOMATCH)
        return SS_MATCH_NONE;
    if (code < 0) {
        fail_with_code(pattern, "takes too much work on this text", code);
        return SS_MATCH_FAILED;
    }
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);
    *found = ss_str_slice(text, bounds[0], bounds[1]);
    return SS_MATCH_FOUND;
}

const char *ss_pattern_error(const ss_pattern *pattern)
{
    return pattern->error;
}
