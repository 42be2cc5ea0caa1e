/* Filling a job's ledger from any source: what is committed, and what to commit first. */
#pragma once

#include "lib/modes/ledger.h"
#include "service/base/source.h"
#include "service/job/job.h"

/* An empty ledger for the job. */
void progress_init(struct aw_ledger *ledger, const struct job *job);

/* Widens the ledger to the partitions that the inputs have now. */
AW_MUST_USE bool progress_count_partitions(struct aw_ledger *ledger, struct source *source,
                                           struct aw_error *err);

/* Reads and checks the marks of all partitions, waiting for no transaction. */
AW_MUST_USE bool progress_read_all(struct aw_ledger *ledger, struct source *source,
                                   struct aw_error *err);

/* Reads and checks the marks of some, once no transaction holds them. */
AW_MUST_USE bool progress_read_settled(struct aw_ledger *ledger, struct source *source,
                                       const struct place *places, size_t count,
                                       struct aw_error *err);

/* Resolves `start` and `until` of the inputs that are not founded. `launch_ends` is by input, as in
 * positions.h, or NULL. The caller frees `*marks`. */
AW_MUST_USE bool progress_resolve_founding(const struct aw_ledger *ledger, const struct job *job,
                                           struct source *source, int64_t *const *launch_ends,
                                           struct placed_mark **marks, size_t *count,
                                           struct aw_error *err);

void progress_record(struct aw_ledger *ledger, const struct placed_mark *marks, size_t count);
