/* A side that collects. Its share of a row is not one of its records but an array of items, which
 * aw_reconciled_mapping makes of records of any of its writers. */
#pragma once

#include "lib/reconcile/reconcile.h"

/* From such an array of one of the request's inputs to the value that the row has for it. */
AW_MUST_USE const struct aw_mapping *
aw_collected_value(struct aw_arena *arena, const struct aw_reconciled *reconciled, size_t input);

/* Whether the output has the array, which `output.drop` may take. */
bool aw_collected_is_written(const struct aw_reconciled *reconciled, size_t input);

/* From the array to its share of the output. */
AW_MUST_USE const struct aw_mapping *
aw_collected_mapping(struct aw_arena *arena, const struct aw_reconciled *reconciled, size_t input);
