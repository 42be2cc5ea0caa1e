/* Turns a job into a scheduler and a chain of operators. Nothing else that runs reads `mode`. */
#pragma once

#include "service/consumer/consumer.h"
#include "service/runtime/transaction.h"
#include "service/state/folder.h"

struct pipeline {
    struct aw_scheduler *scheduler;
    struct stream_operator *chain; /* it ends with the encoder */
    struct aw_state *state;        /* of the sides that are tables */
    struct state_folder *folder;   /* that has `state`; NULL if it is in memory */
    size_t share_count;            /* of its rows */
};

/* The mode as the group's progress stores it. */
enum aw_mode pipeline_mode(const struct job *job);

/* Borrows all. `folder` may be NULL. */
struct pipeline pipeline_build(const struct consumer *consumer,
                               const struct aw_group_progress *group,
                               struct transaction *transaction, struct state_folder *folder);
void pipeline_free(struct pipeline *pipeline);
