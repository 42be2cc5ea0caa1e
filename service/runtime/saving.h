/* Takes up a state on disk, and saves it. That is apart from transactions: an abort leaves a state
 * as it is, so any moment between two turns will do. */
#pragma once

#include "service/runtime/pipeline.h"

/* Set the first two members, and zero the rest. */
struct saving {
    const struct pipeline *pipeline;
    struct consumer *consumer;

    bool has_resumed;
    bool has_claimed;
};

/* For a pipeline with a folder and a plan. Repeat it until `has_resumed`, before all other work. */
AW_MUST_USE bool saving_resume(struct saving *saving, struct aw_error *err);

AW_MUST_USE bool saving_save_when_due(struct saving *saving, struct aw_error *err);

/* Saves a last time. If the run has not `succeeded`, it is false and leaves `err` as it is. */
AW_MUST_USE bool saving_finish(struct saving *saving, bool succeeded, struct aw_error *err);
