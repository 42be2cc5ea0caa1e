#include "service/consumer/positions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/memory.h"

bool positions_fail_for_leader(const struct partition *partition, struct aw_error *err)
{
    return AW_FAIL(err, AW_ERROR_TRANSIENT, "%s partition %d has no leader to give its offsets",
                   partition->input->topic, partition->number);
}

/* Leaves an offset as it is where no record is as late as the time. */
static bool overlay(const struct input *input, int64_t time_ms, int64_t *offsets,
                    struct aw_error *err)
{
    struct offset_query *queries = aw_allocate((size_t)input->partition_count, sizeof *queries);
    size_t count = 0;
    bool found = true;
    for (int32_t p = 0; found && p < input->partition_count; p++) {
        const struct partition *partition = input->partitions[p];
        if (partition->has_leader)
            queries[count++] = (struct offset_query){partition_id(partition), time_ms, 0};
        else if (time_ms == SOURCE_EARLIEST)
            offsets[p] = AW_NO_OFFSET;
        else
            found = positions_fail_for_leader(partition, err);
    }
    found = found && input->source->find_offsets(input->source, queries, count, err);
    for (size_t i = 0; found && i < count; i++) {
        if (queries[i].offset != AW_NO_OFFSET)
            offsets[queries[i].of.partition] = queries[i].offset;
    }
    free(queries);
    return found;
}

bool positions_at(const struct input *input, int64_t time_ms, int64_t *offsets,
                  struct aw_error *err)
{
    /* The end is asked first, so that a record written in between is not passed over. */
    if (time_ms >= 0 && !overlay(input, SOURCE_END, offsets, err))
        return false;
    return overlay(input, time_ms, offsets, err);
}

static bool copy_launch_ends(const struct input *input, int64_t *offsets, struct aw_error *err)
{
    for (int32_t p = 0; p < input->partition_count; p++) {
        offsets[p] = input->partitions[p]->launch_end;
        if (offsets[p] == AW_NO_OFFSET)
            return positions_fail_for_leader(input->partitions[p], err);
    }
    return true;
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

static bool resolve(const struct input *input, const struct job_position *position,
                    int64_t unlisted, int64_t *offsets, struct aw_error *err)
{
    switch (position->kind) {
    case JOB_AT_EARLIEST:
        return positions_at(input, SOURCE_EARLIEST, offsets, err);
    case JOB_AT_END:
        return copy_launch_ends(input, offsets, err);
    case JOB_AT_TIME:
        return positions_at(input, position->time_ms > 0 ? position->time_ms : 0, offsets, err);
    default:
        break;
    }
    int64_t *ends = aw_allocate((size_t)input->partition_count, sizeof *ends);
    bool placed = positions_at(input, unlisted, offsets, err) &&
                  positions_at(input, SOURCE_END, ends, err) &&
                  place_listed(position, ends, input->partition_count, offsets, err);
    free(ends);
    return placed;
}

static bool check_retained(const struct input *input, const struct job_position *start,
                           struct aw_error *err)
{
    int64_t *earliest = aw_allocate((size_t)input->partition_count, sizeof *earliest);
    bool retained = positions_at(input, SOURCE_EARLIEST, earliest, err);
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

bool positions_resolve_start(const struct input *input, int64_t *offsets, struct aw_error *err)
{
    const struct job_position *start = &input->settings->start;
    if (resolve(input, start, SOURCE_EARLIEST, offsets, err) &&
        (start->kind != JOB_AT_OFFSETS || check_retained(input, start, err)))
        return true;
    aw_error_prefix(err, "`start` of %s", input->topic);
    return false;
}

bool positions_resolve_until(const struct input *input, int64_t *offsets, struct aw_error *err)
{
    if (resolve(input, &input->settings->until, SOURCE_END, offsets, err))
        return true;
    aw_error_prefix(err, "`until` of %s", input->topic);
    return false;
}
