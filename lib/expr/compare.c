#include "lib/expr/compare.h"

#include <math.h>
#include <sys/param.h>

#include "lib/avro/temporal.h"
#include "lib/expr/decimal.h"
#include "lib/expr/functions.h"
#include "lib/expr/literal.h"
#include "lib/expr/reference.h"
#include "lib/expr/typing.h"

#define ORDER(a, b) ((a) < (b) ? AW_LESS : (a) > (b) ? AW_GREATER : AW_EQUAL)

unsigned aw_datum_order(enum aw_category category, struct aw_expr_workspace *work,
                        const struct aw_datum *a, const struct aw_datum *b)
{
    int sign = 0;
    switch (category) {
    case AW_CATEGORY_TEXT: /* UTF-8 sorts as its code points do */
    case AW_CATEGORY_BYTES:
        sign = memcmp(a->bytes.data, b->bytes.data, MIN(a->bytes.size, b->bytes.size));
        return sign != 0 ? ORDER(sign, 0) : ORDER(a->bytes.size, b->bytes.size);
    case AW_CATEGORY_DECIMAL:
        sign = aw_decimal_compare(work, a->decimal, b->decimal);
        return ORDER(sign, 0);
    case AW_CATEGORY_REAL: /* as in PostgreSQL, NaN equals itself and is above all else */
        sign = (isnan(a->real) != 0) - (isnan(b->real) != 0);
        return sign != 0 ? ORDER(sign, 0) : ORDER(a->real, b->real);
    case AW_CATEGORY_NANOS:
        return ORDER(a->nanos, b->nanos);
    default:
        return ORDER(a->integer, b->integer);
    }
}

static bool to_nanos(const struct aw_term *term, struct aw_expr_workspace *work,
                     struct aw_datum *value)
{
    if (aw_type_is_zoned(term->type))
        return aw_zoned_nanos(value->bytes, &value->nanos) ||
               AW_TERM_FAIL(term, work, "the text is no timestamp");
    value->nanos = aw_temporal_nanos(term->type, value->integer);
    return true;
}

static const struct aw_term *as_nanos(struct aw_checker *checker, const struct aw_term *term)
{
    if (term->category == AW_CATEGORY_NANOS)
        return term;
    struct aw_term *nanos = aw_term_on(checker, term, to_nanos, term->type);
    nanos->category = AW_CATEGORY_NANOS;
    return aw_term_fold(checker, nanos);
}

static bool is_any_number(const struct aw_term *term)
{
    return aw_category_is_number(term->category) || term->category == AW_CATEGORY_VARIABLE_DECIMAL;
}

static const struct aw_term *as_lower(struct aw_checker *checker, const struct aw_term *term)
{
    return aw_term_fold(checker, aw_term_on(checker, term, aw_text_lower, term->type));
}

/* Converts `term` to the category in which it compares with `other`. NULL if there is none. */
static const struct aw_term *as_comparable(struct aw_checker *checker, const struct aw_term *term,
                                           const struct aw_term *other)
{
    if (term->category == AW_CATEGORY_NULL || other->category == AW_CATEGORY_NULL)
        return term;
    if (aw_share_a_clock(term->type, other->type))
        return as_nanos(checker, term);
    if (is_any_number(term) && is_any_number(other)) {
        if (term->category == AW_CATEGORY_REAL || other->category == AW_CATEGORY_REAL)
            return aw_term_as_real(checker, term);
        if (term->category != AW_CATEGORY_INTEGER || other->category != AW_CATEGORY_INTEGER)
            return aw_term_as_decimal(checker, term);
    }
    if (term->type->logical == AW_LOGICAL_UUID && other->type->logical == AW_LOGICAL_UUID)
        return as_lower(checker, term);
    return term->category == other->category && term->category <= AW_CATEGORY_BYTES ? term : NULL;
}

const struct aw_term *aw_term_ordered(struct aw_checker *checker, const struct aw_term *term)
{
    return as_comparable(checker, term, term);
}

static bool evaluate_comparison(const struct aw_term *term, struct aw_expr_workspace *work,
                                struct aw_datum *out)
{
    struct aw_datum right;
    if (!aw_evaluate(term->operands[0], work, out) || !aw_evaluate(term->operands[1], work, &right))
        return false;
    out->null |= right.null;
    if (!out->null)
        out->integer =
            (aw_datum_order(term->operands[0]->category, work, out, &right) & term->number) != 0;
    return true;
}

