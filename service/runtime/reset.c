#include "service/runtime/reset.h"

#include <stdlib.h>
#include <sys/param.h>

#include "lib/base/memory.h"
#include "lib/schedule/barrier.h"
#include "service/consumer/metadata.h"
#include "service/consumer/positions.h"

static bool is_moved(const struct reset *reset, const struct input *input)
{
    return !input_is_side(input) &&
           (reset->topic == NULL || strcmp(reset->topic, input->topic) == 0);
}

static bool check_topic(const struct reset *reset, const struct consumer *consumer,
                        struct aw_error *err)
{
    for (size_t i = 0; i < consumer->input_count; i++) {
        if (is_moved(reset, consumer->inputs[i]))
            return true;
    }
    return AW_FAIL(err, AW_ERROR_USAGE,
                   "--input %.250s is not an input of this job\n"
                   "  name a topic of `inputs`; a side has no progress to move",
                   reset->topic);
}

/* An append that has not started gets its ends now, as it would at its first start. */
static bool store_ends(struct group *group, struct aw_error *err)
{
    const struct consumer *consumer = group->consumer;
    struct aw_buffer first = {0};
    bool resolved = true;
    for (size_t i = 0; resolved && i < consumer->input_count; i++) {
        if (group_needs_first_commit(group, consumer->inputs[i]))
            resolved = group_resolve_first(group, consumer->inputs[i], &first, err);
    }
    if (resolved)
        group_record(group, (void *)first.data, first.size / sizeof(struct partition_progress));
    aw_buffer_free(&first);
    return resolved;
}

static bool move(const struct partition *partition, int64_t target, struct aw_progress *progress,
                 struct aw_error *err)
{
    if (target == AW_NO_OFFSET)
        return positions_fail_for_leader(partition, err);
    if (progress->start == AW_NO_OFFSET)
        return AW_FAIL(err, AW_ERROR_RUNTIME,
                       "Kafka has forgotten where the head %s ends, so it cannot be read again\n"
                       "  move the other inputs with --input, or give the job a new `name`",
                       partition->input->topic);
    /* A head that was made again may never reach its old end. */
    progress->end = MIN(progress->end, partition->state.end);
    progress->offset = progress->end != AW_NO_OFFSET ? MIN(target, progress->end) : target;
    progress->start = MIN(progress->start, progress->offset);
    progress->first = MIN(progress->first, progress->offset);
    progress->bad_run = 0;
    progress->memo = 0;
    return true;
}

static bool resolve_input(struct reset *reset, const struct group *group, const struct input *input,
                          struct aw_error *err)
{
    bool moves = is_moved(reset, input);
    int64_t *targets = aw_allocate((size_t)input->partition_count, sizeof *targets);
    bool resolved = !moves || positions_at(input, reset->time_ms, targets, err);
    for (int32_t p = 0; resolved && p < input->partition_count; p++) {
        struct partition_progress next = {.partition = input->partitions[p]};
        resolved =
            aw_group_progress_adopt(&group->progress, input->group_index, p, &next.progress, err) &&
            (!moves || move(next.partition, targets[p], &next.progress, err));
        /* Which input's turn it is then follows from the heads' offsets alone. */
        next.progress.phase = 0;
        if (resolved && next.progress.offset != AW_NO_OFFSET)
            aw_buffer_append(&reset->offsets, &next, sizeof next);
    }
    free(targets);
    return resolved;
}

bool reset_resolve(struct reset *reset, struct group *group, struct aw_error *err)
{
    struct consumer *consumer = group->consumer;
    reset->offsets.size = 0;
    if (!metadata_match_patterns(consumer, err) || !check_topic(reset, consumer, err) ||
        !metadata_refresh_partitions(consumer, err))
        return false;
    (void)group_follow_inputs(group);
    struct assignment all = {.partitions = consumer->partitions,
                             .count = consumer->partition_count};
    /* An append's inputs wait for one another, so all their offsets are written. */
    bool has_heads = consumer->inputs[0]->settings->is_head;
    bool resolved = metadata_refresh_ends(consumer, err) && group_read_stable(group, &all, err) &&
                    (!has_heads || store_ends(group, err));
    for (size_t i = 0; resolved && i < consumer->input_count; i++) {
        const struct input *input = consumer->inputs[i];
        if (is_moved(reset, input) || (has_heads && !input_is_side(input)))
            resolved = resolve_input(reset, group, input, err);
    }
    return resolved;
}
