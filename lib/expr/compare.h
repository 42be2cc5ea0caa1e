/* The order of values. */
#pragma once

#include "lib/expr/checker.h"

/* Whether `left` has one of these outcomes against `right`. A message points at the syntax. */
struct aw_term *aw_term_compare(struct aw_checker *checker, const struct aw_syntax *syntax,
                                const struct aw_term *left, const struct aw_term *right,
                                unsigned outcomes);

/* The same for the syntax's own two operands. To `=`, `<>` and `nullif`, Debezium's placeholder in
 * quotes stands for each of its forms, those in arrays and maps too. */
struct aw_term *aw_compare_operands(struct aw_checker *checker, const struct aw_syntax *syntax,
                                    const struct aw_term *left, const struct aw_term *right,
                                    unsigned outcomes);

/* The term's value as aw_datum_order wants it; NULL, with no error, if it has no order. */
const struct aw_term *aw_term_ordered(struct aw_checker *checker, const struct aw_term *term);

/* AW_LESS, AW_EQUAL or AW_GREATER. */
unsigned aw_datum_order(enum aw_category category, struct aw_expr_workspace *work,
                        const struct aw_datum *a, const struct aw_datum *b);
