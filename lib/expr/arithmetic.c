/* + - * / and %. */
#include <math.h>
#include <sys/param.h>

#include "lib/avro/temporal.h"
#include "lib/expr/decimal.h"
#include "lib/expr/literal.h"
#include "lib/expr/number.h"
#include "lib/expr/typing.h"

enum {
    QUOTIENT_PLACES = 6 /* beyond the larger scale */
};

static bool divides(const struct aw_term *term)
{
    return term->number == '/' || term->number == '%';
}

static bool refuse_zero(const struct aw_term *term, struct aw_expr_workspace *work)
{
    return AW_TERM_FAIL(term, work, "division by zero");
}

static bool on_integers(const struct aw_term *term, struct aw_expr_workspace *work,
                        struct aw_datum *values)
{
    int64_t *a = &values[0].integer;
    int64_t b = values[1].integer;
    bool overflows = false;
    if (term->number == '+')
        overflows = __builtin_add_overflow(*a, b, a);
    else if (term->number == '-')
        overflows = __builtin_sub_overflow(*a, b, a);
    else if (term->number == '*' || (term->number == '/' && b == -1))
        overflows = __builtin_mul_overflow(*a, b, a);
    else if (b == 0)
        return refuse_zero(term, work);
    else if (term->number == '/')
        *a /= b;
    else
        *a = b == -1 ? 0 : *a % b;
    return !overflows || aw_term_overflow(term, work);
}

static double compute_real(int64_t symbol, double a, double b)
{
    switch (symbol) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return a / b;
    default:
        return fmod(a, b);
    }
}

static bool on_reals(const struct aw_term *term, struct aw_expr_workspace *work,
                     struct aw_datum *values)
{
    double a = values[0].real;
    double b = values[1].real;
    if (divides(term) && b == 0 && !isnan(a))
        return refuse_zero(term, work);
    double result = values[0].real = compute_real(term->number, a, b);
    if (isinf(result) && !isinf(a) && !isinf(b))
        return aw_term_overflow(term, work);
    bool scales = term->number == '*' || term->number == '/';
    return !(scales && result == 0 && a != 0 && b != 0 && !isinf(b)) ||
           AW_TERM_FAIL(term, work, "underflow: the result is too small for a double");
}

static bool on_decimals(const struct aw_term *term, struct aw_expr_workspace *work,
                        struct aw_datum *values)
{
    if (divides(term) && aw_decimal_sign(values[1].decimal) == 0)
        return refuse_zero(term, work);
    return aw_decimal_compute(term, work, (char)term->number, &values[0].decimal,
                              values[1].decimal);
}

/* A date and a number of days, or the days between two dates. */
static bool on_dates(const struct aw_term *term, struct aw_expr_workspace *work,
                     struct aw_datum *values)
{
    for (size_t i = 0; i < 2; i++) {
        const struct aw_term *operand = term->operands[i];
        if (operand->category != AW_CATEGORY_DATE ||
            aw_temporal_infinity(operand->type, values[i].integer) == 0)
            continue;
        values[0] = values[i];
        return term->category == AW_CATEGORY_DATE ||
               AW_TERM_FAIL(term, work, "an infinite date cannot be subtracted");
    }
    if (!on_integers(term, work, values))
        return false;
    return term->category != AW_CATEGORY_DATE ||
           (values->integer == (int32_t)values->integer &&
            aw_temporal_infinity(term->type, values->integer) == 0) ||
           aw_term_overflow(term, work);
}

static const struct aw_type *date_result(char symbol, const struct aw_term *a,
                                         const struct aw_term *b)
{
    if (symbol == '+' && a->category != AW_CATEGORY_DATE)
        return date_result(symbol, b, a);
    if (symbol == '-' && a->category == AW_CATEGORY_NULL)
        return aw_type_primitive(AW_LONG);
    if (a->category != AW_CATEGORY_DATE || (symbol != '+' && symbol != '-'))
        return NULL;
    if (symbol == '-' && b->category == AW_CATEGORY_DATE)
        return aw_type_primitive(AW_LONG);
    return b->category == AW_CATEGORY_INTEGER || b->category == AW_CATEGORY_NULL ? a->type : NULL;
}

