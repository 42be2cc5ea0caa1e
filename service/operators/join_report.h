/* What a join tells of itself: misses, loading and stalls. */
#pragma once

#include "service/operators/sides.h"

/* Zero is a fresh one. */
struct join_report {
    bool announced_loaded;
    bool has_loaded_once;
    int64_t next_progress_log_ms;
    uint64_t passed_before;
    int64_t moved_ms;
};

/* As `report` of an operator. */
void join_report(struct join_report *report, const struct sides *sides, struct metrics *metrics,
                 int64_t now_ms);

/* Counts a row's miss, and warns of its likely cause. */
void join_report_miss(struct side *side, const struct row *row, enum aw_lookup answer);
const char *join_miss_text(enum aw_lookup answer);
