#include "evaluators/decimal.h"

#include <float.h>
#include <gmp.h>
#include <stdlib.h>

typedef unsigned __int128 wide;

enum {
    QUOTIENT_DIGITS = 16,
    /* No sum is this long. A product is cut to it, which is far beyond what can show in a double. */
    MAX_DIGITS = 800,
};

const int64_t ss_int_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
const double ss_double_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                   1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* `text` holds `len` bytes of digits, and has room for the exponent. */
static double read_scientific(char *text, size_t len, int64_t exponent)
{
    double number;
    text[len] = 'e';
    size_t total = len + 1 + ss_format_int(text + len + 1, exponent);
    if (ss_chars_to_double(text, total, &number))
        return number;
    text[total] = '\0';
    return strtod(text, NULL); /* it also has an answer beyond the range of doubles */
}

double ss_long_decimal_to_double(ss_decimal decimal)
{
    /* A wider quotient decides, unless it is so near the middle of two doubles that its own rounding matters.
     */
    if (decimal.exponent <= 0 && decimal.exponent > -SS_DOUBLE_POWERS) {
        long double quotient = (long double)decimal.digits / ss_double_powers[-decimal.exponent];
        long double doubt = quotient * (2 * LDBL_EPSILON);
        if ((double)(quotient - doubt) == (double)(quotient + doubt))
            return (double)quotient;
    }
    char text[2 * SS_NUMBER_TEXT + 2];
    return read_scientific(text, ss_format_int(text, decimal.digits), decimal.exponent);
}

struct ss_total {
    ss_query *query;
    ss_operation operation;
    enum { EMPTY, SHORT, LONG, NOT_FINITE } form;
    ss_decimal decimal; /* SHORT */
    mpz_t digits;       /* LONG, with `exponent` */
    int64_t exponent;
    double binary; /* NOT_FINITE */
    mpz_t term, power;
};

static void release_total(void *object)
{
    ss_total *total = object;
    mpz_clears(total->digits, total->term, total->power, NULL);
}

ss_total *ss_total_create(ss_query *query)
{
    ss_total *total = ss_new(&query->arena, ss_total);
    total->query = query;
    mpz_inits(total->digits, total->term, total->power, NULL);
    ss_on_end(query, release_total, total);
    ss_charge(query, (size_t)2 * MAX_DIGITS);
    return total;
}

void ss_total_begin(ss_total *total, ss_operation operation)
{
    total->operation = operation;
    total->form = EMPTY;
}

static void multiply_long(ss_total *total, ss_decimal factor)
{
    mpz_mul_si(total->digits, total->digits, factor.digits);
    total->exponent += factor.exponent;
    if (mpz_sizeinbase(total->digits, 10) > MAX_DIGITS) {
        mpz_ui_pow_ui(total->power, 10, MAX_DIGITS / 2);
        mpz_tdiv_q(total->digits, total->digits, total->power);
        total->exponent += MAX_DIGITS / 2;
    }
}

static void add_long(ss_total *total, ss_decimal term)
{
    int64_t shift = term.exponent - total->exponent;
    mpz_set_si(total->term, term.digits);
    if (shift >= 0 && shift < SS_INT_POWERS) {
        (total->operation == SS_ADD ? mpz_addmul_ui : mpz_submul_ui)(total->digits, total->term,
                                                                     (unsigned long)ss_int_powers[shift]);
        return;
    }
    mpz_ptr coarser = shift > 0 ? total->term : total->digits;
    mpz_ui_pow_ui(total->power, 10, (unsigned long)llabs(shift));
    mpz_mul(coarser, coarser, total->power);
    total->exponent = SS_MIN(total->exponent, term.exponent);
    (total->operation == SS_ADD ? mpz_add : mpz_sub)(total->digits, total->digits, total->term);
}

static void take_finite(ss_total *total, ss_decimal term)
{
    if (total->form == SHORT) {
        ss_decimal next = total->decimal;
        if (ss_decimal_apply(&next, total->operation, term)) {
            total->decimal = next;
            return;
        }
        mpz_set_si(total->digits, total->decimal.digits);
        total->exponent = total->decimal.exponent;
        total->form = LONG;
    }
    ss_tick(total->query, 4);
    (total->operation == SS_MULTIPLY ? multiply_long : add_long)(total, term);
}

