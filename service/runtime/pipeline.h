/* Turns a job into a scheduler and a chain of operators. Nothing else that runs reads `mode`. */
#pragma once

#include "service/consumer/consumer.h"
#include "service/runtime/transaction.h"

struct pipeline {
    struct aw_scheduler *scheduler;
    struct stream_operator *chain; /* it ends with the encoder */
    struct aw_state *state;        /* of the sides that are tables */
    size_t share_count;            /* of its rows */
};

/* The mode as the group's progress stores it. */
enum aw_mode pipeline_mode(const struct job *job);

/* Borrows all. */
struct pipeline pipeline_build(const struct consumer *consumer,
                               const struct aw_group_progress *group,
                               struct transaction *transaction);
void pipeline_free(struct pipeline *pipeline);
