/* Turns `start` and `until` into offsets. */
#pragma once

#include "service/base/source.h"
#include "service/job/job.h"

/* Gives an offset for each of the input's partitions. Those that a list of offsets leaves out
 * start at earliest, and end at their end. Fails if a listed offset is not in its partition.
 * `latest` and `end` mean `launch_ends`, however long the registry and the group have taken since,
 * or the present ends if that is NULL. */
AW_MUST_USE bool positions_resolve_start(const struct job *job, struct source *source, size_t input,
                                         int32_t partition_count, const int64_t *launch_ends,
                                         int64_t *offsets, struct aw_error *err);
AW_MUST_USE bool positions_resolve_until(const struct job *job, struct source *source, size_t input,
                                         int32_t partition_count, const int64_t *launch_ends,
                                         int64_t *offsets, struct aw_error *err);

/* The same for a time in milliseconds, SOURCE_EARLIEST or SOURCE_END. */
AW_MUST_USE bool positions_at(struct source *source, size_t input, int32_t partition_count,
                              int64_t time_ms, int64_t *offsets, struct aw_error *err);
