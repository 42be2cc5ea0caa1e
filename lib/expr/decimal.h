/* Exact decimals: in a machine integer where they fit one, else by GMP. No value has more than
 * AW_DECIMAL_MAX_DIGITS digits; an operation that would make one fails, at the term's place. */
#pragma once

#include "lib/expr/term.h"

enum aw_rounding {
    AW_ROUND_NEAREST, /* half away from zero */
    AW_ROUND_DOWN,
    AW_ROUND_UP,
};

AW_MUST_USE bool aw_decimal_read(const struct aw_term *term, struct aw_expr_workspace *work,
                                 struct aw_stored_decimal stored, struct aw_decimal *value);

/* Appends the encoding in a type of the same scale. Fails, with no error, past its precision. */
AW_MUST_USE bool aw_decimal_write(const struct aw_type *type, struct aw_decimal value,
                                  struct aw_buffer *out);

void aw_decimal_to_number(struct aw_decimal value, struct aw_number *number);

/* The nearest double. Fails, with no error, if that is an infinity or wrongly zero. */
AW_MUST_USE bool aw_decimal_to_real(struct aw_decimal value, double *real);

static inline int aw_decimal_sign(struct aw_decimal value)
{
    int64_t signed_part = value.limb_count != 0 ? value.limb_count : value.small;
    return (signed_part > 0) - (signed_part < 0);
}

int aw_decimal_compare(struct aw_expr_workspace *work, struct aw_decimal a, struct aw_decimal b);

/* Replaces `a` by its result with `b`, at the scale of the term's type. `symbol` is one of
 * + - * / %, and a divisor is not zero. */
AW_MUST_USE bool aw_decimal_compute(const struct aw_term *term, struct aw_expr_workspace *work,
                                    char symbol, struct aw_decimal *a, struct aw_decimal b);

/* Rounds to `places` after the point, which becomes the scale unless it is below zero. */
AW_MUST_USE bool aw_decimal_round(const struct aw_term *term, struct aw_expr_workspace *work,
                                  enum aw_rounding rounding, int places, struct aw_decimal *value);
