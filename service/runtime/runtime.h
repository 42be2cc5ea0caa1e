/* The one loop. It alone owns the offsets and the transaction, and decides when to commit, abort,
 * restore and stop. It does not know which scheduler and operators it runs. */
#pragma once

#include <stdatomic.h>

#include "service/base/sink.h"
#include "service/base/source.h"
#include "service/catalog/catalog.h"
#include "service/metrics/metrics.h"
#include "service/state/folder.h"

/* All borrowed. */
struct runtime_setup {
    const struct job *job;
    struct source *source; /* with no topic yet */
    struct sink *sink;
    struct catalog *catalog;
    struct metrics_board *board; /* or NULL */
    struct state_folder
        *folder; /* open; or NULL, to keep the state in memory whatever the job says */
    bool until_end;
    bool replays; /* the dead letters, in place of the inputs; with `until_end` */
    /* May refuse the output, before anything is registered or written; or NULL. */
    bool (*check_output)(const struct job *job, enum compaction compaction, struct aw_error *err);
    bool ends_process;       /* so a large state is not worth freeing */
    const atomic_bool *stop; /* set to have it commit and return; or NULL */
    void **stopped_by; /* gets the source's handle of a bad record that stops the job; or NULL */
};

/* Returns true once stopped or, with `until_end`, only at the end. On failure all that came before
 * the cause is committed, if it can be. */
AW_MUST_USE bool runtime_run(const struct runtime_setup *setup, struct aw_error *err);
