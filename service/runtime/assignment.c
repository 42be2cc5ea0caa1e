#include "service/runtime/assignment.h"

#include <stdlib.h>
#include <sys/param.h>

#include "lib/base/memory.h"
#include "lib/schedule/barrier.h"
#include "service/base/clock.h"
#include "service/consumer/positions.h"

/* False if the group knows of a partition that the consumer does not know yet, or a replay does
 * not know where to stop in it. */
static bool list_partitions(struct assignment *assignment, const struct membership *membership,
                            const struct consumer *consumer)
{
    size_t most = membership->partition_count;
    assignment->partitions =
        aw_reallocate(assignment->partitions, most, sizeof *assignment->partitions);
    assignment->states = aw_reallocate(assignment->states, most, sizeof *assignment->states);
    for (size_t i = 0; i < most; i++) {
        struct topic_partition id = membership->partitions[i];
        const struct input *input = consumer->inputs[id.topic];
        if (input->state == INPUT_LET_GO)
            continue;
        if (id.partition >= input->partition_count ||
            (input == consumer->dead_letters &&
             input->partitions[id.partition]->launch_end == AW_NO_OFFSET))
            return false;
        assignment->partitions[assignment->count++] = input->partitions[id.partition];
    }
    return true;
}

static bool holds(const struct assignment *assignment, const struct partition *partition)
{
    for (size_t i = 0; i < assignment->count; i++) {
        if (assignment->partitions[i] == partition)
            return true;
    }
    return false;
}

static bool is_ours_to_start(const struct assignment *assignment, const struct group *group,
                             const struct input *input)
{
    return group_needs_first_commit(group, input) &&
           holds(assignment, group_first_committer(group, input));
}

/* A first replay looks like one whose group Kafka has forgotten, by default after 7 days. */
static bool warn_of_old_letters(const struct input *letters, struct aw_error *err)
{
    static const int64_t retention_ms = INT64_C(7) * 24 * 60 * 60 * 1000;
    int64_t *earliest = aw_allocate((size_t)letters->partition_count * 2, sizeof *earliest);
    int64_t *recent = earliest + letters->partition_count;
    bool asked = positions_at(letters, SOURCE_EARLIEST, earliest, err) &&
                 positions_at(letters, clock_wall_ms() - retention_ms, recent, err);
    bool has_old = false;
    for (int32_t p = 0; asked && p < letters->partition_count; p++)
        has_old |= recent[p] > earliest[p];
    free(earliest);
    if (has_old)
        log_write(LOG_LEVEL_WARNING,
                  "no earlier replay is on record, and %s has letters that are over 7 days old\n"
                  "  Kafka forgets a replay after offsets.retention.minutes; if there was one "
                  "before that, its letters are now replayed a second time",
                  letters->topic);
    return asked;
}

/* The group lets a member commit for any partition, and fences it once it is out of date. */
static bool commit_first(const struct assignment *assignment, struct group *group,
                         struct transaction *transaction, struct aw_error *err)
{
    const struct consumer *consumer = group->consumer;
    struct aw_buffer list = {0};
    bool alive = true;
    for (size_t i = 0; alive && i < consumer->input_count; i++) {
        const struct input *input = consumer->inputs[i];
        if (is_ours_to_start(assignment, group, input))
            alive = (input != consumer->dead_letters || warn_of_old_letters(input, err)) &&
                    group_resolve_first(group, input, &list, err);
    }
    const struct partition_progress *offsets = (void *)list.data;
    size_t count = list.size / sizeof *offsets;
    if (alive && count > 0) {
        enum ending ending = transaction_commit(transaction, offsets, count, err);
        if (ending == ENDING_COMMITTED)
            group_record(group, offsets, count);
        alive = ending != ENDING_FAILED;
    }
    aw_buffer_free(&list);
    return alive;
}

static size_t count_unstarted(const struct group *group)
{
    size_t count = 0;
    for (size_t i = 0; i < group->consumer->input_count; i++)
        count += group_needs_first_commit(group, group->consumer->inputs[i]);
    return count;
}

