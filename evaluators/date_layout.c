#include "evaluators/date_layout.h"

#include "engine/core/date.h"

#include <ctype.h>

enum { YEARS_BACK = 80, NONE = -1, THURSDAY = 3 };

#define FIELDS "yy yyyy M MM MMM MMMM d dd H HH h hh m mm s ss SSS a E EEE EEEE Z X XX XXX z zzz"

static const char *const months[] = {"January",  "February", "March",  "April",     "May",
                                     "June",     "July",     "August", "September", "October",
                                     "November", "December", NULL};
static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday",    NULL};
static const char *const halves[] = {"AM", "PM", NULL};

/* ICU knows only the American ones of these. */
static const struct {
    const char *names;
    int hours;
} zones[] = {
    {"UTC GMT WET", 0}, {"CET WEST BST", 1}, {"CEST EET", 2}, {"EEST MSK", 3}, {"JST", 9},
    {"EDT", -4},        {"EST CDT", -5},     {"CST MDT", -6}, {"MST PDT", -7}, {"PST", -8},
};

static bool has_field(const ss_date_layout *layout, char letter)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->steps[i].repeats && layout->steps[i].letter == letter)
            return true;
    return false;
}

ss_date_layout ss_date_layout_of(ss_str pattern, int64_t now_ms)
{
    ss_date_layout layout = {.first_year = ss_civil_of(now_ms).year - YEARS_BACK};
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
            (is_field && !ss_str_among(ss_str_slice(pattern, at, end), FIELDS)))
            return (ss_date_layout){0};
        layout.steps[layout.count++] = (ss_layout_step){c, (uint8_t)(is_field ? end - at : 0)};
    }
    bool halves_fit = !has_field(&layout, 'a') || (has_field(&layout, 'h') && !has_field(&layout, 'H'));
    return halves_fit ? layout : (ss_date_layout){0};
}

typedef struct {
    ss_str rest;
    ss_civil civil;
    int offset_minutes, half, weekday;
} reading;

static bool take(reading *r, char wanted)
{
    bool found = r->rest.len && r->rest.data[0] == wanted;
    r->rest = ss_str_slice(r->rest, found, r->rest.len);
    return found;
}

static int take_digits(reading *r, size_t least, size_t most)
{
    int number = 0;
    size_t count = 0;
    for (; count < SS_MIN(most, r->rest.len) && ss_is_digit(r->rest.data[count]); count++)
        number = number * 10 + r->rest.data[count] - '0';
    r->rest = ss_str_slice(r->rest, count, r->rest.len);
    return count < least ? NONE : number;
}

static ss_str take_word(reading *r)
{
    size_t len = 0;
    while (len < r->rest.len && isalpha((unsigned char)r->rest.data[len]))
        len++;
    ss_str word = ss_str_slice(r->rest, 0, len);
    r->rest = ss_str_slice(r->rest, len, r->rest.len);
    return word;
}

/* The place in `names` of the word that comes next, whole or as its first three letters. */
static int take_name(reading *r, const char *const *names)
{
    ss_str word = take_word(r);
    for (int i = 0; word.len && names[i]; i++)
        if (strncmp(names[i], word.data, word.len) == 0 && (word.len == 3 || !names[i][word.len]))
            return i;
    return NONE;
}

static bool take_zone(reading *r)
{
    ss_str word = take_word(r);
    for (size_t i = 0; i < SS_COUNT(zones); i++) {
        r->offset_minutes = 60 * zones[i].hours;
        if (ss_str_among(word, zones[i].names))
            return !take(r, '+') && !take(r, '-');
    }
    return false;
}

static bool take_offset(reading *r, ss_layout_step step)
{
    if (step.letter == 'X' && take(r, 'Z'))
        return true;
    int sign = take(r, '+') ? 1 : take(r, '-') ? -1 : 0, hours = take_digits(r, 2, 2);
    (void)take(r, ':');
    int minutes = take_digits(r, 2, 2);
    r->offset_minutes = sign * (hours * 60 + minutes);
    return sign && hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60 && !take(r, ':');
}

static bool set_within(int *part, int number, int least, int most)
{
    *part = number;
    return number >= least && number <= most;
}

static bool is_number(ss_layout_step step)
{
    return step.repeats &&
           (step.letter == 'M' ? step.repeats < 3 : ss_str_has(SS_STR("ydHhmsS"), step.letter));
}

/* A number that another follows at once is as wide as its pattern. The first year depends on today's date. */
static bool take_number(reading *r, ss_layout_step step, bool abuts, int first_year)
{
    bool is_fixed = abuts || step.letter == 'y' || step.letter == 'S';
    int number = is_fixed ? take_digits(r, step.repeats, step.repeats) : take_digits(r, 1, 2);
    switch (step.letter) {
    case 'y':
        if (step.repeats > 2 || number == NONE)
            return set_within(&r->civil.year, number, 1, 9999);
        number = first_year + (number + 100 - first_year % 100) % 100;
        return set_within(&r->civil.year, number, first_year + 1, first_year + 99);
    case 'M':
        return set_within(&r->civil.month, number, 1, 12);
    case 'd':
        return set_within(&r->civil.day, number, 1, 31);
    case 'H':
        return set_within(&r->civil.hour, number, 0, 23);
    case 'h': /* often written for H, which Java lets pass but for noon */
        return set_within(&r->civil.hour, number == 12 ? 0 : number, 0, 23);
    case 'S':
        return set_within(&r->civil.millisecond, number, 0, 999);
    default:
        return set_within(step.letter == 'm' ? &r->civil.minute : &r->civil.second, number, 0, 59);
    }
}

static bool take_other(reading *r, ss_layout_step step)
{
    if (!step.repeats)
        return take(r, step.letter);
    switch (step.letter) {
    case 'M':
        return set_within(&r->civil.month, take_name(r, months) + 1, 1, 12);
    case 'E':
        return set_within(&r->weekday, take_name(r, weekdays), 0, 6);
    case 'a':
        return set_within(&r->half, take_name(r, halves), 0, 1);
    case 'z':
        return take_zone(r);
    default:
        return take_offset(r, step);
    }
}

bool ss_read_by_layout(const ss_date_layout *layout, ss_str text, int64_t *milliseconds)
{
    reading r = {text, {.year = 1970, .month = 1, .day = 1}, .half = NONE, .weekday = NONE};
    for (size_t i = 0; i < layout->count; i++) {
        ss_layout_step step = layout->steps[i];
        bool abuts = i + 1 < layout->count && is_number(layout->steps[i + 1]);
        if (!(is_number(step) ? take_number(&r, step, abuts, layout->first_year) : take_other(&r, step)))
            return false;
    }
    if (r.half != NONE && r.civil.hour > 12)
        return false;
    r.civil.hour += r.half == NONE ? 0 : 12 * r.half;
    int64_t local = ss_civil_ms(&r.civil);
    *milliseconds = local - (int64_t)r.offset_minutes * 60000;
    bool field_goes_on = r.rest.len && ss_is_digit(r.rest.data[0]);
    return layout->count && !field_goes_on && r.civil.day <= ss_days_in_month(r.civil.year, r.civil.month) &&
           (r.weekday == NONE || (ss_floor_div(local, SS_MS_PER_DAY) + THURSDAY - r.weekday) % 7 == 0);
}
