/* What chooses one of several values: CASE, coalesce, nullif, greatest and least. */
#include "lib/expr/compare.h"
#include "lib/expr/functions.h"
#include "lib/expr/operands.h"
#include "lib/expr/reference.h"
#include "lib/expr/typing.h"

/* The operands are the subject, which is null unless the CASE has one, then each condition and its
 * result, then the ELSE. */
static bool evaluate_case(const struct aw_term *term, struct aw_expr_workspace *work,
                          struct aw_datum *out)
{
    struct aw_datum subject;
    if (!aw_evaluate(term->operands[0], work, &subject))
        return false;
    for (size_t i = 1; i + 1 < term->count; i += 2) {
        if (!aw_evaluate_on(term->operands[i], &subject, work, out))
            return false;
        if (!out->null && out->integer)
            return aw_evaluate(term->operands[i + 1], work, out);
    }
    return aw_evaluate(term->operands[term->count - 1], work, out);
}

static const struct aw_term *check_condition(struct aw_checker *checker,
                                             const struct aw_syntax *syntax,
                                             const struct aw_term *subject)
{
    const struct aw_term *term = aw_check(checker, syntax);
    if (subject == NULL)
        return aw_term_require(checker, term, AW_CATEGORY_BOOLEAN, "`WHEN`");
    return aw_term_compare(checker, syntax, aw_term_subject(checker, subject), term, AW_EQUAL);
}

static const struct aw_term **new_terms(struct aw_checker *checker, size_t count)
{
    return aw_arena_allocate(checker->arena, count, sizeof(const struct aw_term *));
}

const struct aw_term *aw_check_case(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    size_t first = syntax->kind == AW_SYNTAX_SIMPLE_CASE;
    size_t whens = (syntax->count - first) / 2;
    const struct aw_term *subject = first ? aw_check(checker, syntax->operands[0]) : NULL;
    if (first && subject == NULL)
        return NULL;
    const struct aw_term **conditions = new_terms(checker, whens);
    const struct aw_term **results = new_terms(checker, whens + 1);
    for (size_t i = 0; i <= whens; i++) {
        struct aw_syntax *const *operand = &syntax->operands[first + 2 * i];
        if (i < whens && (conditions[i] = check_condition(checker, *operand++, subject)) == NULL)
            return NULL;
        if ((results[i] = aw_check(checker, *operand)) == NULL)
            return NULL;
    }
    const struct aw_type *type = aw_terms_unify(checker, results, whens + 1, "`CASE`");
    if (type == NULL)
        return NULL;
    struct aw_term *term = aw_term_new(checker, syntax, evaluate_case, type);
    bool added = aw_term_add(
        checker, term, first ? subject : aw_term_new(checker, syntax, aw_evaluate_literal, type));
    bool nullable = false;
    for (size_t i = 0; added && i <= whens; i++) {
        added = (i == whens || aw_term_add(checker, term, conditions[i])) &&
                aw_term_add(checker, term, results[i]);
        nullable |= results[i]->nullable;
    }
    term->nullable = nullable;
    return added ? term : NULL;
}

/* A term that is null only if all its operands are. */
static struct aw_term *check_alternatives(struct aw_checker *checker,
                                          const struct aw_syntax *syntax, aw_evaluator *evaluate)
{
    const struct aw_term **operands = new_terms(checker, syntax->count);
    for (size_t i = 0; i < syntax->count; i++) {
        if ((operands[i] = aw_check(checker, syntax->operands[i])) == NULL)
            return NULL;
    }
    const struct aw_type *type =
        aw_terms_unify(checker, operands, syntax->count, aw_syntax_name(checker, syntax));
    if (type == NULL)
        return NULL;
    struct aw_term *term = aw_term_new(checker, syntax, evaluate, type);
    bool nullable = true;
    for (size_t i = 0; i < syntax->count && aw_term_add(checker, term, operands[i]); i++)
        nullable &= operands[i]->nullable;
    term->nullable = nullable;
    return term;
}

static bool evaluate_coalesce(const struct aw_term *term, struct aw_expr_workspace *work,
                              struct aw_datum *out)
{
    out->null = true;
    for (size_t i = 0; i < term->count && out->null; i++) {
        if (!aw_evaluate(term->operands[i], work, out))
            return false;
    }
    return true;
}

const struct aw_term *aw_check_coalesce(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_alternatives(checker, syntax, evaluate_coalesce);
}

static bool evaluate_extreme(const struct aw_term *term, struct aw_expr_workspace *work,
                             struct aw_datum *out)
{
    const struct aw_term *ordered = term->detail;
    struct aw_datum best = {0};
    out->null = true;
    for (size_t i = 0; i < term->count; i++) {
        struct aw_datum value;
        struct aw_datum key;
        if (!aw_evaluate(term->operands[i], work, &value) ||
            !aw_evaluate_on(ordered, &value, work, &key))
            return false;
        if (!value.null &&
            (out->null || aw_datum_order(ordered->category, work, &key, &best) == term->number)) {
            *out = value;
            best = key;
        }
    }
    return true;
}

static const struct aw_term *check_extreme(struct aw_checker *checker,
                                           const struct aw_syntax *syntax, unsigned outcome)
{
    struct aw_term *term = check_alternatives(checker, syntax, evaluate_extreme);
    if (term == NULL)
        return NULL;
    term->number = outcome;
    term->detail = aw_term_ordered(checker, aw_term_subject(checker, term));
    return term->detail != NULL ? term
                                : AW_REFUSE(checker, term->at, "the values of %s have no order",
                                            aw_term_describe(checker, term));
}

const struct aw_term *aw_check_greatest(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_extreme(checker, syntax, AW_GREATER);
}

const struct aw_term *aw_check_least(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_extreme(checker, syntax, AW_LESS);
}

/* The term's number is the argument that it may pass on, or -1. */
static bool evaluate_nullif(const struct aw_term *term, struct aw_expr_workspace *work,
                            struct aw_datum *out)
{
    struct aw_datum equal;
    if (!aw_evaluate(term->operands[0], work, out) ||
        !aw_evaluate_on(term->operands[1], out, work, &equal))
        return false;
    out->null |= !equal.null && equal.integer;
    return out->null || term->number < 0 || aw_check_available(term, work, (size_t)term->number);
}

const struct aw_term *aw_check_nullif(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    const struct aw_term *value = aw_check(checker, syntax->operands[0]);
    const struct aw_term *other = value != NULL ? aw_check(checker, syntax->operands[1]) : NULL;
    if (other != NULL && value->is_quoted) {
        const struct aw_term *both[] = {value, other};
        value = aw_terms_unify(checker, both, 2, "`nullif`") != NULL ? both[0] : NULL;
    }
    if (value == NULL || other == NULL)
        return NULL;
    struct aw_term *term = aw_term_new(checker, syntax, evaluate_nullif, value->type);
    term->number = syntax->is_compared ? -1 : aw_argument_of(checker, syntax);
    term->nullable = true;
    const struct aw_term *equal =
        aw_compare_operands(checker, syntax, aw_term_subject(checker, value), other, AW_EQUAL);
    return aw_term_add(checker, term, value) && aw_term_add(checker, term, equal) ? term : NULL;
}
