#include "engine/solr/query/literal.h"

#include "engine/core/date.h"
#include "engine/core/number.h"
#include "engine/solr/query/escape.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_KEYS = 50000,
    MAX_CLAUSE_KEYS = 1000, /* without an index, each number is one of Solr's 1,024 clauses */
};

static bool is_real(const ss_field *field)
{
    return field->type == SS_FIELD_FLOAT || field->type == SS_FIELD_DOUBLE;
}

/* The value as the kind that the field holds, though perhaps out of its range. */
static bool convert_kind(ss_arena *arena, const ss_field *field, const ss_value *value, ss_value *converted)
{
    if (value->type == SS_NULL || value->type > SS_STRING || (value->flags & SS_NO_KEY))
        return false;
    *converted = *value;
    converted->flags = 0;
    bool is_text = value->type == SS_STRING;
    if (ss_field_is_number(field))
        return is_text ? ss_parse_number(ss_as_str(value), converted) : ss_is_number(value);
    if (field->type == SS_FIELD_DATE) {
        converted->type = SS_DATE;
        return is_text ? ss_parse_date(ss_as_str(value), &converted->integer) : value->type == SS_DATE;
    }
    if (field->type == SS_FIELD_BOOL) {
        if (is_text)
            *converted = ss_bool(ss_str_is(ss_as_str(value), "true"));
        return is_text ? ss_str_among(ss_as_str(value), "true false") : value->type == SS_BOOL;
    }
    if (!is_text)
        *converted = ss_string(ss_value_text(arena, value));
    return ss_str_valid_utf8(ss_as_str(converted)) == converted->len;
}

/* What the gateway reads from a field that was given `number`. */
static ss_value as_read(const ss_field *field, double number)
{
    return ss_double(field->type == SS_FIELD_FLOAT ? ss_widen_float((float)number) : number);
}

bool ss_field_value(ss_arena *arena, const ss_field *field, const ss_value *value, ss_value *converted)
{
    ss_value given;
    if (!convert_kind(arena, field, value, &given))
        return false;
    *converted = given;
    if (is_real(field)) {
        *converted = as_read(field, ss_as_double(&given));
        return ss_value_equal(converted, &given);
    }
    if (!ss_field_is_integer(field))
        return true;
    converted->type = SS_INT;
    return (given.type == SS_INT || ss_double_to_int(given.number, &converted->integer)) &&
           (field->type == SS_FIELD_LONG || converted->integer == (int32_t)converted->integer);
}

void ss_put_field(ss_buffer *out, const ss_field *field)
{
    ss_put_escaped(out, field->name);
    ss_put_char(out, ':');
}

void ss_put_presence(ss_buffer *out, const ss_field *field)
{
    ss_put_field(out, field);
    ss_put_char(out, '*');
}

/* Solr tells -0.0 from 0.0. */
static bool is_real_zero(const ss_value *value)
{
    return value->type == SS_DOUBLE && value->number == 0;
}

void ss_put_term(ss_buffer *out, const ss_field *field, const ss_value *value)
{
    ss_arena arena = {.query = out->query};
    ss_value held;
    if (!ss_field_value(&arena, field, value, &held)) {
        ss_put_text(out, SS_NO_DOCUMENTS);
    } else if (is_real_zero(&held)) {
        ss_put_range(out, field, (ss_bound){held, true}, (ss_bound){held, true});
    } else {
        /* The shard would drop a phrase that holds no word, rather than have it match nothing. */
        bool is_phrase = field->type == SS_FIELD_TEXT;
        ss_put_text(out, is_phrase ? "(" : "");
        ss_put_field(out, field);
        ss_put_quoted(out, ss_value_text(&arena, &held));
        ss_put_text(out, is_phrase ? " OR " SS_NO_DOCUMENTS ")" : "");
    }
    ss_arena_free(&arena);
}

/* `inward` is 1 for a lower bound, and -1 for an upper one. */
static bool is_within(const ss_value *value, const ss_bound *bound, int inward)
{
    int order = ss_value_compare(value, &bound->value) * inward;
    return order > 0 || (order == 0 && bound->inclusive);
}

/* Each of the next three makes a bound one that Solr reads exactly. False if no value is within it. */

