/* The sides' `match` settings, against the reconciled values. */
#pragma once

#include "service/catalog/events.h"
#include "service/catalog/steps.h"

struct matches {
    const struct aw_reconciled *reconciled;
    const struct aw_reconcile_request *request;
    const struct catalog_topic *inputs; /* those of the request */
    size_t input_count;
    const struct catalog_key *keys; /* of the same */
    const size_t *const *shares;    /* the plan's `match_shares` */
    struct catalog_side *sides;     /* and its `sides` */
};

/* The side's `lookup` for reconciling. It is published, so its wording must never change. */
const char *matches_describe(struct aw_arena *arena, const struct job_input *side);

/* Sets `shares` and `sides`. Fails with AW_ERROR_USAGE for a wrong path or expression, so that it
 * shows at launch and not at the first record. */
AW_MUST_USE bool matches_resolve(struct matches *matches, struct scopes *scopes,
                                 const struct steps *steps, struct aw_error *err);

/* Of halves whose equal values can differ as text. Comes after `matches_resolve`. */
void matches_warn(const struct matches *matches, struct warnings *warnings, struct aw_arena *arena);

/* The programs for `catalog_entry.match_programs`, of one of the value's writers. Tells its
 * `events`, if it has any, which columns they read. */
AW_MUST_USE const struct aw_program *const *const *
matches_compile(const struct matches *matches, size_t input, size_t writer,
                struct catalog_events *events, struct aw_arena *arena, struct aw_error *err);
