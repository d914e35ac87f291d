/*
 * Decimal arithmetic, as Solr's: an operand counts at its shortest text, the operation is exact, and the
 * result is rounded once to a double. So 0.1 + 0.2 is 0.3. Operands are numbers, and finite unless stated.
 */
#pragma once

#include "engine/core/number.h"

#include <math.h>

enum { SS_INT_POWERS = 19, SS_DOUBLE_POWERS = 23 };

/* The powers of ten that each type holds exactly. */
extern const int64_t ss_int_powers[SS_INT_POWERS];
extern const double ss_double_powers[SS_DOUBLE_POWERS];

static inline bool ss_is_finite_number(const ss_value *value)
{
    return value->type == SS_INT || (value->type == SS_DOUBLE && isfinite(value->number));
}

/* Unlike ss_decimal_of(), this leaves zeros at the end of `digits`, which saves most of its time. */
static inline ss_decimal ss_as_decimal(const ss_value *number)
{
    if (number->type == SS_INT)
        return (ss_decimal){number->integer, 0};
    if (fabs(number->number) < 1e11) {
        int64_t scaled = (int64_t)(number->number * 1e4 + copysign(0.5, number->number));
        if ((double)scaled / 1e4 == number->number)
            return (ss_decimal){scaled, -4};
    }
    return ss_decimal_of(number->number);
}

double ss_long_decimal_to_double(ss_decimal decimal);

static inline double ss_decimal_to_double(ss_decimal decimal)
{
    double digits = (double)decimal.digits;
    /* Both factors are exact, so the one operation rounds correctly. */
    if (fabs(digits) < 0x1p53 && decimal.exponent <= 0 && decimal.exponent > -SS_DOUBLE_POWERS)
        return digits / ss_double_powers[-decimal.exponent];
    return ss_long_decimal_to_double(decimal);
}

typedef enum { SS_ADD, SS_SUBTRACT, SS_MULTIPLY } ss_operation;

/* Rewrites a decimal with an exponent that is not above its own. */
static inline bool ss_decimal_align(ss_decimal *decimal, int exponent)
{
    int shift = decimal->exponent - exponent;
    decimal->exponent = exponent;
    return shift < SS_INT_POWERS &&
           !__builtin_mul_overflow(decimal->digits, ss_int_powers[shift], &decimal->digits);
}

/* False if 64 bits do not hold the result; *total is then spoilt. */
static inline bool ss_decimal_apply(ss_decimal *total, ss_operation operation, ss_decimal term)
{
    if (operation == SS_MULTIPLY)
        return !__builtin_mul_overflow(total->digits, term.digits, &total->digits) &&
               !__builtin_add_overflow(total->exponent, term.exponent, &total->exponent);
    int exponent = SS_MIN(total->exponent, term.exponent);
    if (!ss_decimal_align(total, exponent) || !ss_decimal_align(&term, exponent))
        return false;
    return operation == SS_ADD ? !__builtin_add_overflow(total->digits, term.digits, &total->digits)
                               : !__builtin_sub_overflow(total->digits, term.digits, &total->digits);
}

/* A running result of any length. Its operands may also be NaN or infinite. It lives as long as the query. */
typedef struct ss_total ss_total;

ss_total *ss_total_create(ss_query *query);
void ss_total_begin(ss_total *total, ss_operation operation);
void ss_total_take(ss_total *total, const ss_value *number);
/* Null if it has taken nothing. */
ss_value ss_total_result(ss_total *total);

/* Rounded to 16 digits, half to even. The divisor of these two is not 0. */
double ss_decimal_divide(ss_decimal dividend, ss_decimal divisor);
/* With the dividend's sign. */
double ss_decimal_remainder(ss_decimal dividend, ss_decimal divisor);

/* Half away from zero: 2.675 to 2 places is 2.68, and 1250 to -2 places is 1300. */
ss_decimal ss_decimal_round(ss_decimal decimal, int places);
