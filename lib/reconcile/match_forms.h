/* How a value is written for a `match`. That is its text form, but for labelled dates and times.
 *
 * A side's is the stored number, whatever else the job has, so an index that is already built stays
 * right when a schema changes. The stream's value takes the form that the side has for it. */
#pragma once

#include "lib/reconcile/reconcile.h"

/* From a value that is not null to a string. `side` is NULL for the side's own half. */
const struct aw_mapping *aw_map_to_match_text(struct aw_arena *arena, const struct aw_type *from,
                                              const struct aw_side_types *side);
