/* One topic, as one entry of the job's `inputs` or `sides` reads it. */
#pragma once

#include "service/base/source.h"
#include "service/catalog/catalog.h"
#include "service/metrics/metrics.h"

struct partition;

enum input_state {
    INPUT_UNSEEN, /* the broker has not described it yet */
    INPUT_PRESENT,
    INPUT_DELETED, /* or made again; what was queued of it is dropped */
    INPUT_LET_GO,  /* a pattern's, after that; it has no partitions, and may come back */
};

struct input {
    const struct job_input *settings;
    char *topic;
    uint32_t number; /* the source's, and its index in the consumer */
    enum input_state state;
    bool came_later;  /* a pattern's, which was not there at launch */
    bool is_replayed; /* its records come from the dead letters, not from its partitions */
    bool is_retention_checked;
    uint64_t topic_id;
    int64_t missing_since_ms;
    struct partition **partitions; /* by number; they are added as the topic grows */
    int32_t partition_count;
    struct source *source;
    struct catalog_input *schemas; /* NULL until the runtime opens them */
    size_t group_index;            /* in the group's progress; not for a side */
    struct metrics_input metrics;
    struct log_throttle bad_record_log;
};

static inline bool input_is_side(const struct input *input)
{
    return input->settings->role != JOB_INPUT;
}

/* Whether the consumer group shares out its partitions, and keeps their progress. */
static inline bool input_is_in_group(const struct input *input)
{
    return !input_is_side(input) && !input->is_replayed;
}
