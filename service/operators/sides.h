/* Keeps all of a job's sides read as far as its next stream records need, within `max_state`.
 * lib/join/timing.h has the rules. There the stream is input 0, and side s is input 1 + s. */
#pragma once

#include "service/operators/side.h"

enum {
    /* Timed sides are read ahead of the stream while the state is below this share of `max_state`.
     */
    SIDES_READ_AHEAD_DIVISOR = 2
};

struct sides {
    const struct job *job;
    struct source *source;
    struct side **all; /* in the order in which they are joined */
    size_t count;
    const struct assignment *stream;
    const size_t *stream_places; /* by assignment index, if `stream` is only a part of it */
    struct aw_timing timing;
    /* Those of a task, with which these share `max_state` and the query for the ends. */
    struct sides *next;
    size_t others_bytes;
    bool is_resuming; /* it is not read until its owner has cleared this */
    bool is_asking;   /* for the ends, in this round */
    bool reads_ahead; /* until that has once cost memory that the join needed */
    bool is_checked;  /* for a side with nothing but bad records */
    struct aw_buffer queries;
    int64_t queried_ms;
    int64_t swept_floor;
    int64_t sweep_due_ms;
    uint64_t passed; /* records of the stream or of a side */
};

/* Takes over `all`, and the chains of its sides. */
void sides_init(struct sides *sides, const struct job *job, struct side **all, size_t count);
void sides_free(struct sides *sides);

/* As those of an operator. Only the sides that are joined as of now are prepared. `sides_poll`
 * covers those linked behind too. */
AW_MUST_USE bool sides_prepare(struct sides *sides, struct operator_poll *poll, bool *is_ready,
                               struct aw_error *err);
void sides_restore(struct sides *sides, const struct assignment *stream);
AW_MUST_USE bool sides_poll(struct sides *first, struct operator_poll *poll, struct aw_error *err);
AW_MUST_USE bool sides_resume(struct sides *sides, bool *is_done, struct aw_error *err);
void sides_checkpoint(struct sides *sides);

/* Starts reading the partitions that are not read yet. */
AW_MUST_USE bool sides_open(struct sides *sides, struct aw_error *err);

/* Tells the timing where each partition stands, and has it decide how far each may be read. */
void sides_plan(struct sides *sides);

/* Reads the timed sides again from their starts. */
AW_MUST_USE bool sides_rebuild(struct sides *sides, struct aw_error *err);

/* The next that is being read, of those that are linked. */
struct sides *sides_after(const struct sides *sides);

static inline size_t sides_max_state(const struct sides *sides)
{
    /* A state on disk keeps to it by itself. */
    return sides->all[0]->checkpoint != NULL ? SIZE_MAX
                                             : (size_t)sides->job->enrich.max_state_bytes;
}

size_t sides_own_bytes(const struct sides *sides);
size_t sides_state_bytes(const struct sides *sides); /* with `others_bytes` */

/* Sets `others_bytes` of each that is linked, and gives the bytes of all. */
size_t sides_count_bytes(struct sides *first);

static inline struct aw_watermark *sides_stream_watermark(const struct sides *sides,
                                                          const struct partition *partition)
{
    size_t place = partition->assignment_index;
    if (sides->stream_places != NULL)
        place = sides->stream_places[place];
    return &sides->timing.inputs[0].partitions[place];
}

/* Whether these, or any linked behind them, have yet to be read far enough for a first join. */
bool sides_are_loading(const struct sides *first);

AW_MUST_USE bool sides_fail_for_bad_records(const struct side *side, struct aw_error *err);

/* The offsets that side `index` has yet to read, as far as its ends are known. */
uint64_t sides_offsets_ahead(const struct sides *sides, size_t index);

struct sides_sum {
    size_t keys;
    size_t bytes;
    uint64_t offsets_ahead;
    uint64_t load_total;
    uint64_t load_remaining;
};

/* Of the job's side `index`, with its parts in the tasks that are linked behind `first`. */
struct sides_sum sides_sum(const struct sides *first, size_t index);