/* The job's order, with a pattern's topics in order of name. */
static size_t rank_of(const struct consumer *consumer, const struct input *input)
{
    size_t rank = 0;
    for (size_t i = 0; i < consumer->input_count; i++) {
        const struct input *other = consumer->inputs[i];
        rank += other->settings != input->settings ? other->settings < input->settings
                                                   : strcmp(other->topic, input->topic) < 0;
    }
    return rank;
}

static bool adopt(struct assignment *assignment, const struct group *group, struct aw_error *err)
{
    for (size_t i = 0; i < assignment->count; i++) {
        struct partition *partition = assignment->partitions[i];
        struct aw_partition *state = &partition->state;
        state->input = partition->input->group_index;
        state->rank = rank_of(group->consumer, partition->input);
        if (!aw_group_progress_adopt(&group->progress, state->input, partition->number,
                                     &state->progress, err))
            return false;
        /* Or a letter that is still bad would come round for ever. Another replay may be further.
         */
        if (partition->input == group->consumer->dead_letters)
            state->progress.end = MAX(partition->launch_end, state->progress.offset);
        partition->committed = group_committed(group, partition)->offset;
        partition->assignment_index = i;
        assignment->states[i] = state;
    }
    for (size_t i = 0; i < assignment->count; i++)
        assignment->partitions[i]->assigned = true;
    return true;
}

static enum restoring restore(struct assignment *assignment, struct group *group,
                              struct transaction *transaction, struct aw_error *err)
{
    /* In this order: were our own read first, a first commit in between would look like partitions
     * that were added later. */
    if (!group_read_all(group, err))
        return RESTORING_FAILED;
    size_t unstarted = count_unstarted(group);
    if (!group_read_stable(group, assignment, err))
        return RESTORING_FAILED;
    if (count_unstarted(group) != unstarted)
        return RESTORING_WAITS; /* a first commit has just landed: read it whole */
    if (unstarted > 0 && !commit_first(assignment, group, transaction, err))
        return RESTORING_FAILED;
    if (count_unstarted(group) > 0)
        return RESTORING_WAITS;
    return adopt(assignment, group, err) ? RESTORED : RESTORING_FAILED;
}

enum restoring assignment_restore(struct assignment *assignment,
                                  const struct membership *membership, struct group *group,
                                  struct transaction *transaction, struct aw_error *err)
{
    enum restoring result = list_partitions(assignment, membership, group->consumer)
                                ? restore(assignment, group, transaction, err)
                                : RESTORING_WAITS;
    if (result != RESTORED)
        assignment->count = 0;
    return result;
}

bool assignment_release(struct assignment *assignment, struct aw_error *err)
{
    bool closed = true;
    for (; assignment->count > 0; assignment->count--) {
        struct partition *partition = assignment->partitions[assignment->count - 1];
        closed = partition_close(partition, err) && closed;
        partition->assigned = false;
        partition->repeats_until = 0;
        partition->owes_offset = false;
    }
    return closed;
}

void assignment_free(struct assignment *assignment)
{
    free(assignment->partitions);
    free(assignment->states);
}

static bool has_moved(const struct partition *partition)
{
    int64_t offset = partition->state.progress.offset;
    return partition->owes_offset ||
           (offset != partition->committed && offset >= partition->repeats_until);
}

size_t assignment_list_moved(const struct assignment *assignment, struct aw_buffer *offsets)
{
    offsets->size = 0;
    for (size_t i = 0; i < assignment->count; i++) {
        struct partition *partition = assignment->partitions[i];
        struct partition_progress moved = {partition, partition->state.progress};
        if (has_moved(partition))
            aw_buffer_append(offsets, &moved, sizeof moved);
    }
    return offsets->size / sizeof(struct partition_progress);
}

bool assignment_has_moved(const struct assignment *assignment)
{
    for (size_t i = 0; i < assignment->count; i++) {
        if (has_moved(assignment->partitions[i]))
            return true;
    }
    return false;
}
