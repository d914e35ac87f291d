/* Text. Places and lengths count code points, from 1. */
#include "evaluators/sql/sql.h"
#include "evaluators/unicode.h"

#include <unicode/utf8.h>

static ss_str after(ss_str text, size_t bytes)
{
    return ss_str_slice(text, bytes, text.len);
}

static int64_t count_characters(ss_query *query, ss_str text)
{
    int64_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += !U8_IS_TRAIL(text.data[i]);
    ss_tick(query, text.len / 16);
    return count;
}

/* Where `part` begins in `text`, in bytes; or -1. */
static ptrdiff_t find(ss_query *query, ss_str text, ss_str part)
{
    if (!part.len || !text.len)
        return part.len ? -1 : 0;
    const char *found = memmem(text.data, text.len, part.data, part.len);
    ss_tick(query, 1 + (found ? (size_t)(found - text.data) : text.len) / 16);
    return found ? found - text.data : -1;
}

static bool finish(ss_call *call, ss_buffer *text, ss_value *result)
{
    if (text->len > UINT32_MAX)
        return ss_call_fail(call, "a string may hold at most 4 GB");
    *result = ss_string(ss_buffer_finish(text, call->arena));
    return true;
}

static bool concatenate(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_buffer text = {.query = call->query};
    for (size_t i = 0; i < call->arg_count; i++) {
        ss_put_value(&text, &args[i]);
        ss_tick(call->query, args[i].len / 64);
    }
    return finish(call, &text, result);
}

typedef struct {
    ss_str (*map)(ss_arena *arena, ss_str text);
} letter_case;

static bool change_case(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_str text;
    if (!ss_arg_string(call, args, 0, &text))
        return false;
    *result = ss_string(((const letter_case *)call->function->data)->map(call->arena, text));
    return true;
}

static bool length(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_str text;
    if (!ss_arg_string(call, args, 0, &text))
        return false;
    *result = ss_int(count_characters(call->query, text));
    return true;
}

enum { LEADING = 1, TRAILING = 2 };

static bool trim(ss_call *call, const ss_value *args, ss_value *result)
{
    int sides = *(const int *)call->function->data;
    ss_str text, unwanted = SS_STR(" ");
    if (!ss_arg_string(call, args, 0, &text) || !ss_arg_string(call, args, 1, &unwanted))
        return false;
    while (sides & LEADING && text.len) {
        ss_str first = ss_first_characters(call->query, text, 1);
        if (find(call->query, unwanted, first) < 0)
            break;
        text = after(text, first.len);
    }
    while (sides & TRAILING && text.len) {
        size_t last = text.len - 1;
        while (last && U8_IS_TRAIL(text.data[last]))
            last--;
        if (find(call->query, unwanted, after(text, last)) < 0)
            break;
        text.len = last;
    }
    *result = ss_string(text);
    return true;
}

static bool replace(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_str text, old, new;
    if (!ss_arg_string(call, args, 0, &text) || !ss_arg_string(call, args, 1, &old) ||
        !ss_arg_string(call, args, 2, &new))
        return false;
    ss_buffer replaced = {.query = call->query};
    for (ptrdiff_t at; old.len && (at = find(call->query, text, old)) >= 0;
         text = after(text, (size_t)at + old.len)) {
        ss_put(&replaced, ss_str_slice(text, 0, (size_t)at));
        ss_put(&replaced, new);
        ss_tick(call->query, new.len / 64);
    }
    ss_put(&replaced, text);
    return finish(call, &replaced, result);
}

/* Places before the first are counted too, and hold nothing. */
static bool substring(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_str text;
    int64_t start, count = INT64_MAX;
    if (!ss_arg_string(call, args, 0, &text) ||
        !ss_arg_int(call, args, 1, -INT64_MAX / 2, INT64_MAX, &start) ||
        !ss_arg_int(call, args, 2, 0, INT64_MAX, &count))
        return false;
    if (start < 1)
        count = SS_MAX(count + start - 1, 0);
    else
        text = after(text, ss_first_characters(call->query, text, (uint64_t)start - 1).len);
    *result = ss_string(ss_first_characters(call->query, text, (uint64_t)count));
    return true;
}

/* `data` says whether it is the right end. */
static bool end_of_text(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_str text;
    int64_t count;
    if (!ss_arg_string(call, args, 0, &text) || !ss_arg_int(call, args, 1, 0, INT64_MAX, &count))
        return false;
    bool is_right = *(const bool *)call->function->data;
    if (is_right)
        count = SS_MAX(count_characters(call->query, text) - count, 0);
    ss_str head = ss_first_characters(call->query, text, (uint64_t)count);
    *result = ss_string(is_right ? after(text, head.len) : head);
    return true;
}

