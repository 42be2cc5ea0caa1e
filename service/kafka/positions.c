#include "service/kafka/positions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/memory.h"

/* Leaves an offset as it is where no record is as late as the time. */
static bool overlay(struct source *source, size_t input, int32_t partition_count, int64_t time_ms,
                    int64_t *offsets, struct aw_error *err)
{
    struct offset_query *queries = aw_allocate((size_t)partition_count, sizeof *queries);
    for (int32_t p = 0; p < partition_count; p++)
        queries[p] = (struct offset_query){.place = {(uint32_t)input, p}, .time_ms = time_ms};
    bool found = source->find_offsets(source, queries, (size_t)partition_count, err);
    for (int32_t p = 0; found && p < partition_count; p++) {
        if (queries[p].offset != AW_NO_OFFSET)
            offsets[p] = queries[p].offset;
    }
    free(queries);
    return found;
}

bool positions_at(struct source *source, size_t input, int32_t partition_count, int64_t time_ms,
                  int64_t *offsets, struct aw_error *err)
{
    /* The end is asked first, so that a record written in between is not passed over. */
    if (time_ms >= 0 && !overlay(source, input, partition_count, SOURCE_END, offsets, err))
        return false;
    return overlay(source, input, partition_count, time_ms, offsets, err);
}

static bool place_listed(const struct job_position *position, const int64_t *ends,
                         int32_t partition_count, int64_t *offsets, struct aw_error *err)
{
    for (size_t i = 0; i < position->offset_count; i++) {
        struct job_offset listed = position->offsets[i];
        if (listed.partition >= partition_count)
            return AW_FAIL(err, AW_ERROR_USAGE,
                           "there is no partition %d\n  the topic has partitions 0 to %d",
                           listed.partition, partition_count - 1);
        if (listed.offset > ends[listed.partition])
            return AW_FAIL(err, AW_ERROR_USAGE,
                           "offset %" PRId64 " is past the end of partition %d\n"
                           "  give an offset up to %" PRId64,
                           listed.offset, listed.partition, ends[listed.partition]);
        offsets[listed.partition] = listed.offset;
    }
    return true;
}

static bool resolve(const struct job_position *position, int64_t unlisted, struct source *source,
                    size_t input, int32_t partition_count, const int64_t *launch_ends,
                    int64_t *offsets, struct aw_error *err)
{
    if (position->kind == JOB_AT_END && launch_ends != NULL) {
        memcpy(offsets, launch_ends, (size_t)partition_count * sizeof *offsets);
        return true;
    }
    const int64_t times[] = {
        [JOB_AT_EARLIEST] = SOURCE_EARLIEST,
        [JOB_AT_END] = SOURCE_END,
        [JOB_AT_TIME] = position->time_ms > 0 ? position->time_ms : 0,
        [JOB_AT_OFFSETS] = unlisted,
    };
    if (!positions_at(source, input, partition_count, times[position->kind], offsets, err))
        return false;
    if (position->kind != JOB_AT_OFFSETS)
        return true;
    int64_t *ends = aw_allocate((size_t)partition_count, sizeof *ends);
    bool placed = positions_at(source, input, partition_count, SOURCE_END, ends, err) &&
                  place_listed(position, ends, partition_count, offsets, err);
    free(ends);
    return placed;
}

static bool check_retained(struct source *source, size_t input, int32_t partition_count,
                           const struct job_position *start, struct aw_error *err)
{
    int64_t *earliest = aw_allocate((size_t)partition_count, sizeof *earliest);
    bool retained = positions_at(source, input, partition_count, SOURCE_EARLIEST, earliest, err);
    for (size_t i = 0; retained && i < start->offset_count; i++) {
        struct job_offset listed = start->offsets[i];
        if (listed.offset < earliest[listed.partition])
            retained = AW_FAIL(err, AW_ERROR_RUNTIME,
                               "retention has deleted offset %" PRId64 " of partition %d\n"
                               "  the earliest that is left is %" PRId64,
                               listed.offset, listed.partition, earliest[listed.partition]);
    }
    free(earliest);
    return retained;
}

bool positions_resolve_start(const struct job *job, struct source *source, size_t input,
                             int32_t partition_count, const int64_t *launch_ends, int64_t *offsets,
                             struct aw_error *err)
{
    const struct job_position *start = &job->inputs[input].start;
    if (resolve(start, SOURCE_EARLIEST, source, input, partition_count, launch_ends, offsets,
                err) &&
        (start->kind != JOB_AT_OFFSETS ||
         check_retained(source, input, partition_count, start, err)))
        return true;
    aw_error_prefix(err, "`start` of %s", job->inputs[input].topic);
    return false;
}

bool positions_resolve_until(const struct job *job, struct source *source, size_t input,
                             int32_t partition_count, const int64_t *launch_ends, int64_t *offsets,
                             struct aw_error *err)
{
    if (resolve(&job->inputs[input].until, SOURCE_END, source, input, partition_count, launch_ends,
                offsets, err))
        return true;
    aw_error_prefix(err, "`until` of %s", job->inputs[input].topic);
    return false;
}
