/* How a value is written for a `match`. That is its text form, but for labelled dates and times.
 *
 * A side's is the stored number, whatever else the job has, so an index that is already built stays
 * right when a schema changes; for the same reason a later unit is converted to the first. The
 * stream's value takes the form that the side has for it. */
#pragma once

#include "lib/reconcile/reconcile.h"

/* The type whose stored number stands for a value of `type`, which is one of the side's. */
const struct aw_type *aw_match_unit(const struct aw_type *type, const struct aw_side_types *side);

/* From a value that is not null to a string. `side` is NULL for the side's own half. */
const struct aw_mapping *aw_map_to_match_text(struct aw_arena *arena, const struct aw_type *from,
                                              const struct aw_side_types *side);

/* "TYPE with TYPE", of a pair whose equal values can differ as text, as 1.5 and 1.50 do; or NULL.
 */
const char *aw_match_unlike_types(struct aw_arena *arena, struct aw_side_types stream,
                                  struct aw_side_types side);