static void take_binary(ss_total *total, double number)
{
    if (total->form != EMPTY) {
        double before = ss_total_result(total).number;
        number = total->operation == SS_ADD        ? before + number
                 : total->operation == SS_SUBTRACT ? before - number
                                                   : before * number;
    }
    total->binary = number;
    total->form = NOT_FINITE;
}

void ss_total_take(ss_total *total, const ss_value *number)
{
    ss_tick(total->query, 1);
    if (total->form == NOT_FINITE || !ss_is_finite_number(number)) {
        take_binary(total, ss_as_double(number));
    } else if (total->form == EMPTY) {
        total->decimal = ss_as_decimal(number);
        total->form = SHORT;
    } else {
        take_finite(total, ss_as_decimal(number));
    }
}

ss_value ss_total_result(ss_total *total)
{
    char text[MAX_DIGITS + 2 * SS_NUMBER_TEXT];
    switch (total->form) {
    case EMPTY:
        return SS_NULL_VALUE;
    case SHORT:
        return ss_double(ss_decimal_to_double(total->decimal));
    case LONG:
        mpz_get_str(text, 10, total->digits);
        return ss_double(read_scientific(text, strlen(text), total->exponent));
    default:
        return ss_double(total->binary);
    }
}

static uint64_t magnitude(int64_t digits)
{
    return digits < 0 ? -(uint64_t)digits : (uint64_t)digits;
}

/* Of a number from 1 to 2^63. 1233 / 4096 is about the logarithm of 2. */
static int count_digits(uint64_t number)
{
    int estimate = (64 - __builtin_clzll(number)) * 1233 >> 12;
    return estimate + (estimate < SS_INT_POWERS && number >= (uint64_t)ss_int_powers[estimate]);
}

/* Up to 36 places. */
static wide shifted(uint64_t number, int places)
{
    return (wide)number * (uint64_t)ss_int_powers[places / 2] * (uint64_t)ss_int_powers[places - places / 2];
}

double ss_decimal_divide(ss_decimal dividend, ss_decimal divisor)
{
    uint64_t top = magnitude(dividend.digits), bottom = magnitude(divisor.digits);
    if (top == 0)
        return 0;
    int shift = QUOTIENT_DIGITS + count_digits(bottom) - count_digits(top);
    wide numerator = shifted(top, SS_MAX(shift, 0)), denominator = shifted(bottom, SS_MAX(-shift, 0));
    if (numerator >= denominator * (uint64_t)ss_int_powers[QUOTIENT_DIGITS]) {
        denominator *= 10;
        shift--;
    }
    int64_t digits = (int64_t)(numerator / denominator);
    wide rest = numerator - denominator * (uint64_t)digits;
    digits += 2 * rest + (digits & 1) > denominator;
    digits = (dividend.digits < 0) == (divisor.digits < 0) ? digits : -digits;
    return ss_decimal_to_double((ss_decimal){digits, dividend.exponent - divisor.exponent - shift});
}

double ss_decimal_remainder(ss_decimal dividend, ss_decimal divisor)
{
    if (divisor.exponent > dividend.exponent && !ss_decimal_align(&divisor, dividend.exponent))
        return ss_decimal_to_double(dividend);
    uint64_t modulus = magnitude(divisor.digits), rest = magnitude(dividend.digits) % modulus;
    for (int left = dividend.exponent - divisor.exponent; left > 0; left -= SS_INT_POWERS - 1)
        rest = (uint64_t)(shifted(rest, SS_MIN(left, SS_INT_POWERS - 1)) % modulus);
    int64_t digits = dividend.digits < 0 ? -(int64_t)rest : (int64_t)rest;
    return ss_decimal_to_double((ss_decimal){digits, divisor.exponent});
}

ss_decimal ss_decimal_round(ss_decimal decimal, int places)
{
    int64_t dropped = -(int64_t)places - decimal.exponent;
    if (dropped <= 0)
        return decimal;
    if (dropped > SS_INT_POWERS)
        return (ss_decimal){0, 0};
    int64_t with_next = decimal.digits / ss_int_powers[dropped - 1];
    return (ss_decimal){with_next / 10 + with_next % 10 / 5, -places};
}
