#include "evaluators/date_layout.h"

#include "engine/core/date.h"

#include <ctype.h>

ss_date_layout ss_date_layout_of(ss_str pattern)
{
    ss_date_layout layout = {0};
    bool quoted = false;
    for (size_t at = 0, end; at < pattern.len; at = end) {
        char c = pattern.data[at];
        bool is_field = !quoted && isalpha((unsigned char)c);
        for (end = at + 1; end < pattern.len && pattern.data[end] == c && (is_field || c == '\'');)
            end++;
        if (c == '\'' && end == at + 1) {
            quoted = !quoted;
            continue;
        }
        if (c == '\'' || layout.count == SS_LAYOUT_STEPS ||
            (is_field && !ss_str_among(ss_str_slice(pattern, at, end), "yyyy MM MMM dd HH mm ss SSS Z")))
            return (ss_date_layout){0};
        layout.steps[layout.count].letter = c;
        layout.steps[layout.count++].width = (uint8_t)(!is_field ? 0 : c == 'Z' ? strlen("+0100") : end - at);
    }
    return layout;
}

/* Negative unless all are digits. */
static int read_digits(const char *digits, size_t count)
{
    int number = 0;
    for (size_t i = 0; i < count; i++) {
        if (!ss_is_digit(digits[i]))
            return -1;
        number = number * 10 + digits[i] - '0';
    }
    return number;
}

static int read_month_name(const char *name)
{
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    for (size_t month = 0; month < 12; month++)
        if (memcmp(name, names + 3 * month, 3) == 0)
            return (int)month + 1;
    return -1;
}

static bool read_offset(const char *text, int *offset_minutes)
{
    int hours = read_digits(text + 1, 2), minutes = read_digits(text + 3, 2);
    *offset_minutes = (text[0] == '-' ? -1 : 1) * (hours * 60 + minutes);
    return (text[0] == '-' || text[0] == '+') && hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

static bool read_field(char letter, const char *text, size_t width, ss_civil *civil)
{
    int number = letter == 'M' && width == 3 ? read_month_name(text) : read_digits(text, width);
    switch (letter) {
    case 'y':
        civil->year = number;
        return number >= 1;
    case 'M':
        civil->month = number;
        return number >= 1 && number <= 12;
    case 'd':
        civil->day = number;
        return number >= 1;
    case 'H':
        civil->hour = number;
        return number >= 0 && number < 24;
    case 'S':
        civil->millisecond = number;
        return number >= 0;
    default:
        *(letter == 'm' ? &civil->minute : &civil->second) = number;
        return number >= 0 && number < 60;
    }
}

bool ss_read_by_layout(const ss_date_layout *layout, ss_str text, int64_t *milliseconds)
{
    ss_civil civil = {.year = 1970, .month = 1, .day = 1};
    int offset_minutes = 0;
    size_t at = 0;
    for (size_t i = 0; i < layout->count; i++) {
        char letter = layout->steps[i].letter;
        size_t width = layout->steps[i].width, from = at;
        at += SS_MAX(width, 1);
        if (at > text.len)
            return false;
        if (!(width == 0      ? text.data[from] == letter
              : letter == 'Z' ? read_offset(text.data + from, &offset_minutes)
                              : read_field(letter, text.data + from, width, &civil)))
            return false;
    }
    civil.minute -= offset_minutes;
    *milliseconds = ss_civil_ms(&civil);
    bool field_goes_on = at < text.len && ss_is_digit(text.data[at]);
    return layout->count && !field_goes_on && civil.day <= ss_days_in_month(civil.year, civil.month);
}
