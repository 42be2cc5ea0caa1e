/* A number's sign, abs, round, floor and ceil. */
#include "lib/expr/number.h"

#include <math.h>
#include <sys/param.h>

#include "lib/expr/decimal.h"
#include "lib/expr/functions.h"
#include "lib/expr/operands.h"
#include "lib/expr/typing.h"

bool aw_require_number(struct aw_checker *checker, const struct aw_term *term, const char *user)
{
    if (aw_category_is_number(term->category) || term->category == AW_CATEGORY_NULL)
        return true;
    aw_place_refuse(checker->expr, term->start, checker->err, "%s needs a number, not %s", user,
                    aw_term_describe(checker, term));
    if (term->category == AW_CATEGORY_VARIABLE_DECIMAL)
        aw_error_advise(checker->err, "give it a scale with CAST(x AS decimal(PRECISION,SCALE))");
    else if (term->category == AW_CATEGORY_TIME || term->category == AW_CATEGORY_TIMESTAMP)
        aw_error_advise(checker->err, "CAST(x AS long) gives its stored number");
    else if (term->category == AW_CATEGORY_TEXT)
        aw_error_advise(checker->err, "convert it with CAST(x AS TYPE), or join text with ||");
    return false;
}

/* A strict term on the first operand, of its kind, with no property that the result may lack. */
static struct aw_term *check_number(struct aw_checker *checker, const struct aw_syntax *syntax,
                                    aw_operation *operation)
{
    const struct aw_term *operand = aw_check(checker, syntax->operands[0]);
    if (operand == NULL || !aw_require_number(checker, operand, aw_syntax_name(checker, syntax)))
        return NULL;
    const struct aw_type *type = operand->type;
    type = operand->category == AW_CATEGORY_DECIMAL
               ? aw_decimal_type(checker->arena, aw_whole_digits(type), type->scale)
               : aw_type_primitive(type->kind);
    struct aw_term *term = aw_term_new(checker, syntax, aw_evaluate_strict, type);
    term->operation = operation;
    return aw_term_add(checker, term, operand) ? term : NULL;
}

static bool fits(const struct aw_term *term, int64_t integer)
{
    return term->type->kind == AW_LONG || integer == (int32_t)integer;
}

/* Negates if the term's number is set. */
static bool apply_sign(const struct aw_term *term, struct aw_expr_workspace *work,
                       struct aw_datum *value)
{
    if (!term->number)
        return true;
    if (term->category == AW_CATEGORY_REAL) {
        value->real = -value->real;
        return true;
    }
    if (term->category == AW_CATEGORY_DECIMAL)
        return aw_decimal_compute(term, work, '*', &value->decimal,
                                  (struct aw_decimal){.small = -1});
    return (!__builtin_sub_overflow(0, value->integer, &value->integer) &&
            fits(term, value->integer)) ||
           aw_term_overflow(term, work);
}

const struct aw_term *aw_check_sign(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    struct aw_term *term = check_number(checker, syntax, apply_sign);
    if (term == NULL)
        return NULL;
    term->number = syntax->negative;
    if (term->category == AW_CATEGORY_INTEGER || term->category == AW_CATEGORY_REAL)
        term->type = aw_type_primitive(aw_type_is_real(term->type) ? AW_DOUBLE : AW_LONG);
    return term;
}

static bool apply_abs(const struct aw_term *term, struct aw_expr_workspace *work,
                      struct aw_datum *value)
{
    bool negative = false;
    if (term->category == AW_CATEGORY_REAL)
        negative = signbit(value->real) != 0;
    else if (term->category == AW_CATEGORY_DECIMAL)
        negative = aw_decimal_sign(value->decimal) < 0;
    else
        negative = value->integer < 0;
    return !negative || apply_sign(term, work, value);
}

const struct aw_term *aw_check_abs(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    struct aw_term *term = check_number(checker, syntax, apply_abs);
    if (term != NULL)
        term->number = true;
    return term;
}