static bool position(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_str part, text;
    if (!ss_arg_string(call, args, 0, &part) || !ss_arg_string(call, args, 1, &text))
        return false;
    ptrdiff_t at = find(call->query, text, part);
    *result = ss_int(at < 0 ? 0 : 1 + count_characters(call->query, ss_str_slice(text, 0, (size_t)at)));
    return true;
}

#define OF_TEXTS(least, most)                                                                                \
    .min_args = (least), .max_args = (most), .types = "VARCHAR VARCHAR", .flags = SS_STRICT
#define OF_TEXT_AND_NUMBERS(most)                                                                            \
    .min_args = 2, .max_args = (most), .types = "VARCHAR VARCHAR number", .flags = SS_STRICT
#define MEASURING(count)                                                                                     \
    .min_args = (count), .max_args = (count), .types = "BIGINT VARCHAR", .flags = SS_STRICT

static const ss_function functions[] = {
    {.doc = {"||", "a || b", "One text after the other; null if either is null.", "SELECT 'no. ' || 7",
             "\"no. 7\""},
     OF_TEXTS(2, SS_ANY_COUNT),
     .row = concatenate},
    {.doc = {"CONCAT", "CONCAT(text, ...)", "The same as ||.", "SELECT CONCAT('a', 'b', 'c')", "\"abc\""},
     OF_TEXTS(1, SS_ANY_COUNT),
     .row = concatenate},
    {.doc = {"UPPER", "UPPER(text)", "In capitals.", "SELECT UPPER('café')", "\"CAFÉ\""},
     OF_TEXTS(1, 1),
     .data = &(const letter_case){ss_upper_case},
     .row = change_case},
    {.doc = {"LOWER", "LOWER(text)", "In small letters.", "SELECT LOWER('CAFÉ')", "\"café\""},
     OF_TEXTS(1, 1),
     .data = &(const letter_case){ss_lower_case},
     .row = change_case},
    {.doc = {"CHAR_LENGTH", "CHAR_LENGTH(text)", "The number of code points.", "SELECT CHAR_LENGTH('café')",
             "4"},
     MEASURING(1),
     .row = length},
    {.doc = {"CHARACTER_LENGTH", "CHARACTER_LENGTH(text)", "The same as CHAR_LENGTH.",
             "SELECT CHARACTER_LENGTH('')", "0"},
     MEASURING(1),
     .row = length},
    {.doc = {"LENGTH", "LENGTH(text)", "The same as CHAR_LENGTH.", "SELECT LENGTH('東京')", "2"},
     MEASURING(1),
     .row = length},
    {.doc = {"TRIM", "TRIM([BOTH | LEADING | TRAILING] [characters FROM] text)",
             "Without spaces, or those characters, at its ends.", "SELECT TRIM('x' FROM 'xxaxx')", "\"a\""},
     OF_TEXTS(1, 2),
     .data = &(const int){LEADING | TRAILING},
     .row = trim},
    {.doc = {"LTRIM", "LTRIM(text[, characters])", "Trims the beginning.", "SELECT LTRIM('  a ')", "\"a \""},
     OF_TEXTS(1, 2),
     .data = &(const int){LEADING},
     .row = trim},
    {.doc = {"RTRIM", "RTRIM(text[, characters])", "Trims the end.", "SELECT RTRIM('1.500', '0.')",
             "\"1.5\""},
     OF_TEXTS(1, 2),
     .data = &(const int){TRAILING},
     .row = trim},
    {.doc = {"REPLACE", "REPLACE(text, old, new)", "With every old part replaced.",
             "SELECT REPLACE('a-b-c', '-', '+')", "\"a+b+c\""},
     OF_TEXTS(3, 3),
     .row = replace},
    {.doc = {"SUBSTRING", "SUBSTRING(text FROM start [FOR length])",
             "A part. Commas may stand for the keywords.", "SELECT SUBSTRING('river' FROM 2 FOR 3)",
             "\"ive\""},
     OF_TEXT_AND_NUMBERS(3),
     .row = substring},
    {.doc = {"LEFT", "LEFT(text, length)", "The beginning.", "SELECT LEFT('river', 2)", "\"ri\""},
     OF_TEXT_AND_NUMBERS(2),
     .data = &(const bool){false},
     .row = end_of_text},
    {.doc = {"RIGHT", "RIGHT(text, length)", "The end.", "SELECT RIGHT('river', 2)", "\"er\""},
     OF_TEXT_AND_NUMBERS(2),
     .data = &(const bool){true},
     .row = end_of_text},
    {.doc = {"POSITION", "POSITION(part IN text)", "Where the part first begins; 0 if nowhere.",
             "SELECT POSITION('v' IN 'river')", "3"},
     MEASURING(2),
     .row = position},
};

const ss_family ss_sql_text_family = SS_FAMILY("Text", functions);
