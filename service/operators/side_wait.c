#include "service/operators/side_wait.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"

enum {
    /* A commit at each short hold would cost more than it gains. */
    COMMIT_AFTER_MS = 100
};

struct partition_hold {
    struct aw_wait wait;
    int64_t offset; /* of the record that was last held */
};

void side_wait_restore(struct side_wait *wait, const struct assignment *assignment)
{
    side_wait_free(wait);
    *wait = (struct side_wait){aw_allocate(assignment->count, sizeof *wait->holds),
                               assignment->count, 0};
    for (size_t i = 0; i < wait->count; i++)
        wait->holds[i].offset = AW_NO_OFFSET;
}

void side_wait_free(struct side_wait *wait)
{
    free(wait->holds);
}

void side_wait_poll(struct side_wait *wait, struct operator_poll *poll)
{
    if (wait->commit_due_ms == 0 || poll->now_ms < wait->commit_due_ms)
        return;
    wait->commit_due_ms = 0;
    poll->needs_commit = true;
}

enum operator_result side_wait_hold(struct side_wait *wait, const struct input *side,
                                    const struct row *row, enum aw_lookup miss,
                                    struct aw_error *err)
{
    /* No event that is yet to come could match these. */
    if (miss == AW_LOOKUP_NULL_KEY || miss == AW_LOOKUP_TOO_LATE)
        return OPERATOR_DONE;
    struct partition_hold *hold = &wait->holds[row->partition->assignment_index];
    int64_t offset = row->record->offset;
    if (!aw_wait_covers(&hold->wait, offset) &&
        !partition_begin_wait(row->partition, offset, side->settings->wait_ms, &hold->wait, err))
        return OPERATOR_FAILED;
    int64_t now_ms = clock_monotonic_ms();
    if (now_ms >= hold->wait.deadline_ms)
        return OPERATOR_DONE;
    /* What came before it must not stay unseen, in an open transaction, for the whole wait. */
    if (hold->offset != offset && wait->commit_due_ms == 0)
        wait->commit_due_ms = now_ms + COMMIT_AFTER_MS;
    hold->offset = offset;
    return OPERATOR_NOT_YET;
}

uint64_t side_wait_count_held(const struct side_wait *wait, const struct assignment *assignment)
{
    uint64_t held = 0;
    for (size_t i = 0; i < assignment->count; i++) {
        const struct partition *partition = assignment->partitions[i];
        if (partition_record(partition, 0) == NULL ||
            partition_record(partition, 0)->offset != wait->holds[i].offset)
            continue;
        /* News of the partition's end is queued last. */
        held += partition->queued - (partition_record(partition, partition->queued - 1) == NULL);
    }
    return held;
}
