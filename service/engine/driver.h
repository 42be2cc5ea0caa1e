/* A mode's part in the loop. The engine fetches into lanes, commits and follows the group; the
 * driver opens lanes and decides which held record goes next, using the steps of steps.h. */
#pragma once

#include "lib/modes/ledger.h"
#include "service/engine/engine.h"
#include "service/engine/lane.h"

struct engine;

/* A call that returns false has set `engine->err`. AW_ERROR_TRANSIENT has it repeated later; with
 * any other kind the engine commits what is done and exits. An implementation embeds this first. */
struct driver {
    /* The owned lanes stand closed at their committed marks, after a rebalance or an abort. */
    bool (*resume)(struct driver *self, struct engine *engine);
    /* Called at each turn while running, after new records were put in their lanes. */
    bool (*advance)(struct driver *self, struct engine *engine);
    /* Called after each commit; or NULL. */
    void (*committed)(struct driver *self, struct engine *engine);
    /* Called a few times a second, to add to `engine->metrics`; or NULL. It may set the phase and,
     * where that is still empty, `not_ready`. */
    void (*report)(struct driver *self, struct engine *engine);
    void (*destroy)(struct driver *self);
};

AW_MUST_USE struct driver *merge_driver_create(const struct job *job);
AW_MUST_USE struct driver *append_driver_create(void);
AW_MUST_USE struct driver *enrich_driver_create(const struct job *job);

struct engine_input {
    struct lane **lanes; /* by partition; a survey adds to them, and none is ever removed */
    int32_t lane_count;
    int64_t *ends; /* by partition, from the last survey */
    struct log_throttle bad_record_log;
};

struct transaction {
    size_t records; /* results and dead letters written */
    size_t dead_letters;
    size_t bytes;
    bool hopeless; /* the sink has failed for good */
    bool doomed;   /* the sink wants it aborted */
    int64_t due_ms;
};

enum engine_state {
    ENGINE_CONNECTING,
    ENGINE_PLANNING,  /* waiting for the output schema */
    ENGINE_JOINING,   /* waiting for an assignment */
    ENGINE_RESTORING, /* waiting for committed progress */
    ENGINE_RUNNING,
    ENGINE_FINISHED,
};

struct engine {
    const struct job *job;
    struct source *source;
    struct sink *sink;
    struct catalog *catalog;
    struct catalog_input **schema_inputs;
    struct metrics_board *board;
    bool until_end;
    const atomic_bool *stop;

    enum engine_state state;
    struct driver *driver;
    struct catalog_report schemas; /* `schemas.plan` is there while running */
    struct membership membership;
    struct aw_ledger ledger; /* the whole group's committed progress, as last seen */
    struct engine_input *inputs;
    int64_t **launch_ends; /* by input and partition; 0 for one that was added since */
    struct lane **lanes;   /* of all inputs */
    size_t lane_count;
    struct transaction transaction;
    struct aw_error *err;

    int64_t now_ms;  /* monotonic, read once a turn */
    int64_t wake_ms; /* the next turn waits for records no longer than this; see engine_wake_in */
    bool drained;    /* the last poll took all that the source had */
    bool awaits_schema;
    bool has_run; /* it has been in ENGINE_RUNNING */
    int64_t survey_due_ms;
    int64_t ledger_due_ms;
    int64_t report_due_ms;
    int64_t give_up_ms;                /* once stopping */
    char trouble[METRICS_REASON_SIZE]; /* what the broker last failed to do; empty once it did */
    struct log_throttle trouble_log;
    struct log_throttle abort_log;
    struct log_throttle held_back_log;

    /* Scratch, for one record at a time. */
    struct aw_workspace *workspace;
    struct aw_buffer key;
    struct aw_buffer value;
    struct aw_buffer header_list;
    struct aw_buffer mark_list;

    struct metrics metrics;
    struct aw_buffer partition_list;
    uint64_t most_remaining;
    uint64_t posted_generation;
};

/* Has the next turn come within `delay_ms`, even if no record does. */
static inline void engine_wake_in(struct engine *engine, int64_t delay_ms)
{
    if (engine->now_ms + delay_ms < engine->wake_ms)
        engine->wake_ms = engine->now_ms + delay_ms;
}

static inline bool engine_is_stopping(const struct engine *engine)
{
    return engine->stop != NULL && atomic_load(engine->stop);
}

static inline struct lane *engine_lane(const struct engine *engine, struct place place)
{
    return engine->inputs[place.input].lanes[place.partition];
}

static inline const char *engine_topic(const struct engine *engine, const struct lane *lane)
{
    return engine->job->inputs[lane->place.input].topic;
}
