#include "engine/expr/date_format.h"

#include <unicode/udat.h>
#include <unicode/ustring.h>

enum { MAX_PATTERN = 128, MAX_TEXT = 1024, FORMAT_BYTES = 32768 };

static void close_format(void *format)
{
    udat_close(format);
}

/* The pattern has been checked, and is in ICU's terms. */
static UDateFormat *open_format(ss_query *query, ss_str pattern)
{
    UErrorCode status = U_ZERO_ERROR;
    UChar units[MAX_PATTERN + 1];
    int32_t count = 0;
    ss_charge(query, FORMAT_BYTES);
    ss_tick(query, 5000);
    u_strFromUTF8(units, SS_COUNT(units), &count, pattern.data, (int32_t)pattern.len, &status);
    UDateFormat *format = udat_open(UDAT_PATTERN, UDAT_PATTERN, "en_US", u"UTC", -1, units, count, &status);
    if (U_FAILURE(status))
        return NULL;
    ss_on_end(query, close_format, format);
    UCalendar *calendar = ucal_clone(udat_getCalendar(format), &status);
    ucal_setGregorianChange(calendar, -1e18, &status);
    if (U_SUCCESS(status))
        udat_setCalendar(format, calendar);
    ucal_close(calendar);
    return U_SUCCESS(status) ? format : NULL;
}

static bool format_date(ss_call *call, const ss_value *args, ss_value *result)
{
    if (!call->state)
        call->state = open_format(call->query, ss_as_str(&args[1]));
    UErrorCode status = call->state ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR;
    UChar units[MAX_TEXT];
    char text[MAX_TEXT];
    int32_t len = 0, count = udat_format(call->state, (UDate)args[0].integer, units, MAX_TEXT, NULL, &status);
    u_strToUTF8(text, MAX_TEXT, &len, units, count, &status);
    if (U_FAILURE(status))
        return ss_call_fail(call, "cannot write a date as \"%.*s\"", SS_BRIEF(ss_as_str(&args[1])));
    *result = ss_string(ss_str_copy(call->arena, (ss_str){text, (size_t)len}));
    ss_tick(call->query, 32);
    return true;
}

static bool has_week(ss_str pattern)
{
    bool quoted = false;
    for (size_t i = 0; i < pattern.len; i++) {
        quoted ^= pattern.data[i] == '\'';
        if (!quoted && pattern.data[i] == 'w')
            return true;
    }
    return false;
}

/*
 * Solr's locale has only short names, so MMMM is MMM. Brackets mark optional parts, which a whole date always
 * has. Y is the year that a week belongs to: with no week in the pattern, the calendar's year is meant.
 */
static bool translate(ss_buffer *out, ss_str pattern)
{
    bool quoted = false, weekly = has_week(pattern);
    for (size_t i = 0, run = 0; i < pattern.len; i++) {
        char c = pattern.data[i];
        quoted ^= c == '\'';
        run = i && c == pattern.data[i - 1] ? run + 1 : 1;
        bool is_letter = !quoted && (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        if (is_letter && !ss_str_has(SS_STR("GuyYQqMLwWdDEecFahHkKmsSA"), c))
            return false;
        if ((is_letter && run > 3 && ss_str_has(SS_STR("MLE"), c)) || (!quoted && (c == '[' || c == ']')))
            continue;
        ss_put_char(out, (char)(is_letter && c == 'Y' && !weekly ? 'y' : c));
    }
    return !quoted && out->len;
}

const ss_scalar *ss_bind_date_format(ss_binding *call, const ss_name *column, const ss_node *pattern)
{
    static const ss_function format = {
        .doc = {"format", "format(date, pattern)"}, .max_args = 2, .flags = SS_STRICT, .row = format_date};
    ss_str text = ss_node_text(pattern);
    ss_buffer translated = {.query = call->query};
    if (text.len > MAX_PATTERN || !translate(&translated, text))
        return ss_bind_fail(call, pattern,
                            "format must be a pattern such as yyyy-MM-dd'T'HH:mm, found \"%.*s\"",
                            SS_BRIEF(text));
    const ss_scalar *args[] = {
        ss_scalar_field(call->query, column),
        ss_scalar_constant(call->query, ss_string(ss_buffer_finish(&translated, call->arena)))};
    return ss_call_function(call, &format, SS_COUNT(args), args);
}
