/* Computed fields. An input's lie before its record's bytes, and from the selection on are fields
 * like any other. Those of `output.compute` are a subject of their own, and the row's last share.
 */
#pragma once

#include "lib/reconcile/merger.h"

/* The selected top level with the input's computed fields. Fails as aw_fold does. */
AW_MUST_USE const struct shape *aw_add_computed(struct aw_arena *arena,
                                                const struct shape *selected, struct aw_error *err);

/* Sets `detail->computed`, if the request has any. */
AW_MUST_USE bool aw_fold_output_computed(struct aw_arena *arena, struct aw_reconcile_detail *detail,
                                         struct aw_error *err);

/* Puts those among the top level's columns, once they are named. A column that one replaces stays
 * for expressions to read, as a dropped one does. */
void aw_place_output_computed(struct merger *merger, struct columns *columns,
                              struct aw_field **fields);
