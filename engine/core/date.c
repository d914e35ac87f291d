#include "engine/core/date.h"

#include "engine/core/shortest.h"

/* The arithmetic counts years from March, so that a leap day ends its year, in cycles of 400 years. */
enum { DAYS_PER_CYCLE = 146097, DAYS_BEFORE_1970 = 719468 };

ss_civil ss_civil_of(int64_t milliseconds)
{
    int64_t days = ss_floor_div(milliseconds, SS_MS_PER_DAY) + DAYS_BEFORE_1970;
    int64_t remainder = milliseconds % SS_MS_PER_DAY;
    unsigned time = (unsigned)(remainder < 0 ? remainder + SS_MS_PER_DAY : remainder);
    int64_t cycle = ss_floor_div(days, DAYS_PER_CYCLE);
    unsigned day = (unsigned)(days - cycle * DAYS_PER_CYCLE);
    unsigned year = (day - day / 1460 + day / 36524 - day / (DAYS_PER_CYCLE - 1)) / 365;
    day -= 365 * year + year / 4 - year / 100;
    unsigned month = (5 * day + 2) / 153;
    return (ss_civil){
        .year = (int)(cycle * 400 + year + (month >= 10)),
        .month = (int)(month < 10 ? month + 3 : month - 9),
        .day = (int)(day - (153 * month + 2) / 5 + 1),
        .hour = (int)(time / 3600000),
        .minute = (int)(time / 60000 % 60),
        .second = (int)(time / 1000 % 60),
        .millisecond = (int)(time % 1000),
    };
}

int64_t ss_civil_ms(const ss_civil *civil)
{
    int64_t year = civil->year - (civil->month <= 2);
    int64_t month = (civil->month + 9) % 12;
    int64_t leap_days = ss_floor_div(year, 4) - ss_floor_div(year, 100) + ss_floor_div(year, 400);
    int64_t days = year * 365 + leap_days + (153 * month + 2) / 5 + civil->day - 1 - DAYS_BEFORE_1970;
    return (((days * 24 + civil->hour) * 60 + civil->minute) * 60 + civil->second) * 1000 +
           civil->millisecond;
}

int ss_days_in_month(int year, int month)
{
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 ? 28 + leap : 30 + (month + month / 8) % 2;
}

static char *put_pair(char *out, int number)
{
    out[0] = (char)('0' + (unsigned)number / 10);
    out[1] = (char)('0' + (unsigned)number % 10);
    return out + 2;
}

static char *put_part(char *out, char separator, int number)
{
    *out = separator;
    return put_pair(out + 1, number);
}

size_t ss_format_date(char *out, int64_t milliseconds, bool date_only)
{
    ss_civil civil = ss_civil_of(milliseconds);
    char *end = out;
    int year = civil.year < 0 ? -civil.year : civil.year;
    if (civil.year < 0 || year > 9999)
        *end++ = civil.year < 0 ? '-' : '+';
    if (year > 9999)
        end += ss_format_int(end, year);
    else
        end = put_pair(put_pair(end, year / 100), year % 100);
    end = put_part(put_part(end, '-', civil.month), '-', civil.day);
    if (date_only)
        return (size_t)(end - out);
    end = put_part(put_part(put_part(end, 'T', civil.hour), ':', civil.minute), ':', civil.second);
    if (civil.millisecond) {
        end = put_part(end, '.', civil.millisecond / 10);
        *end++ = (char)('0' + civil.millisecond % 10);
    }
    *end++ = 'Z';
    return (size_t)(end - out);
}

static bool take(ss_str *text, char c)
{
    bool found = text->len && text->data[0] == c;
    if (found)
        *text = ss_str_slice(*text, 1, text->len);
    return found;
}

static bool take_digits(ss_str *text, size_t least, size_t most, int *number)
{
    size_t count = 0;
    for (*number = 0; count < most && count < text->len && ss_is_digit(text->data[count]); count++)
        *number = *number * 10 + (text->data[count] - '0');
    *text = ss_str_slice(*text, count, text->len);
    return count >= least;
}

static bool take_date(ss_str *text, ss_civil *civil)
{
    bool negative = take(text, '-');
    bool long_year = negative || take(text, '+');
    if (!take_digits(text, 4, long_year ? 8 : 4, &civil->year) || !take(text, '-') ||
        !take_digits(text, 2, 2, &civil->month) || !take(text, '-') || !take_digits(text, 2, 2, &civil->day))
        return false;
    civil->year *= negative ? -1 : 1;
    return civil->month >= 1 && civil->month <= 12 && civil->day >= 1 &&
           civil->day <= ss_days_in_month(civil->year, civil->month);
}

static bool take_time(ss_str *text, ss_civil *civil)
{
    if (!take_digits(text, 2, 2, &civil->hour) || !take(text, ':') ||
        !take_digits(text, 2, 2, &civil->minute))
        return false;
    if (take(text, ':') && !take_digits(text, 2, 2, &civil->second))
        return false;
    if (take(text, '.')) {
        int digit;
        for (int weight = 100; take_digits(text, 1, 1, &digit); weight /= 10)
            civil->millisecond += digit * weight;
    }
    return civil->hour < 24 && civil->minute < 60 && civil->second < 60;
}

static bool take_offset(ss_str *text, ss_civil *civil)
{
    int sign = take(text, '-') ? -1 : take(text, '+');
    int hours, minutes = 0;
    if (!sign) {
        take(text, 'Z');
        return true;
    }
    if (!take_digits(text, 2, 2, &hours))
        return false;
    if ((take(text, ':') || text->len) && !take_digits(text, 2, 2, &minutes))
        return false;
    civil->minute -= sign * (hours * 60 + minutes);
    return hours <= 18 && minutes < 60;
}

bool ss_parse_date(ss_str text, int64_t *milliseconds)
{
    ss_civil civil = {0};
    if (!take_date(&text, &civil))
        return false;
    if ((take(&text, 'T') || take(&text, ' ')) && !(take_time(&text, &civil) && take_offset(&text, &civil)))
        return false;
    *milliseconds = ss_civil_ms(&civil);
    return text.len == 0;
}
