/* The conversions that need no CAST. */
#pragma once

#include "lib/expr/checker.h"
#include "lib/expr/value_type.h"

/* Gives a boolean, an integer or text, or says that `user` needs one. */
const struct aw_term *aw_term_require(struct aw_checker *checker, const struct aw_term *term,
                                      enum aw_category category, const char *user);

/* A number as a decimal of any scale, or as a double. */
const struct aw_term *aw_term_as_decimal(struct aw_checker *checker, const struct aw_term *term);
const struct aw_term *aw_term_as_real(struct aw_checker *checker, const struct aw_term *term);

/* Converts the terms to the one type that holds them all, and gives that; or NULL. */
const struct aw_type *aw_terms_unify(struct aw_checker *checker, const struct aw_term **terms,
                                     size_t count, const char *user);
