#include "engine/core/number.h"

#include <math.h>

static ss_decimal without_zeros(ss_decimal decimal)
{
    while (decimal.digits && decimal.digits % 10 == 0) {
        decimal.digits /= 10;
        decimal.exponent++;
    }
    return decimal;
}

static ss_decimal parse_scientific(const char *text, size_t len)
{
    ss_decimal decimal = {0, 1};
    size_t at = text[0] == '-';
    for (; text[at] != 'e'; at++) {
        if (text[at] != '.') {
            decimal.digits = decimal.digits * 10 + (text[at] - '0');
            decimal.exponent--;
        }
    }
    int64_t exponent = 0;
    ss_parse_int((ss_str){text + at + 1, len - at - 1}, &exponent);
    decimal.exponent += (int)exponent;
    decimal.digits *= text[0] == '-' ? -1 : 1;
    return decimal;
}

/*
 * Most data has few decimals. A decimal of at most 15 digits is the only one that short to read back as
 * its double, so if the number times 10^4 rounds to one, that is the answer.
 */
ss_decimal ss_decimal_of(double number)
{
    if (fabs(number) < 1e11) {
        int64_t scaled = (int64_t)(number * 1e4 + copysign(0.5, number));
        if ((double)scaled / 1e4 == number)
            return scaled ? without_zeros((ss_decimal){scaled, -4}) : (ss_decimal){0, 0};
    }
    char text[SS_NUMBER_TEXT];
    return parse_scientific(text, ss_shortest_double(text, number));
}

/* As above: a decimal of at most 6 digits is the only one that short to read back as its float. */
double ss_widen_float(float number)
{
    double scale = fabsf(number) < 1e2F ? 1e4 : 1e2, rounded = rint(number * scale) / scale;
    if (fabsf(number) < 1e4F && (float)rounded == number)
        return rounded;
    char text[SS_NUMBER_TEXT];
    double wide = number;
    ss_chars_to_double(text, ss_shortest_float(text, number), &wide);
    return wide;
}

static char *put_zeros(char *out, int count)
{
    for (; count > 0; count--)
        *out++ = '0';
    return out;
}

/* Writes `count` digits with the point after the first `whole` of them, and a digit on both its sides. */
static char *put_with_point(char *out, const char *digits, int count, int whole)
{
    int at = 0;
    for (; at < count && at < whole; at++)
        *out++ = digits[at];
    out = put_zeros(out, whole > 0 ? whole - count : 1);
    *out++ = '.';
    out = put_zeros(out, at == count ? 1 : -whole);
    for (; at < count; at++)
        *out++ = digits[at];
    return out;
}

size_t ss_format_double(char *out, double number)
{
    char *end = out;
    if (!isnan(number) && signbit(number))
        *end++ = '-';
    if (!isfinite(number)) {
        ss_str word = isnan(number) ? SS_STR("NaN") : SS_STR("Infinity");
        memcpy(end, word.data, word.len);
        return (size_t)(end - out) + word.len;
    }
    char digits[SS_NUMBER_TEXT];
    ss_decimal decimal = ss_decimal_of(fabs(number));
    int count = (int)ss_format_int(digits, decimal.digits);
    int whole = count + decimal.exponent;
    if (whole > -3 && whole <= 7)
        return (size_t)(put_with_point(end, digits, count, whole) - out);
    end = put_with_point(end, digits, count, 1);
    *end++ = 'E';
    size_t exponent_len = ss_format_int(digits, whole - 1);
    memcpy(end, digits, exponent_len);
    return (size_t)(end - out) + exponent_len;
}

static ss_str without_plus(ss_str text)
{
    return text.len > 1 && text.data[0] == '+' && text.data[1] != '-' ? ss_str_slice(text, 1, text.len)
                                                                      : text;
}

bool ss_parse_int(ss_str text, int64_t *integer)
{
    text = without_plus(text);
    return text.len && ss_chars_to_int(text.data, text.len, integer);
}

bool ss_parse_number(ss_str text, ss_value *number)
{
    int64_t integer;
    double real;
    if (ss_parse_int(text, &integer)) {
        *number = ss_int(integer);
        return true;
    }
    text = without_plus(text);
    if (!text.len || !ss_chars_to_double(text.data, text.len, &real) || !isfinite(real))
        return false;
    *number = ss_double(real);
    return true;
}
