/* A side's `wait`: holds a row that has missed, and its partition, until the match comes or the
 * time has passed. */
#pragma once

#include "lib/join/store.h"
#include "service/operators/operator.h"

/* Zero is a fresh one. */
struct side_wait {
    struct partition_hold *holds; /* by assignment index */
    size_t count;
    int64_t commit_due_ms; /* 0 when no commit is owed */
};

/* As those of an operator. */
void side_wait_restore(struct side_wait *wait, const struct assignment *assignment);
void side_wait_poll(struct side_wait *wait, struct operator_poll *poll);
void side_wait_free(struct side_wait *wait);

/* For a row that has missed in `side`: OPERATOR_NOT_YET while it is held, and
 * OPERATOR_DONE once the miss stands. */
AW_MUST_USE enum operator_result side_wait_hold(struct side_wait *wait, const struct input *side,
                                                const struct row *row, enum aw_lookup miss,
                                                struct aw_error *err);

/* The records that are held, and those queued behind them. */
uint64_t side_wait_count_held(const struct side_wait *wait, const struct assignment *assignment);
