/* The barrier of an ordered append. Its state is the group's progress: the phase, the index of the
 * input being emitted, rises once every partition of that input has committed its end. Offsets only
 * move forward, so a stale view can delay a replica but never let it through early. */
#pragma once

#include "lib/schedule/group_progress.h"

/* The phase that a started group proves, given that `known` was reached before. */
size_t aw_append_phase(const struct aw_group_progress *group, size_t known);

/* Whether a partition's records may be emitted now. Stamps the phase on the progress, so that it
 * outlives the offsets of the heads. */
bool aw_append_may_emit(struct aw_progress *progress, size_t input, size_t phase);

/* Notes that the next thing in a partition, a record or its end, is at `offset`. False if that is
 * past a head's end, which makes the progress done: no record need exist just before the end. */
bool aw_append_reach(struct aw_progress *progress, int64_t offset);

/* What a partition's new owner works from. Its offset is AW_NO_OFFSET for a partition added since
 * the first commit, which starts at earliest. Fails if a head's stored end is gone. */
AW_MUST_USE bool aw_group_progress_adopt(const struct aw_group_progress *group, size_t input,
                                         int32_t partition, struct aw_progress *progress,
                                         struct aw_error *err);

/* In offsets, which transaction markers take too. */
struct aw_head_progress {
    uint64_t total;
    uint64_t remaining;
    uint64_t late;
};

/* `present_ends` has the high watermark of each of the head's partitions. */
struct aw_head_progress aw_append_head_progress(const struct aw_group_progress *group, size_t input,
                                                const int64_t *present_ends);
