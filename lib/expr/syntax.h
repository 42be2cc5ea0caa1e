/* An expression as it is written. A run of one operator is one node, so that a long sum or list
 * of alternatives is not deep. */
#pragma once

#include "lib/expr/lexer.h"

enum aw_syntax_kind {
    AW_SYNTAX_NULL,
    AW_SYNTAX_TRUE,
    AW_SYNTAX_FALSE,
    AW_SYNTAX_NUMBER,
    AW_SYNTAX_QUOTED,
    AW_SYNTAX_REFERENCE,
    AW_SYNTAX_SUBSCRIPT,
    AW_SYNTAX_FIELD, /* of anything but a reference, whose names are in its path */
    AW_SYNTAX_SIGN,
    AW_SYNTAX_SUM,
    AW_SYNTAX_PRODUCT,
    AW_SYNTAX_CONCAT,
    AW_SYNTAX_COMPARISON,
    AW_SYNTAX_DISTINCT,
    AW_SYNTAX_IS_NULL,
    AW_SYNTAX_IN,
    AW_SYNTAX_BETWEEN,
    AW_SYNTAX_LIKE,
    AW_SYNTAX_ILIKE,
    AW_SYNTAX_MATCH,
    AW_SYNTAX_NOT,
    AW_SYNTAX_AND,
    AW_SYNTAX_OR,
    AW_SYNTAX_CASE,        /* conditions and results in turn, and then the ELSE */
    AW_SYNTAX_SIMPLE_CASE, /* the same after a subject, with values for conditions */
    AW_SYNTAX_CAST,
    AW_SYNTAX_CALL,
};

/* A comparison is the set of outcomes for which it is true. */
enum {
    AW_LESS = 1,
    AW_EQUAL = 2,
    AW_GREATER = 4,
};

/* The ends that `trim` works on. */
enum {
    AW_LEADING = 1,
    AW_TRAILING = 2,
};

struct aw_syntax {
    enum aw_syntax_kind kind;
    const struct aw_token *token; /* that a message points at: the operator, name or literal */
    size_t start;
    size_t end;
    struct aw_syntax **operands;
    size_t count;
    size_t height;
    const struct aw_token *joint; /* the operator before this operand of a sum or a product */
    bool is_compared;             /* an operand of `=`, `<>` or `nullif` */

    bool negative;                 /* NUMBER, SIGN */
    unsigned flags;                /* COMPARISON's outcomes, or trim's ends */
    size_t reference;              /* REFERENCE */
    enum aw_expr_root root;        /* REFERENCE */
    const struct aw_token **names; /* REFERENCE: its path */
    size_t name_count;
    const struct aw_type *type;         /* CAST */
    const struct aw_function *function; /* CALL */
};
