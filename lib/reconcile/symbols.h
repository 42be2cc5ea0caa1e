/* An enum's symbols are reconciled as the inputs spell them, and repaired for strict parsers last,
 * so that `a-b` and `a_b` never become one. The published enum records its repairs:
 *
 *   "avroweld.from": {"version": 1, "symbols": {"a_b": "a-b"}} */
#pragma once

#include "lib/reconcile/leaf.h"

/* A published enum with each symbol spelt as it is in `leaves`. Any other type is as it was. */
const struct aw_type *aw_symbols_unrepaired(struct aw_arena *arena, const struct aw_type *published,
                                            struct leaves leaves);

/* An enum with valid, distinct symbols in the same order, and its `unrepaired` set if they differ.
 * Its first symbols are those of `published`, which may be NULL. Any other type is as it was. */
const struct aw_type *aw_symbols_repair(struct aw_arena *arena, const struct aw_type *type,
                                        const struct aw_type *published);
