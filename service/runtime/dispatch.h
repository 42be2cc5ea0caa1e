/* Hands queued records to the operators, in the scheduler's order. */
#pragma once

#include "service/runtime/dead_letter.h"
#include "service/runtime/pipeline.h"

struct dispatcher {
    const struct pipeline *pipeline;
    struct dead_letters dead_letters;
    struct batch batch;
};

struct dispatch {
    int64_t now_ms;
    bool drained; /* the source had no more records */
    /* The outcome. */
    bool has_more;   /* it stopped only to let the runtime have its turn */
    bool is_waiting; /* a record was told "not yet" */
    bool needs_commit;
    bool needs_group_progress;
};

/* Borrows all. */
void dispatcher_init(struct dispatcher *dispatcher, const struct job *job,
                     const struct pipeline *pipeline, struct transaction *transaction);
void dispatcher_free(struct dispatcher *dispatcher);

/* Goes on until nothing gets further. Fails as an operator does. */
AW_MUST_USE bool dispatcher_run(struct dispatcher *dispatcher, const struct assignment *assignment,
                                struct dispatch *dispatch, struct aw_error *err);
