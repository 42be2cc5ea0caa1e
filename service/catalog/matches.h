/* The sides' `match` settings, against a draft's schemas. */
#pragma once

#include "service/catalog/draft.h"

/* The side's `lookup` for reconciling. It is published, so its wording must never change. */
const char *matches_describe(struct aw_arena *arena, const struct job_input *side);

/* Sets `match_shares` in a reconciled draft. Fails with AW_ERROR_USAGE for a wrong path, so that it
 * shows at launch and not at the first record. */
AW_MUST_USE bool matches_resolve(struct draft *draft, struct aw_error *err);

/* The programs for `catalog_entry.match_programs`, of one of the value's writers. */
AW_MUST_USE const struct aw_program *const *const *matches_compile(const struct draft *draft,
                                                                   size_t input, size_t writer,
                                                                   struct aw_arena *arena,
                                                                   struct aw_error *err);
