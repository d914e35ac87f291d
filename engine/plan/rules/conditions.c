/*
 * A field compared with a constant becomes a range, which is exact. Arithmetic becomes {!frange}, which
 * computes in 32-bit floats. Its bounds are therefore widened by more than those can be off, and a document
 * with an operand that could overflow or underflow them is let through as well.
 */
#include "engine/plan/rules/conditions.h"

#include "engine/core/date.h"
#include "engine/solr/query/literal.h"

#include <math.h>

/* Each operand brings at most two roundings of 2^-24, and a float's exponent ends at ±126. */
enum { MAX_OPERANDS = 8, SAFE_EXPONENT = 100 };
#define MARGIN 0x1p-18

static ss_meaning meaning_of(const ss_scalar *scalar)
{
    return scalar->kind == SS_CALL ? scalar->function->meaning : SS_OPAQUE;
}

static const ss_field *field_of(const ss_scan *scan, const ss_scalar *scalar)
{
    const ss_scan_column *column =
        scalar->kind == SS_COLUMN ? ss_scan_column_named(scan, scalar->column) : NULL;
    return column && ss_field_is_key(column->field) ? column->field : NULL;
}

static ss_meaning mirrored(ss_meaning comparison)
{
    static const ss_meaning opposites[] = {[SS_MEANS_EQ] = SS_MEANS_EQ,
                                           [SS_MEANS_LT] = SS_MEANS_GT,
                                           [SS_MEANS_LE] = SS_MEANS_GE,
                                           [SS_MEANS_GT] = SS_MEANS_LT,
                                           [SS_MEANS_GE] = SS_MEANS_LE};
    return opposites[comparison];
}

static bool has_low_bound(ss_meaning comparison)
{
    return comparison != SS_MEANS_LT && comparison != SS_MEANS_LE;
}

static bool has_high_bound(ss_meaning comparison)
{
    return comparison != SS_MEANS_GT && comparison != SS_MEANS_GE;
}

/* False unless the constant compares with the field's values by value. */
static bool as_bound(const ss_field *field, ss_meaning comparison, ss_value *constant)
{
    int64_t instant;
    if (field->type == SS_FIELD_DATE && constant->type == SS_STRING && constant->len > strlen("2024-01-05") &&
        ss_parse_date(ss_as_str(constant), &instant))
        *constant = ss_date(instant);
    if (ss_field_is_number(field))
        return ss_is_number(constant) && isfinite(ss_as_double(constant));
    if (field->type == SS_FIELD_STRING) /* "NULL" could be rollup's group without a key */
        return comparison == SS_MEANS_EQ && constant->type == SS_STRING &&
               !ss_str_is(ss_as_str(constant), "NULL");
    return field->type == SS_FIELD_DATE ? constant->type == SS_DATE
                                        : comparison == SS_MEANS_EQ && constant->type == SS_BOOL;
}

static ss_query_fit put_range(ss_buffer *out, const ss_field *field, ss_meaning comparison, ss_value constant)
{
    if (!as_bound(field, comparison, &constant))
        return SS_QUERY_NONE;
    ss_bound bound = {constant, comparison != SS_MEANS_LT && comparison != SS_MEANS_GT}, none = {0};
    if (constant.type == SS_STRING || constant.type == SS_BOOL)
        ss_put_term(out, field, &constant);
    else
        ss_put_range(out, field, has_low_bound(comparison) ? bound : none,
                     has_high_bound(comparison) ? bound : none);
    return SS_QUERY_EXACT;
}

typedef struct {
    const ss_scan *scan;
    const ss_scalar *operands[MAX_OPERANDS];
    size_t count;
    size_t sums; /* which may cancel, so that their error depends on their operands */
} formula;

static bool collect_operands(formula *f, const ss_scalar *term)
{
    ss_meaning meaning = meaning_of(term);
    if (meaning < SS_MEANS_MULTIPLY) {
        const ss_field *field = field_of(f->scan, term);
        bool is_number = field ? ss_field_is_number(field) && ss_field_has_simple_name(field)
                               : term->kind == SS_CONSTANT && ss_is_number(&term->constant);
        if (!is_number || f->count == MAX_OPERANDS)
            return false;
        f->operands[f->count++] = term;
        return true;
    }
    f->sums += meaning == SS_MEANS_ADD || meaning == SS_MEANS_SUBTRACT;
    bool takes_two = meaning == SS_MEANS_SUBTRACT || meaning == SS_MEANS_DIVIDE;
    SS_EACH (arg, term->args) {
        size_t sums_before = f->sums;
        if (!collect_operands(f, *arg) ||
            (meaning == SS_MEANS_DIVIDE && arg > term->args.items && f->sums > sums_before))
            return false;
    }
    return takes_two ? term->args.count == 2 : term->args.count >= 2;
}

/* With `as_magnitude`, what the term would be if nothing in it cancelled. */
static void put_term(ss_buffer *out, const formula *f, const ss_scalar *term, bool as_magnitude)
{
    static const char *const names[] = {[SS_MEANS_MULTIPLY] = "mul",
                                        [SS_MEANS_DIVIDE] = "div",
                                        [SS_MEANS_ADD] = "sum",
                                        [SS_MEANS_SUBTRACT] = "sub"};
    ss_meaning meaning = meaning_of(term);
    if (term->kind == SS_CONSTANT) {
        double number = ss_as_double(&term->constant);
        ss_put_value(out, &(ss_value){.type = SS_DOUBLE, .number = as_magnitude ? fabs(number) : number});
    } else if (term->kind == SS_COLUMN) {
        ss_put_format(out, as_magnitude ? "abs(%.*s)" : "%.*s", SS_FMT(field_of(f->scan, term)->name));
    } else {
        ss_put_text(out, names[as_magnitude && meaning == SS_MEANS_SUBTRACT ? SS_MEANS_ADD : meaning]);
        SS_EACH (arg, term->args) {
            ss_put_char(out, arg == term->args.items ? '(' : ',');
            put_term(out, f, *arg, as_magnitude);
        }
        ss_put_char(out, ')');
    }
}

