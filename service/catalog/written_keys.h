/* What the output's keys are, unless `output.key` builds them. */
#pragma once

#include "service/catalog/warnings.h"

/* Of the request's inputs, those whose keys `keys: avro` rewrites. `places` gets each input's
 * index among those, or SIZE_MAX. */
struct aw_reconcile_request written_keys_choose(const struct aw_reconcile_request *all,
                                                const struct catalog_topic *topics, size_t *places,
                                                struct warnings *warnings, struct aw_arena *arena);

/* Keeps the published key schema if the output is compacted. Fails with AW_ERROR_SCHEMA. */
AW_MUST_USE bool written_keys_reconcile(struct aw_reconcile_request *request,
                                        const struct versions *versions, struct aw_reconciled *keys,
                                        struct warnings *warnings, struct aw_arena *arena,
                                        struct aw_error *err);

/* Keeps the published key schema, whatever the output. `why` completes "it never changes, as". */
AW_MUST_USE bool written_keys_fix(struct aw_reconciled *keys, const char *why,
                                  struct aw_arena *arena, struct aw_error *err);

/* Whether it makes a difference to the job that its output is compacted. */
bool written_keys_depend_on_compaction(const struct job *job);

/* If equal keys of several inputs overwrite each other. */
void written_keys_warn_of_overwriting(struct warnings *warnings, const struct versions *versions,
                                      struct aw_arena *arena);

/* An enrichment passes its stream's Avro keys on as they are. Registers their schemas as the
 * output's TOPIC-key, or warns that it could not. */
void written_keys_register_passed(struct warnings *warnings, const struct versions *versions,
                                  struct aw_arena *arena);
