/* The one loop: consume, transform, produce, commit. */
#pragma once

#include <stdatomic.h>

#include "service/base/sink.h"
#include "service/base/source.h"
#include "service/catalog/catalog.h"
#include "service/metrics/metrics.h"

/* All borrowed. */
struct engine_setup {
    const struct job *job;
    struct source *source;
    struct sink *sink;
    struct catalog *catalog;
    struct metrics_board *board; /* or NULL */
    bool until_end;
    bool ends_process;       /* so a large state is not worth freeing */
    const atomic_bool *stop; /* set to have it commit and return; or NULL */
};

/* Returns true once stopped or, with `until_end`, only at the end. On failure all that came before
 * the cause is committed, if it can be. */
AW_MUST_USE bool engine_run(const struct engine_setup *setup, struct aw_error *err);
