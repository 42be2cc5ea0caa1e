/* Conversions by the rules of `cast`. */
#pragma once

#include "lib/expr/checker.h"

/* The operand as a `type`. A message points at `place`. */
const struct aw_term *aw_term_cast(struct aw_checker *checker, const struct aw_term *place,
                                   const struct aw_term *operand, const struct aw_type *type);
