/* Sorts the inputs' variants into the branches that are published at their path. */
#pragma once

#include "lib/reconcile/merger.h"

/* Keeps the published branches, grown or added to if need be. False if they cannot take the inputs.
 * `misfit` is a shape that they do not hold as they are. */
AW_MUST_USE bool aw_follow_published(struct aw_arena *arena, const struct slot *slot,
                                     struct grouping *grouping, const struct shape **misfit);

/* Where the branches change, readers still resolve an old record, array or map to its successor.
 * So what is published inside it still holds. */
void aw_continue_branches(struct aw_arena *arena, const struct aw_type *published,
                          struct grouping grouping);

/* One branch of this scalar type, which takes every variant. */
struct grouping aw_one_group(struct aw_arena *arena, const struct slot *slot,
                             const struct aw_type *scalar);

/* Whether each value is a decimal, and no input has a union of several. */
bool aw_holds_only_decimals(const struct slot *slot);
