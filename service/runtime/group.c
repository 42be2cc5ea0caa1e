#include "service/runtime/group.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/consumer/positions.h"

void group_init(struct group *group, struct consumer *consumer, enum aw_mode mode)
{
    *group = (struct group){.consumer = consumer};
    aw_group_progress_init(&group->progress, mode);
}

void group_free(struct group *group)
{
    aw_group_progress_free(&group->progress);
}

bool group_follow_inputs(struct group *group)
{
    bool changed = false;
    for (size_t i = 0; i < group->consumer->input_count; i++) {
        struct input *input = group->consumer->inputs[i];
        if (!input_is_in_group(input))
            continue;
        if (i >= group->known_inputs)
            input->group_index = aw_group_progress_add(&group->progress, input->topic);
        struct aw_group_progress_input *entry = &group->progress.inputs[input->group_index];
        changed |= (input->partition_count > 0) != (entry->partition_count > 0);
        if (input->partition_count == 0)
            entry->partition_count = 0;
        aw_group_progress_widen(&group->progress, input->group_index, input->partition_count);
    }
    group->known_inputs = group->consumer->input_count;
    return changed;
}

static bool read_committed(struct group *group, struct partition *const *partitions, size_t total,
                           bool stable, struct aw_error *err)
{
    struct source *source = group->consumer->source;
    struct committed_query *queries = aw_allocate(total, sizeof *queries);
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        if (input_is_in_group(partitions[i]->input))
            queries[count++].of = partition_id(partitions[i]);
    }
    bool read = source->read_committed(source, queries, count, stable, err);
    for (size_t i = 0; read && i < count; i++)
        *group_committed(group, consumer_partition(group->consumer, queries[i].of)) =
            queries[i].progress;
    free(queries);
    return read && aw_group_progress_check(&group->progress, err);
}

bool group_read_all(struct group *group, struct aw_error *err)
{
    const struct consumer *consumer = group->consumer;
    if (!read_committed(group, consumer->partitions, consumer->partition_count, false, err))
        return false;
    /* Our own last commit may not show yet. */
    for (size_t i = 0; i < consumer->partition_count; i++) {
        const struct partition *partition = consumer->partitions[i];
        if (partition->assigned && partition->committed != AW_NO_OFFSET) {
            *group_committed(group, partition) = partition->state.progress;
            group_committed(group, partition)->offset = partition->committed;
        }
    }
    return true;
}

bool group_read_stable(struct group *group, const struct assignment *assignment,
                       struct aw_error *err)
{
    return read_committed(group, assignment->partitions, assignment->count, true, err);
}

/* Fetching would find this out too, but a run that is past its goal need not fetch. */
bool group_check_ends(const struct group *group, struct aw_error *err)
{
    for (size_t i = 0; i < group->consumer->partition_count; i++) {
        const struct partition *partition = group->consumer->partitions[i];
        if (!input_is_in_group(partition->input) || !partition->has_leader)
            continue;
        const struct aw_progress *committed = group_committed(group, partition);
        if (committed->offset > partition->state.end && !aw_progress_done(committed))
            return AW_FAIL(
                err, AW_ERROR_RUNTIME,
                "this job has read %s partition %d up to offset %" PRId64
                ", but it ends at %" PRId64 "\n"
                "  the topic was recreated or truncated; move its offsets with `avroweld reset`",
                partition->input->topic, partition->number, committed->offset,
                partition->state.end);
    }
    return true;
}

/* An append stores all its inputs' starts and ends at once. */
static bool starts_whole(const struct group *group)
{
    return group->progress.mode == AW_MODE_APPEND;
}

/* A pattern's `start` is for the topics that it had at the job's first start. */
static bool starts_at_earliest(const struct group *group, const struct input *input)
{
    bool earliest = input->came_later || input->settings->start.kind == JOB_AT_EARLIEST;
    for (size_t i = 0; !earliest && i < group->consumer->input_count; i++) {
        const struct input *other = group->consumer->inputs[i];
        earliest = other->settings == input->settings && other->partition_count > 0 &&
                   aw_group_progress_has_started(&group->progress, other->group_index);
    }
    return earliest;
}

bool group_needs_first_commit(const struct group *group, const struct input *input)
{
    if (!input_is_in_group(input) || input->partition_count == 0 ||
        aw_group_progress_has_started(&group->progress, input->group_index))
        return false;
    /* A partition with no offset starts at earliest anyway, so that need not wait for a leader. */
    bool has_leader = false;
    for (int32_t p = 0; p < input->partition_count; p++)
        has_leader |= input->partitions[p]->has_leader;
    return has_leader || starts_whole(group) || !starts_at_earliest(group, input);
}

const struct partition *group_first_committer(const struct group *group, const struct input *input)
{
    const struct consumer *consumer = group->consumer;
    if (starts_whole(group))
        return consumer->inputs[0]->partitions[0];
    /* The topics of a pattern start together, unless they start at earliest in any case. */
    for (size_t i = 0; !starts_at_earliest(group, input) && i < consumer->input_count; i++) {
        const struct input *other = consumer->inputs[i];
        if (other->settings == input->settings && other->partition_count > 0 &&
            !other->came_later && strcmp(other->topic, input->topic) < 0)
            input = other;
    }
    return input->partitions[0];
}

bool group_resolve_first(const struct group *group, const struct input *input,
                         struct aw_buffer *offsets, struct aw_error *err)
{
    bool is_head = input->settings->is_head;
    int64_t *starts = aw_allocate((size_t)input->partition_count * 2, sizeof *starts);
    int64_t *ends = starts + input->partition_count;
    bool resolved =
        (starts_at_earliest(group, input) ? positions_at(input, SOURCE_EARLIEST, starts, err)
                                          : positions_resolve_start(input, starts, err)) &&
        (!is_head || positions_resolve_until(input, ends, err));
    for (int32_t p = 0; resolved && p < input->partition_count; p++) {
        struct partition_progress first = {
            input->partitions[p],
            aw_group_progress_first(&group->progress, input->group_index, p, starts[p],
                                    is_head ? ends[p] : AW_NO_OFFSET)};
        if (first.progress.offset != AW_NO_OFFSET)
            aw_buffer_append(offsets, &first, sizeof first);
        else if (starts_whole(group))
            resolved = positions_fail_for_leader(first.partition, err);
    }
    free(starts);
    return resolved;
}

void group_record(struct group *group, const struct partition_progress *offsets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *group_committed(group, offsets[i].partition) = offsets[i].progress;
}

int64_t group_goal(const struct group *group, const struct partition *partition)
{
    int64_t stored_end = group_committed(group, partition)->end;
    if (stored_end != AW_NO_OFFSET)
        return stored_end;
    if (partition->input->settings->is_head)
        return 0;
    /* With no leader so far, any offset falls short. */
    return partition->launch_end != AW_NO_OFFSET ? partition->launch_end : INT64_MAX;
}

uint64_t group_remaining(const struct group *group)
{
    uint64_t remaining = 0;
    for (size_t i = 0; i < group->consumer->partition_count; i++) {
        const struct partition *partition = group->consumer->partitions[i];
        if (!input_is_in_group(partition->input))
            continue;
        int64_t committed = group_committed(group, partition)->offset;
        int64_t goal = group_goal(group, partition);
        int64_t left = goal == INT64_MAX ? 1 : goal - (committed > 0 ? committed : 0);
        remaining += left > 0 ? (uint64_t)left : 0;
    }
    return remaining;
}
