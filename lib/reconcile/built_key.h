/* The schema of a key that is built from expressions. */
#pragma once

#include "lib/reconcile/reconcile.h"

/* Reconciles a record of `parts`, with its ints as longs, against `published`, which may be NULL.
 * The first writer of the one input is that record as the expressions encode it. Fails with
 * AW_ERROR_SCHEMA. */
AW_MUST_USE bool aw_reconcile_built_key(struct aw_arena *arena, struct aw_computed_list parts,
                                        const struct aw_type *published, struct aw_reconciled *keys,
                                        struct aw_error *err);
