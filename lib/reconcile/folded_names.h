/* Which fields of an input's versions are the same field. */
#pragma once

#include "lib/reconcile/reconcile.h"

/* For each top-level field of a writer, which is a record, its name in the newest version that has
 * it. Follows aliases, but not `rename`. */
AW_MUST_USE const char **aw_reconciled_folded_names(struct aw_arena *arena,
                                                    const struct aw_reconciled *reconciled,
                                                    size_t input, size_t writer,
                                                    struct aw_error *err);
