/* A top level of ["null", RECORD] is that record, and its null is a tombstone. Such a writer is
 * reconciled and compiled as the record, so whoever reads its bytes first takes off the index. */
#pragma once

#include "lib/reconcile/reconcile.h"

/* The record of such a schema, or NULL. */
const struct aw_type *aw_optional_record(const struct aw_type *schema);

/* Replaces each such schema among the request's writers by its record. A job that began by holding
 * it in a field `value`, as any other top level is held, goes on so and is left as it is. */
void aw_unwrap_optional_tops(struct aw_arena *arena, struct aw_reconcile_request *request);

/* For the body of a writer that was replaced: takes off the index, and leaves `data` NULL for a
 * tombstone. Fails with AW_ERROR_MALFORMED. */
AW_MUST_USE bool aw_open_optional_top(const struct aw_type *schema, struct aw_bytes *body,
                                      struct aw_error *err);
