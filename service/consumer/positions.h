/* Turns an input's `start` and `until` into an offset for each of its partitions. A partition with
 * no leader gets AW_NO_OFFSET for "earliest"; any other position fails, as transient, until all
 * have one. */
#pragma once

#include "service/consumer/partition.h"

/* Partitions that a list of offsets leaves out start at earliest, and end at their end. These fail
 * if a listed offset is not in its partition. `latest` and `end` mean the ends at launch, however
 * long the registry and the group have taken since. */
AW_MUST_USE bool positions_resolve_start(const struct input *input, int64_t *offsets,
                                         struct aw_error *err);
AW_MUST_USE bool positions_resolve_until(const struct input *input, int64_t *offsets,
                                         struct aw_error *err);

/* The same for a time in milliseconds, SOURCE_EARLIEST or SOURCE_END. */
AW_MUST_USE bool positions_at(const struct input *input, int64_t time_ms, int64_t *offsets,
                              struct aw_error *err);

/* Is false, with a transient error that names the partition. */
bool positions_fail_for_leader(const struct partition *partition, struct aw_error *err);
