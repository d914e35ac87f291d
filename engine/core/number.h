/* Numbers to and from text, as Solr spells them. */
#pragma once

#include "engine/core/shortest.h"
#include "engine/core/value.h"

/* digits × 10^exponent */
typedef struct {
    int64_t digits;
    int exponent;
} ss_decimal;

/* The shortest decimal that reads back as `number`, which must be finite. `digits` ends in no 0, or is 0. */
ss_decimal ss_decimal_of(double number);

/* 2.9f gives 2.9, not 2.9000000954. */
double ss_widen_float(float number);

/* As Java prints a double: 3.0, 0.001, 1.0E7, NaN, -Infinity. Writes at most SS_NUMBER_TEXT bytes. */
size_t ss_format_double(char *out, double number);

/* True if `number` is whole and an integer holds it; otherwise *integer is left alone. */
static inline bool ss_double_to_int(double number, int64_t *integer)
{
    if (!(number >= -0x1p63 && number < 0x1p63) || (double)(int64_t)number != number)
        return false;
    *integer = (int64_t)number;
    return true;
}

/* "007" and "+4" are integers. */
bool ss_parse_int(ss_str text, int64_t *integer);

/* An integer if the text is one, else a finite double such as ".5" or "1e3". */
bool ss_parse_number(ss_str text, ss_value *number);
