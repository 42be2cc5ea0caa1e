/* The one table of metrics: each row gives a name, a type, a help text and where the value is. */
#pragma once

#include "service/metrics/metrics.h"

#define COUNTER_PREFIX "avroweld_"

/* Which series a row has, and what its `offset` is into. */
enum counter_scope {
    COUNTER_BUILD,     /* the constant 1, with labels version, librdkafka, name, mode, guarantee */
    COUNTER_PHASE,     /* one for each `phase`: 1 for the current one */
    COUNTER_COMMITS,   /* the histogram */
    COUNTER_SERVICE,   /* one, from struct metrics_snapshot */
    COUNTER_APPEND,    /* the same, in an append only */
    COUNTER_ENRICH,    /* the same, in a job with sides only */
    COUNTER_CHANGES,   /* the same, under `emit: changes` only */
    COUNTER_DISK,      /* the same, with `state.dir` only */
    COUNTER_INPUT,     /* one for each `topic`, summed from struct metrics_input */
    COUNTER_HEAD,      /* the same, for an append's heads */
    COUNTER_SIDE,      /* by `topic` and `side`, for sides */
    COUNTER_REASON,    /* by `topic` and `reason`, from an array in struct metrics_input */
    COUNTER_CAUSE,     /* by `topic`, `side` and `cause`, likewise */
    COUNTER_INPUT_LAG, /* by `topic` */
    COUNTER_PARTITION_LAG, /* by `topic` and `partition` */
};

enum counter_storage {
    COUNTER_COMPUTED,
    COUNTER_BOOL,
    COUNTER_U64,
    COUNTER_I64,
    COUNTER_SIZE,
    COUNTER_MILLISECONDS, /* an int64_t, shown in seconds */
};

struct counter {
    const char *name; /* after COUNTER_PREFIX */
    const char *type;
    enum counter_scope scope;
    enum counter_storage storage;
    size_t offset;
    const char *help;
};

extern const struct counter counters[];
extern const size_t counter_count;

/* The histogram's upper bounds in seconds. Slower commits count in +Inf alone. */
extern const double counter_commit_bounds[METRICS_COMMIT_BUCKETS];

/* Label values, which /status uses too. */
extern const char *const counter_phase_names[METRICS_STOPPING + 1];
extern const char *const counter_miss_names[METRICS_MISS_COUNT];
