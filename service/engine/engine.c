#include "service/engine/engine.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/engine/partitions.h"
#include "service/engine/report.h"
#include "service/engine/transaction.h"
#include "service/kafka/progress.h"

enum {
    BATCH_RECORDS = 512,
    IDLE_WAIT_MS = 100,
    STARTING_WAIT_MS = 5,
    TROUBLE_WAIT_MS = 100,
    SURVEY_INTERVAL_MS = 5000,
    SURVEY_RETRY_MS = 1000,
    GOAL_POLL_MS = 100,
};

static bool refresh_schemas(struct engine *engine)
{
    return catalog_refresh(engine->catalog, &engine->schemas, engine->err);
}

static bool connect_all(struct engine *engine)
{
    if (!partitions_launch(engine))
        return false;
    enum sink_result opened = engine->sink->open(engine->sink, engine->err);
    if (opened != SINK_DONE)
        return false;
    report_no_trouble(engine);
    catalog_allow_publishing(engine->catalog, !aw_ledger_is_founded(&engine->ledger, 0));
    engine->survey_due_ms = engine->now_ms + SURVEY_INTERVAL_MS;
    engine->state = ENGINE_PLANNING;
    return true;
}

/* No record is carried across a rebalance: all is committed or aborted, and then restored. */
static bool follow_group(struct engine *engine)
{
    struct membership *membership = &engine->membership;
    uint64_t epoch = membership->epoch;
    if (!engine->source->attend_group(engine->source, membership, engine->err))
        return false;
    if (!membership->revoking && membership->epoch == epoch)
        return true;
    if (engine->state == ENGINE_RUNNING) {
        bool still_ours = !membership->lost && membership->epoch == epoch;
        if (!still_ours)
            log_write(LOG_LEVEL_WARNING, "the group has gone on without this replica; rejoining");
        if ((still_ours ? transaction_commit(engine) : transaction_abort(engine)) ==
                ENDING_FAILED ||
            !partitions_disown(engine, engine->err))
            return false;
    }
    engine->state = membership->revoking ? ENGINE_JOINING : ENGINE_RESTORING;
    if (membership->revoking) {
        engine->source->surrender(engine->source);
        return true;
    }
    engine->metrics.rebalances++;
    if (engine->board != NULL)
        log_write(LOG_LEVEL_INFO, "assigned %zu partitions", membership->place_count);
    return true;
}

AW_FLATTEN static bool take_records(struct engine *engine, int64_t timeout_ms)
{
    struct record records[BATCH_RECORDS];
    size_t count = 0;
    if (!engine->source->poll(engine->source, records, BATCH_RECORDS, (int)timeout_ms, &count,
                              engine->err))
        return false;
    /* After a wait the source gives only the first record, and more are likely behind it. */
    engine->drained = count < BATCH_RECORDS && (count != 1 || timeout_ms == 0);
    if (!engine->drained)
        engine_wake_in(engine, 0);
    for (size_t i = 0; i < count; i++) {
        const struct record *record = &records[i];
        struct metrics_input *metrics = &engine->metrics.inputs[record->place.input];
        metrics->records_read += record->handle != NULL;
        metrics->bytes_read += record->key.size + record->value.size;
        lane_hold(engine_lane(engine, record->place), record);
    }
    return true;
}

static bool regulate_lanes(struct engine *engine)
{
    struct lane_load load = lane_load_of(engine->lanes, engine->lane_count);
    for (size_t i = 0; i < engine->lane_count; i++) {
        if (!lane_regulate(engine->lanes[i], load, engine->err))
            return false;
    }
    return true;
}

/* Whether every owned lane has come to its goal, and if so whether that is yet to be committed. */
static bool is_share_done(const struct engine *engine, bool *uncommitted)
{
    *uncommitted = false;
    for (size_t i = 0; i < engine->lane_count; i++) {
        const struct lane *lane = engine->lanes[i];
        int64_t goal = partitions_goal(engine, lane->place);
        if (lane->owned && lane->mark.offset < goal)
            return false;
        *uncommitted |= lane->owned && lane->committed < goal;
    }
    return true;
}

