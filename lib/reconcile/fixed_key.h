/* A key schema that never changes, since a row's key is its bytes, with the schema's id. */
#pragma once

#include "lib/reconcile/reconcile.h"

/* Before reconciling: has each input's renamed top-level fields keep their published names. */
void aw_keep_published_key_names(struct aw_arena *arena, struct aw_reconcile_request *request);

/* For keys that were reconciled against a published schema. If that would change, makes it the
 * output again: the mappings then convert each value into it, exactly or not at all. Fails with
 * AW_ERROR_SCHEMA, naming the field, for a change that it cannot hold. */
AW_MUST_USE bool aw_keep_published_key(struct aw_arena *arena, struct aw_reconciled *keys,
                                       struct aw_error *err);

/* aw_reconciled_mapping, for keys that may have been through that. */
AW_MUST_USE const struct aw_mapping *aw_written_key_mapping(struct aw_arena *arena,
                                                            const struct aw_reconciled *keys,
                                                            size_t input, size_t writer,
                                                            struct aw_error *err);
