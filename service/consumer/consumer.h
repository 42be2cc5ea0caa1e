/* The topics that a job reads, and a queue for each of their partitions. It takes records from the
 * source within a bound on memory, and decides nothing about their order. */
#pragma once

#include "service/consumer/partition.h"

/* Calls that fail do so as the source's. */
struct consumer {
    const struct job *job;
    struct source *source;
    struct input **inputs; /* those that the job names, in its order; `output`; its patterns' */
    size_t input_count;
    struct input *output;       /* if the job reads it. It counts as a side, but has no schemas */
    struct input *dead_letters; /* in a replay. It has no schemas either */
    struct partition **partitions; /* of all inputs */
    size_t partition_count;
    bool has_launched;       /* so that a topic or partition that is new came later */
    bool has_deletions;      /* an input is INPUT_DELETED */
    struct aw_error failure; /* for the next poll, so that the records before it can go */
    struct log_throttle leader_log;
};

/* Borrows both. Asks the broker nothing. Free it even if this fails. */
AW_MUST_USE bool consumer_init(struct consumer *consumer, const struct job *job,
                               struct source *source, struct aw_error *err);
void consumer_free(struct consumer *consumer);

/* Has a new consumer read the job's dead letters in place of its inputs. */
AW_MUST_USE bool consumer_replay(struct consumer *consumer, struct aw_error *err);

/* Adds an input for a topic, and borrows `settings`. */
AW_MUST_USE bool consumer_add_input(struct consumer *consumer, const struct job_input *settings,
                                    const char *topic, struct aw_error *err);

/* Adds partitions, up to `count`. */
void consumer_widen(struct consumer *consumer, struct input *input, int32_t count);

/* Drops the input's partitions, which are closed. */
void consumer_let_go(struct consumer *consumer, struct input *input);

/* Closes the input's partitions, so that no record of a successor passes for one of its own. */
AW_MUST_USE bool consumer_note_deletion(struct consumer *consumer, struct input *input,
                                        struct aw_error *err);

static inline struct partition *consumer_partition(const struct consumer *consumer,
                                                   struct topic_partition id)
{
    return consumer->inputs[id.topic]->partitions[id.partition];
}

/* Queues some records, waiting only for the first. `*drained` says that the source had no more. */
AW_MUST_USE bool consumer_poll(struct consumer *consumer, int timeout_ms, bool *drained,
                               struct aw_error *err);

/* Stops fetching the partitions that are paused or hold more than their share, and starts again. */
AW_MUST_USE bool consumer_bound_queues(struct consumer *consumer, struct aw_error *err);