static bool finish_at_goal(struct engine *engine)
{
    bool uncommitted = false;
    if (!is_share_done(engine, &uncommitted))
        return true;
    if (uncommitted)
        return transaction_commit(engine) != ENDING_FAILED;
    if (partitions_remaining(engine) > 0 && engine->now_ms >= engine->ledger_due_ms) {
        engine->ledger_due_ms = engine->now_ms + GOAL_POLL_MS;
        if (!partitions_refresh_ledger(engine))
            return false;
    }
    if (partitions_remaining(engine) > 0)
        return true;
    enum ending ending = transaction_commit(engine);
    if (ending == ENDING_COMMITTED)
        engine->state = ENGINE_FINISHED;
    return ending != ENDING_FAILED;
}

static bool commit_when_due(struct engine *engine)
{
    const struct transaction *transaction = &engine->transaction;
    if (transaction_must_end(engine) || engine->now_ms >= transaction->due_ms)
        return transaction_commit(engine) != ENDING_FAILED;
    if (transaction_has_progress(engine))
        engine_wake_in(engine, transaction->due_ms - engine->now_ms);
    return true;
}

static bool survey_when_due(struct engine *engine)
{
    /* It may wait for the broker, so never with a transaction open. */
    if (engine->now_ms < engine->survey_due_ms || engine->transaction.records > 0)
        return true;
    bool surveyed = partitions_survey(engine);
    engine->survey_due_ms =
        clock_monotonic_ms() + (surveyed ? SURVEY_INTERVAL_MS : SURVEY_RETRY_MS);
    if (!surveyed)
        return false;
    report_no_trouble(engine);
    report_held_back(engine);
    return true;
}

/* Notes a transient failure. False for any other. */
static bool tolerate(struct engine *engine)
{
    if (engine->err->kind != AW_ERROR_TRANSIENT)
        return false;
    report_trouble(engine, engine->err);
    if (engine->survey_due_ms > engine->now_ms + SURVEY_RETRY_MS)
        engine->survey_due_ms = engine->now_ms + SURVEY_RETRY_MS;
    return true;
}

static bool process(struct engine *engine, int64_t wait_ms)
{
    engine->has_run = true;
    engine->awaits_schema = false;
    if (!take_records(engine, wait_ms))
        return false;
    if (wait_ms > 0)
        engine->now_ms = clock_monotonic_ms();
    /* A driver that waits for the broker must not keep the lanes from being bounded, or its work
     * from being committed. */
    if (!engine->driver->advance(engine->driver, engine) && !tolerate(engine))
        return false;
    if (!regulate_lanes(engine) || !commit_when_due(engine))
        return false;
    return !engine->until_end || engine->state != ENGINE_RUNNING || finish_at_goal(engine);
}

static bool turn(struct engine *engine)
{
    engine->now_ms = clock_monotonic_ms();
    int64_t wait_ms = engine->wake_ms > engine->now_ms ? engine->wake_ms - engine->now_ms : 0;
    engine->wake_ms = engine->now_ms + wait_ms + IDLE_WAIT_MS;
    if (engine->state != ENGINE_RUNNING) {
        clock_sleep_ms(wait_ms);
        engine->now_ms += wait_ms;
        wait_ms = 0;
    }
    if (!refresh_schemas(engine))
        return false;
    report_post(engine);
    if (engine->state == ENGINE_CONNECTING && !connect_all(engine))
        return false;
    if (engine->state == ENGINE_PLANNING && engine->schemas.plan != NULL)
        engine->state = ENGINE_JOINING;
    if (engine->state != ENGINE_PLANNING && !follow_group(engine))
        return false;
    if (engine->state == ENGINE_RUNNING) {
        if (!process(engine, wait_ms))
            return false;
    } else if (engine->state == ENGINE_RESTORING) {
        if (!partitions_restore(engine))
            return false;
    } else {
        engine_wake_in(engine, STARTING_WAIT_MS);
    }
    return engine->state == ENGINE_FINISHED || survey_when_due(engine);
}

/* Commits what came before a failure. If that is aborted instead, the engine goes on, redoes the
 * work and meets the failure again. */