static bool tighten_integer(const ss_field *field, ss_bound *bound, int inward)
{
    bool is_long = field->type == SS_FIELD_LONG;
    ss_value least = ss_int(is_long ? INT64_MIN : INT32_MIN), most = ss_int(is_long ? INT64_MAX : INT32_MAX);
    if (!is_within(inward > 0 ? &most : &least, bound, inward))
        return false;
    ss_value first = inward > 0 ? least : most;
    if (!is_within(&first, bound, inward)) {
        bool beyond_longs = bound->value.type == SS_DOUBLE && bound->value.number >= 0x1p63;
        first.integer = bound->value.type == SS_INT ? bound->value.integer
                        : beyond_longs              ? INT64_MAX
                                                    : (int64_t)bound->value.number;
        if (!is_within(&first, bound, inward))
            first.integer += inward;
    }
    *bound = (ss_bound){first, true};
    return true;
}

static double neighbour(const ss_field *field, double number, int direction)
{
    return field->type == SS_FIELD_FLOAT ? nextafterf((float)number, (float)direction * INFINITY)
                                         : nextafter(number, direction * (double)INFINITY);
}

static bool tighten_real(const ss_field *field, ss_bound *bound, int inward)
{
    ss_value last = ss_double(inward * (double)INFINITY);
    if (!is_within(&last, bound, inward))
        return false;
    double given = ss_as_double(&bound->value);
    ss_value first = as_read(field, isnan(given) ? INFINITY : neighbour(field, given, -inward));
    while (!is_within(&first, bound, inward))
        first = as_read(field, neighbour(field, first.number, inward));
    if (first.number == 0)
        first.number = inward > 0 ? -0.0 : 0.0;
    *bound = (ss_bound){first, true};
    return true;
}

/* A range has no way to spell the empty string, whose successor is NUL. */
static bool tighten_empty_string(ss_bound *bound, int inward)
{
    if (inward < 0 && !bound->inclusive)
        return false;
    bool is_open = inward > 0 && bound->inclusive;
    *bound = (ss_bound){is_open ? SS_NULL_VALUE : ss_string(SS_STR("\0")), inward > 0};
    return true;
}

static bool tighten(ss_arena *arena, const ss_field *field, ss_bound *bound, int inward)
{
    ss_value given = bound->value;
    if (given.type == SS_NULL)
        return true;
    if (!convert_kind(arena, field, &given, &bound->value))
        return false;
    if (ss_field_is_number(field))
        return is_real(field) ? tighten_real(field, bound, inward) : tighten_integer(field, bound, inward);
    return bound->value.type != SS_STRING || bound->value.len || tighten_empty_string(bound, inward);
}

static void put_bound(ss_buffer *out, ss_arena *arena, const ss_value *value)
{
    if (value->type == SS_NULL)
        ss_put_char(out, '*');
    else if (value->type == SS_STRING)
        ss_put_bound(out, ss_as_str(value));
    else
        ss_put(out, ss_value_text(arena, value));
}

void ss_put_range(ss_buffer *out, const ss_field *field, ss_bound low, ss_bound high)
{
    ss_arena arena = {.query = out->query};
    if (tighten(&arena, field, &low, 1) && tighten(&arena, field, &high, -1)) {
        ss_put_field(out, field);
        ss_put_char(out, low.inclusive || low.value.type == SS_NULL ? '[' : '{');
        put_bound(out, &arena, &low.value);
        ss_put_text(out, " TO ");
        put_bound(out, &arena, &high.value);
        ss_put_char(out, high.inclusive || high.value.type == SS_NULL ? ']' : '}');
    } else {
        ss_put_text(out, SS_NO_DOCUMENTS);
    }
    ss_arena_free(&arena);
}

static bool is_escape(ss_str pattern, size_t at, const ss_wildcards *wildcards)
{
    ss_str escape = wildcards->escape;
    return escape.len && at + escape.len < pattern.len &&
           ss_str_equal(ss_str_slice(pattern, at, at + escape.len), escape);
}

bool ss_pattern_scans_terms(ss_str pattern, const ss_wildcards *wildcards)
{
    return pattern.len > 1 && !is_escape(pattern, 0, wildcards) &&
           (pattern.data[0] == wildcards->any_run || pattern.data[0] == wildcards->any_one);
}

