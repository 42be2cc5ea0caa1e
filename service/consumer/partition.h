/* One partition of an input: the records that are queued, and how far it has come. */
#pragma once

#include "lib/join/wait.h"
#include "lib/schedule/scheduler.h"
#include "service/consumer/input.h"

struct partition {
    struct aw_partition state; /* first, as a scheduler hands it back */
    struct input *input;
    int32_t number;
    bool has_leader;
    int64_t launch_end;  /* AW_NO_OFFSET until it is known; 0 if the partition came later */
    int64_t earlier_end; /* the high watermark as it was asked before the last time */
    int64_t end_wall_ms; /* when `state.end` was asked for */
    bool open;           /* its records are wanted */

    /* The runtime's, for an input that is no side. */
    bool assigned; /* to this replica, with its progress restored */
    size_t assignment_index;
    int64_t committed;
    int64_t repeats_until; /* the records before this one have had their results */
    bool owes_offset;      /* the transaction has written for it */

    /* The operators'. */
    bool has_stalled; /* its last batch did not go through whole */
    bool awaits_schema;
    struct aw_wait schema_wait; /* for ids that the registry does not know */
    uint32_t view_number;       /* from 1, under `emit: changes` */

    struct record *queue; /* a ring; its capacity is a power of two */
    size_t queue_capacity;
    size_t queue_first;
    size_t queued;
    size_t queued_bytes;
};

AW_MUST_USE struct partition *partition_create(struct input *input, int32_t number);
void partition_destroy(struct partition *partition);

static inline struct topic_partition partition_id(const struct partition *partition)
{
    return (struct topic_partition){partition->input->number, partition->number};
}

/* Starts reading at the offset of its progress, or with none at the earliest. Both drop whatever
 * is queued. */
AW_MUST_USE bool partition_open(struct partition *partition, struct aw_error *err);
AW_MUST_USE bool partition_close(struct partition *partition, struct aw_error *err);

/* Has an assigned one give its records from `offset` again. Until it is back at `next`, they give
 * no dead letters and nothing is committed for it, so nothing may be written for it either. */
AW_MUST_USE bool partition_rewind(struct partition *partition, int64_t offset, int64_t next,
                                  struct aw_error *err);

/* For an open one. Stopping throws away what the source has prefetched, but keeps the queue. */
AW_MUST_USE bool partition_set_fetching(struct partition *partition, bool fetching,
                                        struct aw_error *err);

/* Takes over a record, or news of the end, from the source. */
void partition_enqueue(struct partition *partition, const struct record *record);

/* The next record, or NULL, which it also tells `state`. News of the end, on the way, moves the
 * progress. */
const struct record *partition_peek(struct partition *partition);

/* The record `index` places behind the next, or NULL if news of the end, or a stored end, comes
 * first. Ask for each index in turn. */
static inline const struct record *partition_record(const struct partition *partition, size_t index)
{
    if (index >= partition->queued)
        return NULL;
    const struct record *record =
        &partition->queue[(partition->queue_first + index) & (partition->queue_capacity - 1)];
    bool is_due = record->kind == RECORD_DATA &&
                  (uint64_t)record->offset < (uint64_t)partition->state.progress.end;
    return is_due ? record : NULL;
}

/* Gives the record `index` places behind the next another timestamp. */
void partition_set_time(struct partition *partition, size_t index, int64_t timestamp_ms);

/* Releases the first `count` records, and moves the progress past them. */
void partition_pass(struct partition *partition, size_t count);

/* Begins a wait at the record at `offset`, asking the source for the partition's end. */
AW_MUST_USE bool partition_begin_wait(const struct partition *partition, int64_t offset,
                                      int64_t duration_ms, struct aw_wait *wait,
                                      struct aw_error *err);
