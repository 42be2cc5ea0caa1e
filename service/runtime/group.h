/* The consumer group's progress, for the inputs of a consumer: what is committed, and what to
 * commit first. Calls that fail do so as the source's, or with AW_ERROR_RUNTIME for progress that
 * does not fit the job. */
#pragma once

#include "service/consumer/consumer.h"
#include "service/runtime/transaction.h"

struct group {
    struct consumer *consumer;
    struct aw_group_progress progress; /* as last seen */
    size_t known_inputs;               /* of the consumer's */
};

void group_init(struct group *group, struct consumer *consumer, enum aw_mode mode);
void group_free(struct group *group);

/* Takes up the inputs and partitions that the consumer has gained or let go. True if the topics to
 * subscribe to have changed. */
bool group_follow_inputs(struct group *group);

static inline struct aw_progress *group_committed(const struct group *group,
                                                  const struct partition *partition)
{
    return &group->progress.inputs[partition->input->group_index].committed[partition->number];
}

/* Reads the offsets of all partitions, waiting for no transaction. */
AW_MUST_USE bool group_read_all(struct group *group, struct aw_error *err);

/* Reads those of some, once no transaction holds them. */
AW_MUST_USE bool group_read_stable(struct group *group, const struct assignment *assignment,
                                   struct aw_error *err);

/* Fails if a committed offset is past its partition's end. */
AW_MUST_USE bool group_check_ends(const struct group *group, struct aw_error *err);

/* Whether its `start` and `until` have yet to be resolved and committed. */
bool group_needs_first_commit(const struct group *group, const struct input *input);

/* The partition whose owner makes the input's first commit, for all of its partitions. */
const struct partition *group_first_committer(const struct group *group, const struct input *input);

/* Appends a struct partition_progress for each of the input's partitions. */
AW_MUST_USE bool group_resolve_first(const struct group *group, const struct input *input,
                                     struct aw_buffer *offsets, struct aw_error *err);

void group_record(struct group *group, const struct partition_progress *offsets, size_t count);

/* The offset that `--until-end` waits for the group to commit. */
int64_t group_goal(const struct group *group, const struct partition *partition);

/* The offsets still to be committed before the goal, over all replicas. */
uint64_t group_remaining(const struct group *group);