static const struct aw_type *decimal_result(struct aw_arena *arena, char symbol,
                                            const struct aw_type *a, const struct aw_type *b)
{
    int a_whole = aw_whole_digits(a);
    int b_whole = aw_whole_digits(b);
    int scale = MAX(a->scale, b->scale);
    switch (symbol) {
    case '*':
        return aw_decimal_type(arena, a_whole + b_whole, a->scale + b->scale);
    case '/':
        return aw_decimal_type(arena, a_whole + b->scale, scale + QUOTIENT_PLACES);
    case '%':
        return aw_decimal_type(arena, MIN(a_whole, b_whole), scale);
    default:
        return aw_decimal_type(arena, MAX(a_whole, b_whole) + 1, scale);
    }
}

static const struct aw_term *type_quoted(struct aw_checker *checker, const struct aw_term *term,
                                         const struct aw_term *other)
{
    if (!term->is_quoted)
        return term;
    if (other->category == AW_CATEGORY_DATE)
        return aw_literal_as(checker, term, other->type);
    return aw_category_is_number(other->category) ? aw_literal_beside(checker, term, other->type)
                                                  : term;
}

/* Chooses the operation and the type, and converts the operands for it. */
static bool choose(struct aw_checker *checker, struct aw_term *term, const struct aw_term **a,
                   const struct aw_term **b)
{
    char symbol = (char)term->number;
    if ((*a)->category == AW_CATEGORY_DATE || (*b)->category == AW_CATEGORY_DATE) {
        term->operation = on_dates;
        term->type = date_result(symbol, *a, *b);
        if (term->type != NULL)
            return true;
    }
    const char *name = aw_arena_printf(checker->arena, "`%c`", symbol);
    if (!aw_require_number(checker, *a, name) || !aw_require_number(checker, *b, name))
        return false;
    enum aw_category category = MAX((*a)->category, (*b)->category);
    if (category == AW_CATEGORY_REAL) {
        *a = aw_term_as_real(checker, *a);
        *b = aw_term_as_real(checker, *b);
        term->operation = on_reals;
        term->type = aw_type_primitive(AW_DOUBLE);
    } else if (category == AW_CATEGORY_DECIMAL) {
        term->type = decimal_result(checker->arena, symbol, (*a)->type, (*b)->type);
        *a = aw_term_as_decimal(checker, *a);
        *b = aw_term_as_decimal(checker, *b);
        term->operation = on_decimals;
    } else {
        term->operation = on_integers;
        term->type = aw_type_primitive(AW_LONG);
    }
    if (term->type->scale <= AW_DECIMAL_MAX_DIGITS)
        return true;
    aw_place_refuse(checker->expr, term->at, checker->err,
                    "the result would have more than %d digits after the point",
                    AW_DECIMAL_MAX_DIGITS);
    aw_error_advise(checker->err, "`round` a part of it");
    return false;
}

static const struct aw_term *check_step(struct aw_checker *checker, const struct aw_term *left,
                                        const struct aw_syntax *operand)
{
    const struct aw_term *right = aw_check(checker, operand);
    if (right == NULL || (left = type_quoted(checker, left, right)) == NULL ||
        (right = type_quoted(checker, right, left)) == NULL)
        return NULL;
    struct aw_term *term = aw_term_at(checker, left, aw_evaluate_strict, left->type);
    term->number = (uint8_t)operand->joint->text[0];
    term->at = operand->joint->start;
    term->end = operand->end;
    if (!choose(checker, term, &left, &right))
        return NULL;
    term->category = aw_category_of(term->type);
    return aw_term_add(checker, term, left) && aw_term_add(checker, term, right) ? term : NULL;
}

/* Each step after the first has the one before for its subject. */
static bool evaluate_steps(const struct aw_term *term, struct aw_expr_workspace *work,
                           struct aw_datum *out)
{
    bool evaluated = aw_evaluate(term->operands[0], work, out);
    for (size_t i = 1; evaluated && i < term->count; i++)
        evaluated = aw_evaluate_on(term->operands[i], out, work, out);
    return evaluated;
}

const struct aw_term *aw_check_arithmetic(struct aw_checker *checker,
                                          const struct aw_syntax *syntax)
{
    const struct aw_term *step = aw_check(checker, syntax->operands[0]);
    struct aw_term *term = aw_term_new(checker, syntax, evaluate_steps, aw_type_primitive(AW_NULL));
    for (size_t i = 1; step != NULL && i < syntax->count; i++) {
        step = check_step(checker, i == 1 ? step : aw_term_subject(checker, step),
                          syntax->operands[i]);
        if (!aw_term_add(checker, term, step))
            return NULL;
    }
    if (step == NULL || term->count == 1)
        return step;
    term->type = step->type;
    term->category = step->category;
    return term;
}
