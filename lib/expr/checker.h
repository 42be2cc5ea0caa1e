/* Making terms from syntax. Whatever gives a term gives NULL on failure, and passes on a NULL that
 * it is given. */
#pragma once

#include "lib/expr/place.h"
#include "lib/expr/syntax.h"
#include "lib/expr/term.h"

struct aw_checker;
typedef const struct aw_term *aw_check_rule(struct aw_checker *checker,
                                            const struct aw_syntax *syntax);

struct aw_checker {
    struct aw_arena *arena;
    const struct aw_expr *expr;
    const struct aw_expr_scope *scope;
    struct aw_expr_workspace *workspace; /* for folding */
    struct aw_error *err;
    /* For a rule's operands, so that no rule depends on the others. */
    aw_check_rule *any;
    aw_check_rule *unread;
};

/* Any syntax. */
static inline const struct aw_term *aw_check(struct aw_checker *checker,
                                             const struct aw_syntax *syntax)
{
    return checker->any(checker, syntax);
}

/* The same, but a path is left AW_CATEGORY_ENCODED. */
static inline const struct aw_term *aw_check_unread(struct aw_checker *checker,
                                                    const struct aw_syntax *syntax)
{
    return checker->unread(checker, syntax);
}

/* Each kind of syntax. */
aw_check_rule aw_check_literal, aw_check_reference, aw_check_subscript, aw_check_field;
aw_check_rule aw_check_sign, aw_check_arithmetic, aw_check_concat, aw_check_cast, aw_check_call;
aw_check_rule aw_check_comparison, aw_check_in, aw_check_between, aw_check_like, aw_check_match;
aw_check_rule aw_check_is_null, aw_check_not, aw_check_junction, aw_check_case;

/* A term with no operands yet: constant, and not nullable. */
struct aw_term *aw_term_new(struct aw_checker *checker, const struct aw_syntax *syntax,
                            aw_evaluator *evaluate, const struct aw_type *type);

/* The same, at the place of another. */
struct aw_term *aw_term_at(struct aw_checker *checker, const struct aw_term *other,
                           aw_evaluator *evaluate, const struct aw_type *type);

/* Adds an operand, and fails if it is NULL. The term is nullable, secret or not constant if any
 * operand is. */
AW_MUST_USE bool aw_term_add(struct aw_checker *checker, struct aw_term *term,
                             const struct aw_term *operand);

/* A strict operation on one operand, at its place. */
struct aw_term *aw_term_on(struct aw_checker *checker, const struct aw_term *operand,
                           aw_operation *operation, const struct aw_type *type);

/* Stands for a value that is evaluated once and used by several terms, such as the left of IN.
 * It must be the first thing that each of them evaluates; see aw_evaluate_on. */
const struct aw_term *aw_term_subject(struct aw_checker *checker, const struct aw_term *of);

/* A literal with a constant term's value; or the term, if it fails or its value is large. */
const struct aw_term *aw_term_fold(struct aw_checker *checker, const struct aw_term *term);

/* For messages: "`total` (long)". */
const char *aw_term_describe(struct aw_checker *checker, const struct aw_term *term);

/* Refuses the expression at a place, and is NULL. */
#define AW_REFUSE(checker, at, ...)                                                                \
    (aw_place_refuse((checker)->expr, at, (checker)->err, __VA_ARGS__), NULL)
