/* Makes the properties that readers act on true of every value. Kafka Connect cuts an int down to
 * its `connect.type`, and fills a null from `connect.default`. */
#pragma once

#include "lib/reconcile/draft.h"

/* Rewrites the properties of the draft's types and fields, which start as those that are published
 * or else first appear. */
void aw_settle_properties(struct aw_arena *arena, const struct slot *top, bool is_key);

/* Whether what was settled is the same for two types or two fields, so that one can serve both. */
bool aw_types_claim_alike(const struct aw_type *a, const struct aw_type *b);
bool aw_fields_claim_alike(const struct aw_field *a, const struct aw_field *b);