static bool evaluate_distinct(const struct aw_term *term, struct aw_expr_workspace *work,
                              struct aw_datum *out)
{
    struct aw_datum right;
    if (!aw_evaluate(term->operands[0], work, out) || !aw_evaluate(term->operands[1], work, &right))
        return false;
    out->integer = out->null || right.null
                       ? out->null != right.null
                       : aw_datum_order(term->operands[0]->category, work, out, &right) != AW_EQUAL;
    out->null = false;
    return true;
}

struct aw_term *aw_term_compare(struct aw_checker *checker, const struct aw_syntax *syntax,
                                const struct aw_term *left, const struct aw_term *right,
                                unsigned outcomes)
{
    if (left != NULL && right != NULL && left->is_quoted)
        left = aw_literal_beside(checker, left, right->type);
    else if (left != NULL && right != NULL && right->is_quoted)
        right = aw_literal_beside(checker, right, left->type);
    if (left == NULL || right == NULL)
        return NULL;
    struct aw_term *term =
        aw_term_new(checker, syntax, evaluate_comparison, aw_type_primitive(AW_BOOLEAN));
    term->number = outcomes;
    if (aw_term_add(checker, term, as_comparable(checker, left, right)) &&
        aw_term_add(checker, term, as_comparable(checker, right, left)))
        return term;
    aw_place_refuse(checker->expr, term->at, checker->err, "cannot compare %s with %s",
                    aw_term_describe(checker, left), aw_term_describe(checker, right));
    aw_error_advise(checker->err, "convert one of them with CAST(x AS TYPE)");
    return NULL;
}

/* The operands are the value and, unless that is an array or a map, its plain comparison. The
 * number is the value's argument, and the literal is the result for a placeholder. */
static bool evaluate_placeholder_test(const struct aw_term *term, struct aw_expr_workspace *work,
                                      struct aw_datum *out)
{
    bool is_placeholder = work->record->arguments[term->number].unavailable;
    if (!is_placeholder && term->count > 1)
        return aw_evaluate(term->operands[1], work, out);
    if (!aw_evaluate(term->operands[0], work, out))
        return false;
    out->integer = is_placeholder == (term->literal.integer != 0);
    return true;
}

static bool spells_placeholder(const struct aw_checker *checker, const struct aw_term *term)
{
    return term != NULL && term->is_quoted &&
           aw_same_name((const char *)term->literal.bytes.data, checker->scope->placeholder);
}

struct aw_term *aw_compare_operands(struct aw_checker *checker, const struct aw_syntax *syntax,
                                    const struct aw_term *left, const struct aw_term *right,
                                    unsigned outcomes)
{
    size_t place = spells_placeholder(checker, left);
    const struct aw_term *value = place == 0 ? left : right;
    int64_t argument = aw_argument_of(checker, syntax->operands[place]);
    if (value == NULL || argument < 0 || !syntax->operands[place]->is_compared ||
        !spells_placeholder(checker, place == 0 ? right : left))
        return aw_term_compare(checker, syntax, left, right, outcomes);
    struct aw_term *term =
        aw_term_new(checker, syntax, evaluate_placeholder_test, aw_type_primitive(AW_BOOLEAN));
    term->number = argument;
    term->literal.integer = outcomes == AW_EQUAL;
    bool added =
        aw_term_add(checker, term, value) &&
        (value->type->element != NULL ||
         aw_term_add(checker, term, aw_term_compare(checker, syntax, left, right, outcomes)));
    return added ? term : NULL;
}

const struct aw_term *aw_check_comparison(struct aw_checker *checker,
                                          const struct aw_syntax *syntax)
{
    const struct aw_term *left = aw_check(checker, syntax->operands[0]);
    const struct aw_term *right = left != NULL ? aw_check(checker, syntax->operands[1]) : NULL;
    struct aw_term *term = aw_compare_operands(checker, syntax, left, right, syntax->flags);
    if (term != NULL && syntax->kind == AW_SYNTAX_DISTINCT) {
        term->evaluate = evaluate_distinct;
        term->nullable = false;
    }
    return term;
}
