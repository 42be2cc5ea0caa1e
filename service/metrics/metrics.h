/* What the runtime knows of itself. It updates its own copy with plain stores, and posts it to a
 * board now and then for other threads. */
#pragma once

#include "service/job/job.h"

enum {
    METRICS_UNKNOWN = -1,
    METRICS_COMMIT_BUCKETS = 12,
    METRICS_REASON_SIZE = 256,
};

enum metrics_phase {
    METRICS_STARTING,      /* waiting for the broker, the registry or the group */
    METRICS_LOADING_STATE, /* reading the sides */
    METRICS_RUNNING,
    METRICS_STOPPING,
};

enum metrics_miss {
    METRICS_MISS_NULL_KEY,  /* the stream record has nothing to match by */
    METRICS_MISS_NO_KEY,    /* the side holds no such key, or no event at all */
    METRICS_MISS_TOO_EARLY, /* the side's first event for it is later than the record */
    METRICS_MISS_DELETED,
    METRICS_MISS_TOO_LATE, /* older than the kept history */
    METRICS_MISS_COUNT,
};

/* One topic under one entry of the job. */
struct metrics_input {
    const struct job_input *settings;
    const char *topic;
    uint64_t records_read; /* replays after an abort count again */
    uint64_t bytes_read;
    uint64_t records_filtered;
    uint64_t bad_records[AW_ERROR_KIND_COUNT]; /* from AW_ERROR_FIRST_BAD_RECORD */
    uint64_t skipped_deletes;                  /* with `unwrap` */
    /* Heads of an append, over all replicas, in offsets. */
    uint64_t head_total;
    uint64_t head_remaining;
    uint64_t late_records;
    /* Sides. */
    uint64_t hits;
    uint64_t misses[METRICS_MISS_COUNT];
    uint64_t held_records;
    uint64_t late_events; /* that came after records which they might have joined */
    uint64_t state_keys;
    uint64_t state_bytes;
    uint64_t load_total; /* offsets to read before the state is whole */
    uint64_t load_remaining;
    int64_t load_left_ms; /* an estimate; 0 if there is none */
};

/* A partition that this replica reads. */
struct metrics_partition {
    size_t input; /* an index into the inputs beside it */
    int32_t partition;
    int64_t position; /* the next offset; or METRICS_UNKNOWN, as the next two */
    int64_t committed;
    int64_t end;  /* the high watermark, or a head's stored end */
    bool waiting; /* a side, or an append's later input: what lies ahead of it is not lag */
};

/* Under `emit: changes`. */
struct metrics_changes {
    uint64_t rows;
    uint64_t bytes;
    uint64_t dirty_rows;
    uint64_t rewritten;
    uint64_t restore_remaining;
};

/* A state in `state.dir`. */
struct metrics_disk {
    uint64_t disk_bytes;
    uint64_t memory_bytes;
    uint64_t cache_hits;
    uint64_t cache_misses;
};

struct metrics {
    enum metrics_phase phase;
    char not_ready[METRICS_REASON_SIZE]; /* why; empty when ready */
    bool broker_up;
    bool registry_up;
    uint64_t records_written; /* committed, as the next two */
    uint64_t bytes_written;
    uint64_t dead_letters;
    uint64_t aborts;
    uint64_t rebalances;
    uint64_t commits;
    uint64_t commit_buckets[METRICS_COMMIT_BUCKETS];
    double commit_seconds;
    int64_t last_commit_wall_ms;
    uint64_t registry_requests;
    uint64_t registry_errors;
    uint64_t schema_changes;
    int64_t output_schema_id; /* 0 until there is one */
    int64_t output_schema_version;
    size_t current_input; /* append: the one being emitted */
    struct metrics_changes changes;
    struct metrics_disk disk;
    struct metrics_input *inputs;
    size_t input_count;
    struct metrics_partition *partitions;
    size_t partition_count;
};

/* Counts one commit and its duration. */
void metrics_observe_commit(struct metrics *metrics, double seconds);

/* Where the runtime posts and the HTTP server reads. Any thread may call these. */
struct metrics_board;

/* Borrows `job`. Until the first post it shows a service that is starting. */
AW_MUST_USE struct metrics_board *metrics_board_create(const struct job *job);
void metrics_board_destroy(struct metrics_board *board);

/* Copies `metrics`, allocating only when there are more inputs or partitions than ever
 * before, and borrows its inputs' topics until the next post. A post is also the sign that the main
 * loop turns. */
void metrics_board_post(struct metrics_board *board, const struct metrics *metrics);

/* Copies the field plan, a JSON document, for /status. */
void metrics_board_post_plan(struct metrics_board *board, const char *json);
