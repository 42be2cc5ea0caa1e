#include "lib/schedule/barrier.h"

/* How many partitions the input had at the first commit; all, if no metadata is left to say. */
static int64_t first_partitions(const struct aw_group_progress_input *input)
{
    for (int32_t p = 0; p < input->partition_count; p++) {
        if (input->committed[p].mode == AW_MODE_APPEND)
            return input->committed[p].partitions;
    }
    return input->partition_count;
}

static bool head_is_done(const struct aw_group_progress_input *head)
{
    int64_t partitions = first_partitions(head);
    if (partitions > head->partition_count)
        return false;
    for (int32_t p = 0; p < partitions; p++) {
        if (!aw_progress_done(&head->committed[p]))
            return false;
    }
    return true;
}

size_t aw_append_phase(const struct aw_group_progress *group, size_t known)
{
    size_t last = group->input_count - 1;
    size_t phase = known;
    for (size_t i = 0; i <= last; i++) {
        for (int32_t p = 0; p < group->inputs[i].partition_count; p++) {
            size_t stamped = (size_t)group->inputs[i].committed[p].phase;
            if (stamped > phase && stamped <= last)
                phase = stamped;
        }
    }
    while (phase < last && head_is_done(&group->inputs[phase]))
        phase++;
    return phase;
}

bool aw_append_may_emit(struct aw_progress *progress, size_t input, size_t phase)
{
    progress->phase = (int64_t)phase;
    return input == phase && !aw_progress_done(progress);
}

bool aw_append_reach(struct aw_progress *progress, int64_t offset)
{
    if (progress->end == AW_NO_OFFSET || offset < progress->end)
        return true;
    progress->offset = progress->end;
    return false;
}

static bool complete_progress(const struct aw_group_progress *group, size_t input,
                              int32_t partition, struct aw_progress *progress, struct aw_error *err)
{
    progress->partitions = first_partitions(&group->inputs[input]);
    bool added_later = partition >= progress->partitions;
    if (input + 1 == group->input_count) {
        if (added_later || progress->offset != AW_NO_OFFSET)
            return true;
    } else if (added_later || aw_append_phase(group, 0) > input) {
        /* Nothing of it is to be emitted. No start means that its real end is forgotten. */
        progress->offset = progress->offset != AW_NO_OFFSET ? progress->offset : 0;
        progress->start = added_later ? 0 : AW_NO_OFFSET;
        progress->end = 0;
        return true;
    }
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "the stored progress of %s partition %d was deleted or reset, while that of "
                   "other partitions was not\n"
                   "  reset the group's offsets for all inputs, or give the job a new `name`",
                   group->inputs[input].topic, partition);
}

bool aw_group_progress_adopt(const struct aw_group_progress *group, size_t input, int32_t partition,
                             struct aw_progress *progress, struct aw_error *err)
{
    *progress = group->inputs[input].committed[partition];
    if (progress->mode != AW_MODE_UNKNOWN)
        return true;
    progress->mode = group->mode;
    if (group->mode != AW_MODE_APPEND)
        return true;
    progress->order = aw_group_progress_order(group);
    return complete_progress(group, input, partition, progress, err);
}

static uint64_t distance(int64_t from, int64_t to)
{
    return to > from ? (uint64_t)(to - from) : 0;
}

struct aw_head_progress aw_append_head_progress(const struct aw_group_progress *group, size_t input,
                                                const int64_t *present_ends)
{
    const struct aw_group_progress_input *head = &group->inputs[input];
    int64_t partitions = first_partitions(head);
    struct aw_head_progress progress = {0};
    for (int32_t p = 0; p < head->partition_count; p++) {
        const struct aw_progress *committed = &head->committed[p];
        if (p >= partitions) {
            progress.late += distance(0, present_ends[p]);
        } else if (committed->end != AW_NO_OFFSET && committed->start != AW_NO_OFFSET) {
            progress.total += distance(committed->start, committed->end);
            progress.remaining += distance(committed->offset, committed->end);
            progress.late += distance(committed->end, present_ends[p]);
        }
    }
    return progress;
}
