/* Ending the engine's transaction: committing it, or aborting and going back. */
#pragma once

#include "service/engine/driver.h"

enum ending {
    ENDING_COMMITTED, /* or there was nothing to commit */
    ENDING_ABORTED,   /* every lane is given up, and the engine restores its progress */
    ENDING_FAILED,    /* `engine->err` says why; the sink is of no more use */
};

static inline bool transaction_must_end(const struct engine *engine)
{
    return engine->transaction.doomed || engine->sink->full;
}

/* Has the transaction aborted when it next ends. */
void transaction_doom(struct engine *engine, const struct aw_error *cause);

bool transaction_has_progress(const struct engine *engine);

/* Commits what was written, with the marks of the lanes that have moved. */
AW_MUST_USE enum ending transaction_commit(struct engine *engine);

/* Commits marks that need not be of owned lanes. */
AW_MUST_USE enum ending transaction_commit_marks(struct engine *engine,
                                                 const struct placed_mark *marks, size_t count);

AW_MUST_USE enum ending transaction_abort(struct engine *engine);
