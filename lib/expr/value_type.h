/* What expressions need to know of Avro's types, and the types that they make. */
#pragma once

#include "lib/expr/datum.h"

enum aw_category aw_category_of(const struct aw_type *type);

static inline bool aw_category_is_number(enum aw_category category)
{
    return category >= AW_CATEGORY_INTEGER && category <= AW_CATEGORY_REAL;
}

/* A timestamp with 3, 6 or 9 decimals, in UTC; and a uuid as a string. */
const struct aw_type *aw_timestamp_type(int decimals);
const struct aw_type *aw_uuid_type(void);

/* Its precision is cut to the most that any decimal has. */
const struct aw_type *aw_decimal_type(struct aw_arena *arena, int whole_digits, int scale);

/* The most digits before the point of an integer or a decimal. */
int aw_whole_digits(const struct aw_type *type);

/* A union's only branch besides null; null if it has none; any other type as it is. */
const struct aw_type *aw_type_unwrapped(const struct aw_type *type);

/* The index of a union's null, or -1. */
int aw_null_branch(const struct aw_type *type);

/* The type if it holds null; else a union of null and it, or null and its branches. */
const struct aw_type *aw_expr_or_null(struct aw_arena *arena, const struct aw_type *type);

/* Whether two dates, times, timestamps or zoned strings compare. */
bool aw_share_a_clock(const struct aw_type *a, const struct aw_type *b);
