/* What names and subscripts share. */
#pragma once

#include "lib/expr/checker.h"

/* If the type has no such field, or is no record, says so in `missing` and gives NULL. */
const struct aw_field *aw_find_field(struct aw_arena *arena, const struct aw_type *type,
                                     const char *name, struct aw_expr_binding *missing);

/* Refuses a path at one of its names. */
const struct aw_term *aw_refuse_name(struct aw_checker *checker, const struct aw_syntax *syntax,
                                     const struct aw_token *name, struct aw_expr_binding missing);

/* An AW_CATEGORY_ENCODED term for a value of the `declared` type, which may be nullable. Its
 * evaluator finds the encoding, or none, and gives it to aw_take_stored. */
struct aw_term *aw_term_stored(struct aw_checker *checker, const struct aw_syntax *syntax,
                               aw_evaluator *evaluate, const struct aw_type *declared);
AW_MUST_USE bool aw_take_stored(const struct aw_term *term, struct aw_expr_workspace *work,
                                struct aw_bytes encoding, struct aw_datum *out);

/* The argument that an operand is, or that `nullif` passes on as it; else -1. */
int64_t aw_argument_of(const struct aw_checker *checker, const struct aw_syntax *operand);

/* Fails, at the term's place, if the argument with this index is Debezium's placeholder. */
AW_MUST_USE bool aw_check_available(const struct aw_term *term, struct aw_expr_workspace *work,
                                    size_t index);

/* Evaluates the term of a header, and does not mind what its bytes are. */
aw_evaluator aw_evaluate_raw_header;