static bool survives_failure(struct engine *engine)
{
    if (tolerate(engine)) {
        engine->wake_ms = clock_monotonic_ms() + TROUBLE_WAIT_MS;
        return true;
    }
    if (engine->state != ENGINE_RUNNING || engine->transaction.hopeless)
        return false;
    struct aw_error cause = *engine->err;
    enum ending ending = transaction_commit(engine);
    if (ending == ENDING_FAILED)
        (void)log_failure(engine->err);
    *engine->err = cause;
    return ending == ENDING_ABORTED;
}

/* For its warnings, as of a head's records that came since the last survey. */
static void report_last(struct engine *engine)
{
    if (engine->has_run && engine->job->mode == JOB_APPEND && engine->trouble[0] == '\0' &&
        !partitions_survey(engine))
        log_write(LOG_LEVEL_WARNING, "late records may be uncounted: %s", engine->err->message);
    engine->report_due_ms = 0;
    report_post(engine);
}

static bool loop(struct engine *engine)
{
    while (engine->state != ENGINE_FINISHED && !engine_is_stopping(engine)) {
        if (!turn(engine) && !survives_failure(engine))
            return false;
    }
    if (engine->state == ENGINE_RUNNING && transaction_commit(engine) == ENDING_FAILED)
        return false;
    report_last(engine);
    /* Whoever started it would take success for a complete output. */
    if (engine->until_end && engine->state != ENGINE_FINISHED)
        return AW_FAIL(engine->err, AW_ERROR_RUNTIME,
                       "stopped before the inputs' ends\n"
                       "  nothing is lost: the next start resumes from the last commit");
    return true;
}

static struct driver *create_driver(const struct job *job)
{
    switch (job->mode) {
    case JOB_APPEND:
        return append_driver_create();
    case JOB_ENRICH:
        return enrich_driver_create(job);
    default:
        return merge_driver_create(job);
    }
}

static void destroy(struct engine *engine, bool ends_process)
{
#ifdef __SANITIZE_ADDRESS__
    ends_process = false; /* so that real leaks show */
#endif
    /* Freeing millions of events would keep the group waiting for seconds. */
    if (!ends_process)
        engine->driver->destroy(engine->driver);
    for (size_t i = 0; i < engine->lane_count; i++)
        lane_destroy(engine->lanes[i]);
    for (size_t i = 0; i < engine->job->input_count; i++) {
        free(engine->inputs[i].lanes);
        free(engine->inputs[i].ends);
        free(engine->launch_ends[i]);
    }
    free(engine->lanes);
    free(engine->inputs);
    free(engine->schema_inputs);
    free(engine->launch_ends);
    free(engine->metrics.inputs);
    aw_ledger_free(&engine->ledger);
    aw_workspace_destroy(engine->workspace);
    struct aw_buffer *buffers[] = {&engine->key, &engine->value, &engine->header_list,
                                   &engine->mark_list, &engine->partition_list};
    for (size_t i = 0; i < AW_COUNT_OF(buffers); i++)
        aw_buffer_free(buffers[i]);
}

bool engine_run(const struct engine_setup *setup, struct aw_error *err)
{
    const struct job *job = setup->job;
    struct engine engine = {
        .job = job,
        .source = setup->source,
        .sink = setup->sink,
        .catalog = setup->catalog,
        .board = setup->board,
        .until_end = setup->until_end,
        .stop = setup->stop,
        .driver = create_driver(job),
        .inputs = aw_allocate(job->input_count, sizeof *engine.inputs),
        .launch_ends = aw_allocate(job->input_count, sizeof *engine.launch_ends),
        .err = err,
        .workspace = aw_workspace_create(),
        .metrics.inputs = aw_allocate(job->input_count, sizeof *engine.metrics.inputs),
    };
    engine.schema_inputs = aw_allocate(job->input_count, sizeof *engine.schema_inputs);
    for (size_t i = 0; i < job->input_count; i++)
        engine.schema_inputs[i] =
            catalog_open_input(engine.catalog, &job->inputs[i], job->inputs[i].topic);
    progress_init(&engine.ledger, job);
    bool finished = loop(&engine);
    report_finish(&engine);
    destroy(&engine, setup->ends_process);
    return finished;
}
