/* The types that a quoted literal can take. Each refuses one that is no such value. */
#pragma once

#include "lib/expr/checker.h"

const struct aw_term *aw_literal_as(struct aw_checker *checker, const struct aw_term *quoted,
                                    const struct aw_type *type);

/* A decimal with the scale that is written. */
const struct aw_term *aw_literal_as_number(struct aw_checker *checker,
                                           const struct aw_term *quoted);

/* As a value to compare or compute with a `type`: a decimal keeps its own scale, and a time or a
 * timestamp is AW_CATEGORY_NANOS, so it may be finer than the type. */
const struct aw_term *aw_literal_beside(struct aw_checker *checker, const struct aw_term *quoted,
                                        const struct aw_type *type);
