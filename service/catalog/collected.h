/* What a plan holds for the sides that collect. */
#pragma once

#include "lib/reconcile/collect.h"
#include "service/catalog/plan.h"

/* A side's array, with room for all that the draft's expressions read of it. */
struct aw_collection collected_describe(const struct aw_reconciled *reconciled, size_t input,
                                        const struct scopes *scopes);

/* The plan's `collected`, in the scopes' arena. `inputs` are those of the request. */
AW_MUST_USE const struct catalog_collected *
collected_compile(const struct aw_reconciled *reconciled, const struct catalog_topic *inputs,
                  size_t input_count, const struct scopes *scopes, struct aw_error *err);

/* Fills in `order`. `scope` is a new one, of the side's own fields. Fails as scope_check does. */
AW_MUST_USE bool collected_check_order(struct catalog_order *order, struct scope *scope,
                                       const struct job_input *settings,
                                       const struct catalog_key *key, struct aw_error *err);
