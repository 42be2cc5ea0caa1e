/* Keeps all of a job's sides read as far as its next stream records need, within `max_state`.
 * lib/join/timing.h has the rules. There the stream is input 0, and side s is input 1 + s. */
#pragma once

#include "service/operators/side.h"

struct sides {
    const struct job *job;
    struct source *source;
    struct side **all; /* in the order in which they are joined */
    size_t count;
    const struct assignment *stream;
    struct aw_timing timing;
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

/* As those of an operator. Only the sides that are joined as of now are prepared. */
AW_MUST_USE bool sides_prepare(struct sides *sides, struct operator_poll *poll, bool *is_ready,
                               struct aw_error *err);
void sides_restore(struct sides *sides, const struct assignment *stream);
AW_MUST_USE bool sides_poll(struct sides *sides, struct operator_poll *poll, struct aw_error *err);
AW_MUST_USE bool sides_resume(struct sides *sides, bool *is_done, struct aw_error *err);
void sides_checkpoint(struct sides *sides);

static inline struct aw_watermark *sides_stream_watermark(const struct sides *sides,
                                                          const struct partition *partition)
{
    return &sides->timing.inputs[0].partitions[partition->assignment_index];
}

/* The offsets that side `index` has yet to read, as far as its ends are known. */
uint64_t sides_offsets_ahead(const struct sides *sides, size_t index);