void ss_put_wildcards(ss_buffer *out, ss_str pattern, const ss_wildcards *wildcards)
{
    ss_buffer ordinary = {.query = out->query};
    for (size_t i = 0; i < pattern.len; i++) {
        ss_tick(out->query, 1);
        char c = pattern.data[i];
        if (is_escape(pattern, i, wildcards)) {
            i += wildcards->escape.len;
            ss_put_char(&ordinary, pattern.data[i]);
        } else if (c == wildcards->any_run || c == wildcards->any_one) {
            ss_put_escaped(out, ss_buffer_str(&ordinary));
            ordinary.len = 0;
            ss_put_char(out, c == wildcards->any_run ? '*' : '?');
        } else {
            ss_put_char(&ordinary, c);
        }
    }
    ss_put_escaped(out, ss_buffer_str(&ordinary));
    ss_buffer_free(&ordinary);
}

void ss_put_pattern(ss_buffer *out, const ss_field *field, ss_str pattern, const ss_wildcards *wildcards)
{
    if (!pattern.len) {
        ss_value empty = ss_string(pattern);
        ss_put_term(out, field, &empty);
        return;
    }
    ss_put_field(out, field);
    ss_put_wildcards(out, pattern, wildcards);
}

size_t ss_max_filter_keys(const ss_field *field)
{
    bool is_point = ss_field_is_number(field) || field->type == SS_FIELD_DATE;
    return is_point && (!field->indexed || field->uneven) ? MAX_CLAUSE_KEYS : MAX_KEYS;
}

static ss_strs key_texts(ss_arena *arena, const ss_field *field, const ss_value *keys, size_t count)
{
    ss_strs texts = {0};
    bool has_zero = false;
    for (size_t i = 0; i < count; i++) {
        ss_tick(arena->query, 2 + keys[i].len / 16);
        ss_value held;
        if (!ss_field_value(arena, field, &keys[i], &held))
            continue;
        if (is_real_zero(&held))
            has_zero = true;
        else
            ss_push(arena, &texts, held.type == SS_STRING ? ss_as_str(&held) : ss_value_text(arena, &held));
    }
    if (has_zero) {
        ss_push(arena, &texts, SS_STR("0.0"));
        ss_push(arena, &texts, SS_STR("-0.0"));
    }
    /* An empty list would match nothing. */
    if (texts.count == 1 && !texts.items[0].len)
        ss_push(arena, &texts, SS_STR(""));
    return texts;
}

/* The list has no escapes. The longer separator cannot overlap itself, so no key's end can complete one. */
static ss_str free_separator(ss_arena *arena, const ss_strs *texts)
{
    ss_str separator = SS_STR(",");
    for (size_t i = 0; i < texts->count;) {
        ss_str text = texts->items[i++];
        ss_tick(arena->query, 1);
        if (text.len && memmem(text.data, text.len, separator.data, separator.len)) {
            separator = ss_sprintf(arena, "_%08" PRIx32, (uint32_t)ss_random(arena->query));
            i = 0;
        }
    }
    return separator;
}

ss_str ss_keys_filter(ss_arena *arena, const ss_field *field, const ss_value *keys, size_t count)
{
    ss_arena scratch = {.query = arena->query};
    ss_buffer out = {.query = arena->query};
    ss_strs texts = key_texts(&scratch, field, keys, count);
    if (texts.count) {
        ss_str separator = free_separator(&scratch, &texts);
        /* Uncached, Solr may test the keys against docValues, and then misses negative reals and -0.0. */
        ss_put_text(&out, is_real(field) ? "{!terms f=" : "{!terms cache=false f=");
        ss_put_quoted(&out, field->name);
        if (!ss_str_is(separator, ","))
            ss_put_format(&out, " separator=%.*s", SS_FMT(separator));
        if (!field->indexed && (field->type == SS_FIELD_STRING || field->type == SS_FIELD_BOOL))
            ss_put_text(&out, " method=docValuesTermsFilter");
        for (size_t i = 0; i < texts.count; i++) {
            ss_tick(out.query, 1);
            ss_put(&out, i ? separator : SS_STR("}"));
            ss_put(&out, texts.items[i]);
        }
    }
    ss_arena_free(&scratch);
    return ss_buffer_finish(&out, arena);
}