/* Rounds the number as it is written, as a decimal would be: 2.675 is a little less as a double,
 * and still gives 2.68. */
static bool round_real(double *real, int places, bool single)
{
    if (!isfinite(*real))
        return true;
    struct aw_number number;
    aw_number_from_real(&number, *real, single);
    int kept = number.count + number.exponent + places;
    if (kept < number.count) {
        uint64_t digits = 0;
        for (int i = 0; i < kept; i++)
            digits = digits * 10 + (uint64_t)(number.digits[i] - '0');
        digits += kept >= 0 && number.digits[kept] >= '5';
        aw_number_from_parts(&number, number.negative, digits, -places);
        (void)aw_number_to_real(&number, single, real);
    }
    *real = *real == 0 ? 0 : *real;
    return isfinite(*real);
}

static bool round_to_places(const struct aw_term *term, struct aw_expr_workspace *work,
                            struct aw_datum *value)
{
    int places = (int)term->number;
    if (term->category == AW_CATEGORY_REAL)
        return round_real(&value->real, places, term->type->kind == AW_FLOAT) ||
               aw_term_overflow(term, work);
    if (term->category == AW_CATEGORY_DECIMAL)
        return aw_decimal_round(term, work, AW_ROUND_NEAREST, places, &value->decimal);
    struct aw_decimal decimal = {.small = value->integer};
    if (!aw_decimal_round(term, work, AW_ROUND_NEAREST, MIN(places, 0), &decimal))
        return false;
    value->integer = decimal.small;
    return (decimal.limb_count == 0 && fits(term, decimal.small)) || aw_term_overflow(term, work);
}

static bool round_to_whole(const struct aw_term *term, struct aw_expr_workspace *work,
                           struct aw_datum *value)
{
    static double (*const of_real[])(double) = {
        [AW_ROUND_NEAREST] = rint, [AW_ROUND_DOWN] = floor, [AW_ROUND_UP] = ceil};
    if (term->category == AW_CATEGORY_REAL)
        value->real = of_real[term->number](value->real);
    return term->category != AW_CATEGORY_DECIMAL ||
           aw_decimal_round(term, work, (enum aw_rounding)term->number, 0, &value->decimal);
}

static const struct aw_term *check_rounding(struct aw_checker *checker,
                                            const struct aw_syntax *syntax, aw_operation *operation,
                                            int number, int scale)
{
    struct aw_term *term = check_number(checker, syntax, operation);
    if (term == NULL)
        return NULL;
    term->number = number;
    if (term->category == AW_CATEGORY_DECIMAL) {
        bool may_carry = MIN(number, scale) < term->type->scale;
        term->type =
            aw_decimal_type(checker->arena, aw_whole_digits(term->type) + may_carry, scale);
    }
    return term;
}

const struct aw_term *aw_check_round(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    if (syntax->count == 1)
        return check_rounding(checker, syntax, round_to_whole, AW_ROUND_NEAREST, 0);
    const struct aw_term *places = aw_check(checker, syntax->operands[1]);
    if (places == NULL)
        return NULL;
    int64_t count = places->literal.integer;
    if (syntax->operands[1]->kind != AW_SYNTAX_NUMBER || places->category != AW_CATEGORY_INTEGER ||
        count < -AW_DECIMAL_MAX_DIGITS || count > AW_DECIMAL_MAX_DIGITS)
        return AW_REFUSE(checker, places->start,
                         "the places of `round` must be a literal from -%d to %d, not %s",
                         AW_DECIMAL_MAX_DIGITS, AW_DECIMAL_MAX_DIGITS,
                         aw_term_describe(checker, places));
    return check_rounding(checker, syntax, round_to_places, (int)count, MAX((int)count, 0));
}

const struct aw_term *aw_check_floor(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_rounding(checker, syntax, round_to_whole, AW_ROUND_DOWN, 0);
}

const struct aw_term *aw_check_ceil(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_rounding(checker, syntax, round_to_whole, AW_ROUND_UP, 0);
}
