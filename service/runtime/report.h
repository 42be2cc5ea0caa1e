/* What the runtime shows of itself: metrics, readiness and the terminal's progress line. */
#pragma once

#include "service/runtime/group.h"
#include "service/runtime/heads.h"
#include "service/runtime/pipeline.h"
#include "service/runtime/progress_bar.h"

struct report {
    /* Borrowed. */
    struct metrics_board *board; /* or NULL */
    const struct group *group;
    const struct pipeline *pipeline;
    const struct catalog_report *schemas;
    bool until_end;

    struct metrics metrics;
    char trouble[METRICS_REASON_SIZE]; /* what the broker last failed to do; empty once it did */
    bool has_run;                      /* set once the job has first been able to process */
    bool is_preparing;                 /* the operators are, before the group is joined */
    int64_t due_ms;
    struct heads heads;
    struct aw_buffer input_list;
    struct aw_buffer partition_list;
    struct progress_bar bar;
    uint64_t posted_generation;
    struct log_throttle trouble_log;
    struct log_throttle held_back_log;
};

/* Notes that the broker failed to do something, which makes the service not ready. */
void report_trouble(struct report *report, const struct aw_error *cause);
void report_no_trouble(struct report *report);

/* Posts to the board, a few times a second at most. */
void report_post(struct report *report, bool is_stopping);

/* Warns of partitions that have been read as far as they can be, and are still waited for. */
void report_held_back(struct report *report);

/* Takes down the progress line, logs the totals, and frees the report. */
void report_finish(struct report *report);
