/* Decides which partitions to fetch, and whose records go next. It sees offsets and times alone.
 *
 * A round: bring each partition's state up to date, call `begin_round`, and start or stop fetching
 * as it says. Then, until `next` gives NULL, process the partition that it gives and update that.
 */
#pragma once

#include "lib/schedule/group_progress.h"

struct aw_partition {
    /* The caller keeps these current. */
    size_t input;                /* its topic's index in the group's progress */
    size_t rank;                 /* its topic's place in the job's order */
    struct aw_progress progress; /* `offset` is the next to process */
    int64_t fetched;             /* the offset after the last one received */
    int64_t end;                 /* the high watermark, as last asked */
    uint64_t received;           /* records, ever */
    bool fetching;
    bool at_end;       /* nothing is queued, and the last thing received was its end */
    bool has_record;   /* one is queued... */
    int64_t next_time; /* ...with this timestamp */
    bool blocked;      /* that record cannot go in this round */

    /* The scheduler's answers. */
    bool wanted;     /* its records may be fetched and queued */
    bool is_awaited; /* the others wait for its next record */
    bool paused;     /* it keeps its queue, but leaves the fetches to others for a while */
};

/* The partitions that are assigned to this replica. The scheduler borrows the list for the round.
 */
struct aw_round {
    struct aw_partition *const *partitions;
    size_t count;
    int64_t now_ms;
    /* Set by the scheduler, when replicas wait for one another. */
    bool needs_commit;
    bool needs_group_progress;
};

/* An implementation embeds this first. */
struct aw_scheduler {
    void (*begin_round)(struct aw_scheduler *self, struct aw_round *round);
    /* The partition's records go until one is later than `*until`, or has to wait. */
    struct aw_partition *(*next)(struct aw_scheduler *self, int64_t *until);
    void (*destroy)(struct aw_scheduler *self);
    size_t current_input; /* where inputs go one after another, the one whose turn it is */
};

/* Records go as they arrive, and no input starves another. */
AW_MUST_USE struct aw_scheduler *aw_arrival_scheduler(void);

/* The earliest next record goes, once every partition has one or is at its end. */
AW_MUST_USE struct aw_scheduler *aw_time_scheduler(void);

/* One input after another, over all replicas. Borrows `group`. */
AW_MUST_USE struct aw_scheduler *aw_append_scheduler(const struct aw_group_progress *group);

/* For a scheduler that puts no order on its partitions: takes the next one with a record off the
 * front of `round`, or gives NULL. */
static inline struct aw_partition *aw_round_take_any(struct aw_round *round, int64_t *until)
{
    *until = INT64_MAX;
    while (round->count > 0) {
        struct aw_partition *partition = *round->partitions++;
        round->count--;
        if (partition->has_record)
            return partition;
    }
    return NULL;
}
