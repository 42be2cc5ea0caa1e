/* Where a job's partitions start and end, for `plan`. */
#pragma once

#include "service/job/job.h"

/* Asks the broker, for ten seconds at most, and writes nothing. The caller owns the result:
 *   {"stored": bool,    whether the job has started, so that these are its committed boundaries
 *    "inputs": [{"topic": text,
 *                "partitions": [{"partition": n, "start": n, "end": n or null, "position": n,
 *                                "count": n}]}]}
 * `end` is null in the last input. `count` is the offsets from `start` to the end, or to the
 * present end; transaction markers and compaction make records fewer. */
AW_MUST_USE json_t *boundaries_describe(const struct job *job, struct aw_error *err);
