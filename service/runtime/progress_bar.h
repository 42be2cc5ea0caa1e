/* The line kept below the log on a terminal: a load of state, an append's head, or `--until-end`.
 */
#pragma once

#include "service/base/time_left.h"
#include "service/runtime/group.h"

/* Zero is a fresh one. */
struct progress_bar {
    uint64_t most_remaining;
    size_t current_input;
    struct time_left time_left;
};

/* Redraws the line, or takes it down if nothing has an end. */
void progress_bar_show(struct progress_bar *bar, const struct metrics *metrics,
                       const struct group *group, bool until_end, int64_t now_ms);
