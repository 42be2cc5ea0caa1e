/* One step between the scheduler and the encoder. It keeps its own state, and knows nothing of the
 * group or the transaction. docs/architecture.md says how to add one. */
#pragma once

#include "service/operators/batch.h"

enum operator_result {
    OPERATOR_DONE,
    OPERATOR_NOT_YET, /* the row holds its partition, and is offered again in a few milliseconds */
    OPERATOR_BAD,     /* `err` condemns the row's record */
    OPERATOR_FAILED,  /* with AW_ERROR_TRANSIENT the row is offered again; else the job stops */
};

/* The partitions of the inputs that this replica works on, each at its `assignment_index`. */
struct assignment {
    struct partition **partitions;
    struct aw_partition **states; /* of the same, for a scheduler */
    size_t count;
};

struct operator_poll {
    int64_t now_ms;
    bool drained; /* the source had no more records */
    /* Set by any operator. */
    bool progressed;   /* so another round may get further */
    bool needs_commit; /* before it can go on */
    bool has_more;     /* work, for which the runtime must not wait */
    bool is_waiting;   /* as a row that is told "not yet" */
};

/* An implementation embeds this first. All calls but `process` and `destroy` may be NULL. */
struct stream_operator {
    /* Takes up a new plan, which it borrows until the next. Comes before the first row. */
    bool (*bind)(struct stream_operator *self, const struct catalog_plan *plan,
                 struct aw_error *err);
    /* Work that needs no partition, such as loading a side, so that none waits for it. Does a
     * bounded amount, and fails as OPERATOR_FAILED does. It is repeated, and the replica stays out
     * of the group, for as long as it clears `*is_ready`. A run with nothing to do may skip it. */
    bool (*prepare)(struct stream_operator *self, struct operator_poll *poll, bool *is_ready,
                    struct aw_error *err);
    /* Takes `*count` rows, at most BATCH_ROWS, and gives its results to `next`. It leaves in
     * `*count` how many are finished; the result is that of the row after those. It may finish
     * fewer, though at least one, and say OPERATOR_DONE. The others are offered again as they first
     * were, so count and remember only what is finished. */
    enum operator_result (*process)(struct stream_operator *self, struct row *rows, size_t *count,
                                    struct aw_error *err);
    /* Work that no row asks for, such as reading a side. Does a bounded amount before each round,
     * and fails as OPERATOR_FAILED does. */
    bool (*poll)(struct stream_operator *self, struct operator_poll *poll, struct aw_error *err);
    void (*committed)(struct stream_operator *self);
    /* At the start, and after an abort or a rebalance: forget all that was not committed. It
     * borrows the assignment, which is empty from an abort or a revocation until the next call. */
    void (*restore)(struct stream_operator *self, const struct assignment *assignment);
    /* Whether it has work left that follows from what the topics held at launch. */
    bool (*is_behind)(struct stream_operator *self);
    /* The next two only with a state on disk. This one takes up what an earlier process has saved.
     * It is repeated before `prepare`, for as long as one of them clears `*is_done`. */
    bool (*resume)(struct stream_operator *self, bool *is_done, struct aw_error *err);
    /* Before each save: puts into the state all else that `resume` needs. */
    void (*checkpoint)(struct stream_operator *self);
    /* A few times a second. It may set the phase and, where that is still empty, `not_ready`. */
    void (*report)(struct stream_operator *self, struct metrics *metrics, int64_t now_ms);
    void (*destroy)(struct stream_operator *self);
    struct stream_operator *next;
};

/* Ends a `process` that has made `ready` rows ready, and was then stopped by `stop` or came to the
 * end. What stopped it behind the first row is met again when that row is the first. */
static inline enum operator_result operator_forward(struct stream_operator *self, struct row *rows,
                                                    size_t ready, enum operator_result stop,
                                                    size_t *count, struct aw_error *err)
{
    *count = ready;
    return ready > 0 ? self->next->process(self->next, rows, count, err) : stop;
}

/* These make the call on `first` and on each operator after it. */
AW_MUST_USE bool chain_bind(struct stream_operator *first, const struct catalog_plan *plan,
                            struct aw_error *err);
AW_MUST_USE bool chain_prepare(struct stream_operator *first, struct operator_poll *poll,
                               bool *is_ready, struct aw_error *err);
AW_MUST_USE bool chain_poll(struct stream_operator *first, struct operator_poll *poll,
                            struct aw_error *err);
void chain_committed(struct stream_operator *first);
void chain_restore(struct stream_operator *first, const struct assignment *assignment);
bool chain_is_behind(struct stream_operator *first);
AW_MUST_USE bool chain_resume(struct stream_operator *first, bool *is_done, struct aw_error *err);
void chain_checkpoint(struct stream_operator *first);
void chain_report(struct stream_operator *first, struct metrics *metrics, int64_t now_ms);
void chain_destroy(struct stream_operator *first);
