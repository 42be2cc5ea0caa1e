/* A checked expression is a tree of terms, each with the function that evaluates it. Each file
 * that knows an operator or a function both makes its terms and evaluates them. */
#pragma once

#include "lib/expr/datum.h"

struct aw_term;

typedef bool aw_evaluator(const struct aw_term *term, struct aw_expr_workspace *work,
                          struct aw_datum *out);

/* Is given the operands' values, none of them null, and leaves its result in the first. */
typedef bool aw_operation(const struct aw_term *term, struct aw_expr_workspace *work,
                          struct aw_datum *values);

enum {
    AW_OPERATION_MAX_OPERANDS = 6
};

struct aw_term {
    aw_evaluator *evaluate;
    aw_operation *operation; /* for aw_evaluate_strict */
    const struct aw_term **operands;
    size_t count;

    /* Whatever else the term's own functions need. */
    int64_t number;
    const void *detail;
    struct aw_datum literal;

    const struct aw_type *type; /* a union only if it has several branches besides null */
    enum aw_category category;
    bool nullable;
    bool constant;  /* it reads nothing of the record */
    bool secret;    /* it is made from a var */
    bool is_quoted; /* a quoted literal, which may yet take another type than string */

    size_t at; /* the place that a message points at */
    size_t start;
    size_t end;
};

AW_MUST_USE static inline bool aw_evaluate(const struct aw_term *term,
                                           struct aw_expr_workspace *work, struct aw_datum *out)
{
    return term->evaluate(term, work, out);
}

aw_evaluator aw_evaluate_literal;

/* Evaluates every operand, and gives null if any is; else the result of `operation`. */
aw_evaluator aw_evaluate_strict;

/* Evaluates a term that was made on aw_term_subject. */
AW_MUST_USE static inline bool aw_evaluate_on(const struct aw_term *term,
                                              const struct aw_datum *subject,
                                              struct aw_expr_workspace *work, struct aw_datum *out)
{
    work->subject = *subject;
    return term->evaluate(term, work, out);
}

static inline bool aw_term_is_literal(const struct aw_term *term)
{
    return term->evaluate == aw_evaluate_literal;
}

/* Sets AW_ERROR_EXPRESSION, at the term's place. */
AW_RARE void aw_term_error(const struct aw_term *term, struct aw_expr_workspace *work,
                           const char *format, ...) AW_PRINTF(3, 4);
#define AW_TERM_FAIL(term, work, ...) (aw_term_error(term, work, __VA_ARGS__), false)

/* Gives the term's place to an error that lib/avro set. Is false. */
AW_RARE bool aw_term_blame(const struct aw_term *term, struct aw_expr_workspace *work);

/* Says that the result is past the range of the term's type. Is false. */
AW_RARE bool aw_term_overflow(const struct aw_term *term, struct aw_expr_workspace *work);

/* Fails if the term may not make a value of this size. */
AW_MUST_USE bool aw_term_allow(const struct aw_term *term, struct aw_expr_workspace *work,
                               size_t size);

/* Copies `bytes` to where they last for the run. */
AW_MUST_USE bool aw_term_keep(const struct aw_term *term, struct aw_expr_workspace *work,
                              struct aw_bytes bytes, struct aw_bytes *kept);

/* Fails unless `text` is UTF-8. */
AW_MUST_USE bool aw_term_check_text(const struct aw_term *term, struct aw_expr_workspace *work,
                                    struct aw_bytes text);
