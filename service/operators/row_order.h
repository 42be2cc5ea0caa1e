/* Where a side's row goes among those that are collected with it. */
#pragma once

#include "service/operators/match.h"

/* Replaces the contents of `out` with bytes that sort as the side's `catalog_order` says. The row
 * has a value and a key. */
AW_MUST_USE enum operator_result row_order_key(const struct matcher *matcher, const struct row *row,
                                               struct aw_buffer *out, struct aw_error *err);