static void put_product_test(ss_buffer *out, const formula *f, const ss_scalar *product,
                             ss_meaning comparison, double bound)
{
    ss_put_text(out, "+{!frange");
    if (has_low_bound(comparison))
        ss_put_format(out, " l=%.9e", bound - fabs(bound) * MARGIN);
    if (has_high_bound(comparison))
        ss_put_format(out, " u=%.9e", bound + fabs(bound) * MARGIN);
    ss_put_text(out, " v='");
    put_term(out, f, product, false);
    ss_put_text(out, "'} ");
}

static void put_difference_test(ss_buffer *out, const formula *f, const ss_scalar *greater,
                                const ss_scalar *less)
{
    ss_put_text(out, "+{!frange l=0 v='sum(sub(");
    put_term(out, f, greater, false);
    ss_put_char(out, ',');
    put_term(out, f, less, false);
    ss_put_format(out, "),mul(%.20f,sum(", MARGIN);
    put_term(out, f, greater, true);
    ss_put_char(out, ',');
    put_term(out, f, less, true);
    ss_put_text(out, ")))'} ");
}

static void put_between(ss_buffer *out, const ss_field *field, ss_value low, ss_value high)
{
    ss_put_text(out, " OR ");
    ss_put_range(out, field, (ss_bound){low, false}, (ss_bound){high, false});
}

/* False if a constant is itself out of range. */
static bool put_outliers(ss_buffer *out, const formula *f)
{
    double largest = ldexp(1, SAFE_EXPONENT / SS_MAX((int)f->count, 1));
    for (size_t i = 0; i < f->count; i++) {
        const ss_field *field = field_of(f->scan, f->operands[i]);
        double constant = field ? 0 : fabs(ss_as_double(&f->operands[i]->constant));
        if (constant != 0 && !(constant >= 1 / largest && constant <= largest))
            return false;
        if (field && (field->type != SS_FIELD_INT || largest < 0x1p31)) {
            put_between(out, field, ss_double(largest), SS_NULL_VALUE);
            put_between(out, field, SS_NULL_VALUE, ss_double(-largest));
        }
        if (field && !ss_field_is_integer(field)) {
            put_between(out, field, ss_double(0), ss_double(1 / largest));
            put_between(out, field, ss_double(-1 / largest), ss_double(0));
        }
    }
    return true;
}

static ss_query_fit put_arithmetic(ss_buffer *out, const ss_scan *scan, const ss_scalar *left,
                                   ss_meaning comparison, const ss_scalar *right)
{
    formula f = {.scan = scan};
    if (!collect_operands(&f, left) || !collect_operands(&f, right))
        return SS_QUERY_NONE;
    ss_put_text(out, "((");
    if (right->kind == SS_CONSTANT && !f.sums) {
        put_product_test(out, &f, left, comparison, ss_as_double(&right->constant));
    } else {
        if (has_low_bound(comparison))
            put_difference_test(out, &f, left, right);
        if (has_high_bound(comparison))
            put_difference_test(out, &f, right, left);
    }
    ss_put_char(out, ')');
    bool in_range = put_outliers(out, &f);
    ss_put_char(out, ')');
    return in_range ? SS_QUERY_WIDER : SS_QUERY_NONE;
}

static ss_query_fit put_comparison(ss_buffer *out, const ss_scan *scan, const ss_scalar *left,
                                   ss_meaning comparison, const ss_scalar *right)
{
    if (left->kind == SS_CONSTANT)
        return right->kind == SS_CONSTANT ? SS_QUERY_NONE
                                          : put_comparison(out, scan, right, mirrored(comparison), left);
    const ss_field *field = field_of(scan, left);
    if (field && right->kind == SS_CONSTANT)
        return put_range(out, field, comparison, right->constant);
    return put_arithmetic(out, scan, left, comparison, right);
}

ss_query_fit ss_put_condition(ss_buffer *out, const ss_scan *scan, const ss_scalar *condition)
{
    ss_meaning meaning = meaning_of(condition);
    bool is_comparison = meaning >= SS_MEANS_EQ && meaning <= SS_MEANS_GE;
    if (!is_comparison && meaning != SS_MEANS_AND && meaning != SS_MEANS_OR)
        return SS_QUERY_NONE;
    ss_query_fit fit = SS_QUERY_EXACT;
    const ss_scalar *const *args = condition->args.items;
    ss_put_char(out, '(');
    for (size_t i = is_comparison, first = i; i < condition->args.count; i++) {
        ss_put_text(out, meaning != SS_MEANS_OR ? (i > first ? " +" : "+") : i > first ? " OR " : "");
        ss_query_fit part = is_comparison ? put_comparison(out, scan, args[i - 1], meaning, args[i])
                                          : ss_put_condition(out, scan, args[i]);
        fit = SS_MIN(fit, part);
    }
    ss_put_char(out, ')');
    return fit;
}
