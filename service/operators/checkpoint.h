/* How far a state on disk has read one input or side, saved together with its rows; and whether a
 * start can go on from there. docs/state.md has the reasons for which it cannot. */
#pragma once

#include "lib/join/state.h"
#include "service/consumer/partition.h"

struct checkpoint_partition {
    int64_t next_offset;  /* 0 if the state has nothing of it */
    int64_t first_offset; /* for the owner */
    /* The last record is read again at a start, to show that the topic is still the same. */
    int64_t last_offset;
    uint64_t last_digest;
    int64_t current_ms; /* by the wall clock: no tombstone that it has missed is older */

    int64_t goal; /* an end of the partition, and when it was asked for */
    int64_t goal_ms;
    bool is_confirmed;
    struct aw_partition before; /* of a partition that is open only for that */
};

enum checkpoint_step {
    CHECKPOINT_UNREAD,
    CHECKPOINT_FINDING_SCHEMAS,
    CHECKPOINT_CONFIRMING,
    CHECKPOINT_USABLE,
    CHECKPOINT_EMPTY, /* the owner must drop what it has stored */
};

struct checkpoint {
    struct input *input;
    struct aw_state *state;
    const char *owner; /* borrowed; the input's setting, unless it has several checkpoints */
    enum checkpoint_step step;
    struct checkpoint_partition *partitions;
    int32_t partition_count;
    /* The owner's: the types under which its rows were made, and what else it must know. */
    struct aw_buffer types;
    struct aw_buffer counts;

    int64_t created_ms;
    uint64_t topic_id;
    bool was_deleted;
    struct aw_buffer schemas;
};

/* Borrows both. */
AW_MUST_USE struct checkpoint *checkpoint_create(struct input *input, struct aw_state *state);
void checkpoint_destroy(struct checkpoint *checkpoint);

/* Call it, and poll the consumer, until it is settled; before any partition of the input is read.
 * `types` are those of the current plan. Logs why a checkpoint is of no use. */
AW_MUST_USE bool checkpoint_resume(struct checkpoint *checkpoint, struct aw_bytes types,
                                   struct aw_error *err);

static inline bool checkpoint_is_settled(const struct checkpoint *checkpoint)
{
    return checkpoint->step >= CHECKPOINT_USABLE;
}

/* Whether it has accepted the types, and counts on rows that were made under them. */
static inline bool checkpoint_holds_rows(const struct checkpoint *checkpoint)
{
    return checkpoint->step >= CHECKPOINT_CONFIRMING && checkpoint->partition_count > 0;
}

/* Adds it if need be. */
struct checkpoint_partition *checkpoint_partition(struct checkpoint *checkpoint, int32_t number);

/* The state no longer has anything of that partition, or of any. */
void checkpoint_forget_partition(struct checkpoint *checkpoint, int32_t number);
void checkpoint_forget(struct checkpoint *checkpoint);

/* The state has taken this record, and all before it. */
void checkpoint_note_record(struct checkpoint *checkpoint, const struct record *record);

/* The state has taken all up to the progress of each open partition. */
void checkpoint_note_progress(struct checkpoint *checkpoint);

/* Puts it into the state, for the next save. */
void checkpoint_write(struct checkpoint *checkpoint);

/* Takes it out of the state, for an owner that is going. */
void checkpoint_remove(struct checkpoint *checkpoint);
