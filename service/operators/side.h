/* One side of a join: reads its topic through a chain of its own, whose last operator it is, into
 * a store or a table. lib/join/store.h and side_table.h have their rules. */
#pragma once

#include "lib/join/side_table.h"
#include "lib/join/store.h"
#include "lib/join/timing.h"
#include "service/base/time_left.h"
#include "service/operators/checkpoint.h"
#include "service/operators/match.h"

enum {
    SIDE_OF_THE_JOB = -1
};

struct side {
    struct stream_operator base;
    struct stream_operator *chain; /* set by the builder; it ends with `base`, and owns the side */
    struct input *input;
    int32_t number;     /* in a task: the one partition that it reads; else SIDE_OF_THE_JOB */
    struct side *whole; /* in a task: the job's side that it is a part of; else itself */
    char *name;         /* of its spaces in a state */
    struct matcher matcher;
    struct evaluator evaluator;
    struct key_reader keys;
    struct aw_buffer stored_types; /* the plan's `types` for the side, as of its state */
    bool is_stale;                 /* they have changed since, so it must be read again */
    struct aw_store *store;        /* NULL in a side that is a table, which has the next two */
    struct aw_state *state;
    struct aw_side_table table;
    /* With `unwrap`, for last_rows.c: in `state` if there is one, and else in a state of its own.
     */
    struct aw_side_table last_rows;
    struct aw_state *last_rows_state;
    struct checkpoint *checkpoint; /* NULL unless it is on disk; `state` is then set too */
    bool timed;                    /* joined by event time */
    bool has_good_record;
    bool has_bad_record;
    int64_t *joined_until; /* timed: the latest stream time joined, by a match key's hash */

    int64_t *starts; /* `start` as resolved at launch, by partition; NULL until then */
    int32_t start_count;
    int32_t open_count; /* partitions being read */
    struct batch batch;
    struct aw_buffer match_texts[BATCH_ROWS];
    struct aw_buffer key_texts[BATCH_ROWS];
    struct aw_buffer sort_keys[BATCH_ROWS];
    struct aw_buffer scratch;

    bool has_seen_a_key;
    uint64_t load_total; /* the offsets that its load had to read */
    struct time_left load_time_left;
    struct log_throttle late_log;
    struct log_throttle miss_logs[METRICS_MISS_COUNT];
};

/* `index` counts among the job's sides. Borrows `input`. */
AW_MUST_USE struct side *side_create(struct input *input, size_t index, int32_t number);

/* The partitions that it is to read: all, or a task's one, or none if its tasks read them. */
static inline int32_t side_partition_count(const struct side *side)
{
    if (side->number != SIDE_OF_THE_JOB)
        return 1;
    return side->input->settings->is_partitioned ? 0 : side->input->partition_count;
}

static inline struct partition *side_partition(const struct side *side, int32_t index)
{
    return side->input->partitions[side->number != SIDE_OF_THE_JOB ? side->number : index];
}

/* Makes a new side, which is joined as of now, a table in `state`, which it borrows. A record with
 * no key is then bad. */
void side_use_table(struct side *side, struct aw_state *state, enum aw_side_order order);

/* Moves a new side, of either kind, to a state on disk, which it borrows. */
void side_use_disk(struct side *side, struct aw_state *state);

size_t side_bytes(const struct side *side);
size_t side_keys(const struct side *side);

/* Starts reading the partitions that are not read yet. */
AW_MUST_USE bool side_open(struct side *side, struct aw_error *err);

/* Both forget its events, so that the next `side_open` reads them again. The first is for a side
 * that is not being read. */
void side_forget(struct side *side);
AW_MUST_USE bool side_empty(struct side *side, struct aw_error *err);

/* Stores queued records for as long as the timing allows, and until the store has `most_bytes`.
 * `index` is its place in the timing. Adds their number to `*passed`. */
AW_MUST_USE bool side_read(struct side *side, struct aw_timing *timing, size_t index,
                           size_t most_bytes, uint64_t *passed, struct aw_error *err);

/* Lets the side tell when an event comes too late for a record. */
void side_note_joined(struct side *side, struct aw_store_key key, int64_t time);
