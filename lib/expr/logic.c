/* SQL's three-valued logic. Operands are evaluated from the left, and no further than needed. */
#include "lib/expr/compare.h"
#include "lib/expr/functions.h"
#include "lib/expr/operands.h"
#include "lib/expr/reference.h"
#include "lib/expr/typing.h"

static struct aw_term *boolean_term(struct aw_checker *checker, const struct aw_syntax *syntax,
                                    aw_evaluator *evaluate)
{
    return aw_term_new(checker, syntax, evaluate, aw_type_primitive(AW_BOOLEAN));
}

/* The term's number is the value that settles it: true for OR, false for AND. */
static inline bool join(const struct aw_term *term, const struct aw_datum *subject,
                        struct aw_expr_workspace *work, struct aw_datum *out)
{
    bool has_null = false;
    for (size_t i = subject != NULL; i < term->count; i++) {
        if (subject != NULL)
            work->subject = *subject;
        if (!aw_evaluate(term->operands[i], work, out))
            return false;
        if (!out->null && out->integer == term->number)
            return true;
        has_null |= out->null;
    }
    out->integer = !term->number;
    out->null = has_null;
    return true;
}

static bool evaluate_junction(const struct aw_term *term, struct aw_expr_workspace *work,
                              struct aw_datum *out)
{
    return join(term, NULL, work, out);
}

/* The first operand is the subject of the others. */
static bool evaluate_tests(const struct aw_term *term, struct aw_expr_workspace *work,
                           struct aw_datum *out)
{
    struct aw_datum subject;
    return aw_evaluate(term->operands[0], work, &subject) && join(term, &subject, work, out);
}

static struct aw_term *check_booleans(struct aw_checker *checker, const struct aw_syntax *syntax,
                                      aw_evaluator *evaluate)
{
    struct aw_term *term = boolean_term(checker, syntax, evaluate);
    const char *name = aw_syntax_name(checker, syntax);
    for (size_t i = 0; i < syntax->count; i++) {
        const struct aw_term *operand = aw_check(checker, syntax->operands[i]);
        if (!aw_term_add(checker, term,
                         aw_term_require(checker, operand, AW_CATEGORY_BOOLEAN, name)))
            return NULL;
    }
    return term;
}

const struct aw_term *aw_check_junction(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    struct aw_term *term = check_booleans(checker, syntax, evaluate_junction);
    if (term != NULL)
        term->number = syntax->kind == AW_SYNTAX_OR;
    return term;
}

static const struct aw_term *check_tests(struct aw_checker *checker, const struct aw_syntax *syntax,
                                         unsigned first_outcomes, unsigned other_outcomes)
{
    struct aw_term *term = boolean_term(checker, syntax, evaluate_tests);
    term->number = syntax->kind == AW_SYNTAX_IN;
    if (!aw_term_add(checker, term, aw_check(checker, syntax->operands[0])))
        return NULL;
    const struct aw_term *subject = aw_term_subject(checker, term->operands[0]);
    for (size_t i = 1; i < syntax->count; i++) {
        const struct aw_term *other = aw_check(checker, syntax->operands[i]);
        unsigned outcomes = i == 1 ? first_outcomes : other_outcomes;
        if (!aw_term_add(checker, term, aw_term_compare(checker, syntax, subject, other, outcomes)))
            return NULL;
    }
    return term;
}

const struct aw_term *aw_check_in(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_tests(checker, syntax, AW_EQUAL, AW_EQUAL);
}

const struct aw_term *aw_check_between(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_tests(checker, syntax, AW_GREATER | AW_EQUAL, AW_LESS | AW_EQUAL);
}

static bool evaluate_not(const struct aw_term *term, struct aw_expr_workspace *work,
                         struct aw_datum *out)
{
    if (!aw_evaluate(term->operands[0], work, out))
        return false;
    out->integer = !out->null && !out->integer;
    return true;
}

const struct aw_term *aw_check_not(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_booleans(checker, syntax, evaluate_not);
}

static bool evaluate_is_null(const struct aw_term *term, struct aw_expr_workspace *work,
                             struct aw_datum *out)
{
    const struct aw_term *operand = term->operands[0];
    if (!(term->number ? aw_evaluate_raw_header : operand->evaluate)(operand, work, out))
        return false;
    out->integer = out->null;
    out->null = false;
    return true;
}

const struct aw_term *aw_check_is_null(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    const struct aw_syntax *operand = syntax->operands[0];
    struct aw_term *term = boolean_term(checker, syntax, evaluate_is_null);
    if (!aw_term_add(checker, term, aw_check_unread(checker, operand)))
        return NULL;
    term->number = operand->kind == AW_SYNTAX_REFERENCE &&
                   checker->expr->references[operand->reference].root == AW_EXPR_HEADER;
    term->nullable = false;
    return term;
}
