#include "service/runtime/runtime.h"

#include <sys/param.h>

#include "service/base/clock.h"
#include "service/runtime/assignment.h"
#include "service/runtime/discovery.h"
#include "service/runtime/dispatch.h"
#include "service/runtime/report.h"
#include "service/runtime/saving.h"

enum {
    IDLE_WAIT_MS = 100,
    SHORT_WAIT_MS = 5,
    RETRY_WAIT_MS = 50,
    TROUBLE_WAIT_MS = 100,
    GOAL_POLL_MS = 100,
    STOP_PATIENCE_MS = 20000,
};

enum state {
    CONNECTING,
    PLANNING,  /* waiting for the output schema */
    RESUMING,  /* taking up a state on disk */
    PREPARING, /* the operators do what needs no partition */
    JOINING,   /* waiting for an assignment */
    RESTORING, /* waiting for its committed offsets */
    RUNNING,
    FINISHED,
};

struct runtime {
    const struct runtime_setup *setup;
    struct aw_error *err;
    enum state state;

    struct consumer consumer;
    struct group group;
    struct discovery discovery;
    struct membership membership;
    struct assignment assignment;
    struct transaction transaction;
    struct pipeline pipeline;
    struct saving saving;
    struct dispatcher dispatcher;
    struct catalog_report schemas;
    uint64_t bound_generation;
    struct report report;
    struct aw_buffer offset_list;

    int64_t wake_ms; /* the next turn waits for records no longer than this */
    int64_t commit_due_ms;
    int64_t goal_due_ms;
    int64_t give_up_ms; /* once stopping */
};

static bool is_stopping(const struct runtime *runtime)
{
    return runtime->setup->stop != NULL && atomic_load(runtime->setup->stop);
}

static void wake_by(struct runtime *runtime, int64_t time_ms)
{
    runtime->wake_ms = MIN(runtime->wake_ms, time_ms);
}

static bool keep_trying(void *context, struct aw_error *cause)
{
    struct runtime *runtime = context;
    int64_t now_ms = clock_monotonic_ms();
    report_trouble(&runtime->report, cause);
    report_post(&runtime->report, is_stopping(runtime));
    if (runtime->give_up_ms == 0 && is_stopping(runtime))
        runtime->give_up_ms = now_ms + STOP_PATIENCE_MS;
    if (runtime->give_up_ms != 0 && now_ms >= runtime->give_up_ms) {
        aw_error_advise(cause, "stopping without it; the next start resumes from the last commit");
        return false;
    }
    clock_sleep_ms(RETRY_WAIT_MS);
    return true;
}

/* Notes a transient failure. False for any other. */
static bool tolerate(struct runtime *runtime)
{
    if (runtime->err->kind != AW_ERROR_TRANSIENT)
        return false;
    report_trouble(&runtime->report, runtime->err);
    discovery_hurry(&runtime->discovery);
    return true;
}

/* Drops all that is not committed, for a start from the committed offsets. */
static bool go_back(struct runtime *runtime)
{
    runtime->state = RESTORING;
    wake_by(runtime, 0);
    return assignment_release(&runtime->assignment, runtime->err);
}

static bool abort_transaction(struct runtime *runtime)
{
    return transaction_abort(&runtime->transaction, runtime->err) != ENDING_FAILED &&
           go_back(runtime);
}

/* The interval counts from the start of a commit, so that its duration does not add to latency
 * twice. But slow commits must leave time for work, or each would carry a single batch. */
static int64_t next_commit_ms(int64_t interval_ms, int64_t begun_ms)
{
    int64_t now_ms = clock_monotonic_ms();
    int64_t took_ms = now_ms - begun_ms;
    return 2 * took_ms <= interval_ms ? begun_ms + interval_ms : now_ms + MIN(took_ms, interval_ms);
}

/* If that ends in an abort, the state is RESTORING. */
static bool commit(struct runtime *runtime)
{
    /* A record of a topic that was made again must not be committed as one of the old. */
    if (!discovery_refresh_partitions(&runtime->discovery, runtime->err) && !tolerate(runtime))
        return false;
    if (runtime->consumer.has_deletions)
        return abort_transaction(runtime);
    size_t count = assignment_list_moved(&runtime->assignment, &runtime->offset_list);
    if (count > 0) {
        const struct partition_progress *offsets = (void *)runtime->offset_list.data;
        int64_t begun_ms = clock_monotonic_ms();
        enum ending ending =
            transaction_commit(&runtime->transaction, offsets, count, runtime->err);
        runtime->commit_due_ms = next_commit_ms(runtime->setup->job->commit_interval_ms, begun_ms);
        if (ending != ENDING_COMMITTED)
            return ending == ENDING_ABORTED && go_back(runtime);
        report_no_trouble(&runtime->report);
        group_record(&runtime->group, offsets, count);
        for (size_t i = 0; i < count; i++) {
            offsets[i].partition->committed = offsets[i].progress.offset;
            offsets[i].partition->owes_offset = false;
        }
        wake_by(runtime, 0);
    }
    chain_committed(runtime->pipeline.chain);
    return true;
}

static bool refresh_schemas(struct runtime *runtime)
{
    if (!catalog_refresh(runtime->setup->catalog, &runtime->schemas, runtime->err))
        return false;
    const struct catalog_plan *plan = runtime->schemas.plan;
    if (plan == NULL || plan->generation == runtime->bound_generation)
        return true;
    runtime->bound_generation = plan->generation;
    return chain_bind(runtime->pipeline.chain, plan, runtime->err);
}

static bool connect_all(struct runtime *runtime)
{
    const struct runtime_setup *setup = runtime->setup;
    if ((!runtime->consumer.has_launched && !discovery_launch(&runtime->discovery, runtime->err)) ||
        setup->sink->open(setup->sink, runtime->err) != SINK_DONE)
        return false;
    if (setup->check_output != NULL &&
        !setup->check_output(setup->job, setup->sink->output_compaction, runtime->err))
        return false;
    report_no_trouble(&runtime->report);
    catalog_allow_publishing(setup->catalog,
                             !setup->replays &&
                                 !aw_group_progress_has_started(&runtime->group.progress, 0),
                             setup->sink->output_compaction);
    runtime->state = PLANNING;
    return true;
}

static bool prepare(struct runtime *runtime, int64_t wait_ms)
{
    struct operator_poll poll = {0};
    bool is_ready = runtime->setup->until_end && group_remaining(&runtime->group) == 0;
    runtime->report.is_preparing = true;
    if (!consumer_poll(&runtime->consumer, (int)wait_ms, &poll.drained, runtime->err))
        return false;
    poll.now_ms = clock_monotonic_ms();
    bool worked = is_ready || runtime->consumer.has_deletions ||
                  chain_prepare(runtime->pipeline.chain, &poll, &is_ready, runtime->err);
    if ((!worked && !tolerate(runtime)) || !consumer_bound_queues(&runtime->consumer, runtime->err))
        return false;
    wake_by(runtime, poll.progressed || !poll.drained ? 0 : poll.now_ms + SHORT_WAIT_MS);
    if (worked && is_ready) {
        runtime->state = JOINING;
        runtime->report.is_preparing = false;
        wake_by(runtime, 0);
    }
    return true;
}

/* No record is carried across a rebalance: all is committed or aborted, and then restored. */
static bool follow_group(struct runtime *runtime)
{
    struct source *source = runtime->setup->source;
    struct membership *membership = &runtime->membership;
    uint64_t generation = membership->generation;
    if (!discovery_subscribe(&runtime->discovery, runtime->err) ||
        !source->poll_group(source, membership, runtime->err))
        return false;
    if (!membership->revoking && membership->generation == generation)
        return true;
    if (runtime->state == RUNNING) {
        bool still_ours = !membership->lost && membership->generation == generation;
        if (!still_ours)
            log_write(LOG_LEVEL_WARNING, "the group has gone on without this replica; rejoining");
        if (!(still_ours ? commit(runtime) : abort_transaction(runtime)) || !go_back(runtime))
            return false;
    }
    runtime->state = membership->revoking ? JOINING : RESTORING;
    if (membership->revoking) {
        source->release_assignment(source);
        return true;
    }
    runtime->report.metrics.rebalances++;
    log_write(LOG_LEVEL_INFO, "assigned %zu partitions", membership->partition_count);
    return true;
}

static bool resume(struct runtime *runtime)
{
    bool went = saving_resume(&runtime->saving, runtime->err);
    runtime->state = runtime->saving.has_resumed ? PREPARING : RESUMING;
    wake_by(runtime, runtime->saving.has_resumed ? 0 : clock_monotonic_ms() + SHORT_WAIT_MS);
    return went;
}

static bool restore(struct runtime *runtime)
{
    enum restoring result =
        assignment_restore(&runtime->assignment, &runtime->membership, &runtime->group,
                           &runtime->transaction, runtime->err);
    wake_by(runtime, result == RESTORED ? 0 : clock_monotonic_ms() + RETRY_WAIT_MS);
    if (result == RESTORED) {
        chain_restore(runtime->pipeline.chain, &runtime->assignment);
        runtime->state = RUNNING;
        runtime->report.has_run = true;
    }
    return result != RESTORING_FAILED;
}

static bool finish_at_goal(struct runtime *runtime, int64_t now_ms)
{
    if (chain_is_behind(runtime->pipeline.chain))
        return true;
    bool uncommitted = false;
    for (size_t i = 0; i < runtime->assignment.count; i++) {
        const struct partition *partition = runtime->assignment.partitions[i];
        int64_t goal = group_goal(&runtime->group, partition);
        if (MAX(partition->state.progress.offset, 0) < goal)
            return true;
        uncommitted |= MAX(partition->committed, 0) < goal;
    }
    if (uncommitted)
        return commit(runtime);
    if (group_remaining(&runtime->group) > 0 && now_ms >= runtime->goal_due_ms) {
        runtime->goal_due_ms = now_ms + GOAL_POLL_MS;
        if (!group_read_all(&runtime->group, runtime->err))
            return false;
    }
    if (group_remaining(&runtime->group) > 0)
        return true;
    if (!commit(runtime))
        return false;
    runtime->state = runtime->state == RUNNING ? FINISHED : runtime->state;
    return true;
}

static bool commit_when_due(struct runtime *runtime, const struct dispatch *dispatch)
{
    bool has_moved = assignment_has_moved(&runtime->assignment);
    struct sink *sink = runtime->setup->sink;
    bool is_due = has_moved && dispatch->now_ms >= runtime->commit_due_ms;
    if (is_due && sink->puts_off_commit != NULL && sink->puts_off_commit(sink)) {
        runtime->commit_due_ms = dispatch->now_ms + SHORT_WAIT_MS;
        is_due = false;
    }
    if (dispatch->needs_commit || sink->full || is_due)
        return commit(runtime);
    if (has_moved)
        wake_by(runtime, runtime->commit_due_ms);
    return true;
}

static bool process(struct runtime *runtime, int64_t wait_ms)
{
    struct aw_error *err = runtime->err;
    struct dispatch dispatch = {0};
    if (!consumer_poll(&runtime->consumer, (int)wait_ms, &dispatch.drained, err))
        return false;
    if (runtime->consumer.has_deletions)
        return true;
    dispatch.now_ms = clock_monotonic_ms();
    /* An operator that waits for the broker must not keep the queues from being bounded, or its
     * work from being committed. */
    bool dispatched = dispatcher_run(&runtime->dispatcher, &runtime->assignment, &dispatch, err);
    if (!dispatched && !tolerate(runtime))
        return false;
    if (!dispatch.drained || (dispatched && dispatch.has_more))
        wake_by(runtime, 0);
    else if (dispatch.is_waiting)
        wake_by(runtime, dispatch.now_ms + SHORT_WAIT_MS);
    if (!consumer_bound_queues(&runtime->consumer, err) || !commit_when_due(runtime, &dispatch))
        return false;
    if (dispatch.needs_group_progress) {
        wake_by(runtime, 0);
        if (!group_read_all(&runtime->group, err))
            return false;
    }
    return !runtime->setup->until_end || runtime->state != RUNNING ||
           finish_at_goal(runtime, dispatch.now_ms);
}

static bool follow_topics(struct runtime *runtime)
{
    struct discovery *discovery = &runtime->discovery;
    uint64_t refreshes = discovery->refreshes;
    /* It may wait long for the broker, so never with a transaction open. */
    if (runtime->transaction.records == 0 && !discovery_refresh_all(discovery, runtime->err) &&
        !runtime->consumer.has_deletions)
        return false;
    if (discovery->refreshes != refreshes) {
        report_no_trouble(&runtime->report);
        report_held_back(&runtime->report);
    }
    if (!runtime->consumer.has_deletions)
        return true;
    return (runtime->state != RUNNING || abort_transaction(runtime)) &&
           discovery_handle_deletions(discovery, runtime->err);
}

static bool turn(struct runtime *runtime)
{
    int64_t now_ms = clock_monotonic_ms();
    int64_t wait_ms = MAX(runtime->wake_ms - now_ms, 0);
    runtime->wake_ms = now_ms + wait_ms + IDLE_WAIT_MS;
    if (runtime->state != RUNNING && runtime->state != PREPARING) {
        clock_sleep_ms(wait_ms);
        wait_ms = 0;
    }
    if (!refresh_schemas(runtime))
        return false;
    report_post(&runtime->report, is_stopping(runtime));
    if (runtime->state == CONNECTING && !connect_all(runtime))
        return false;
    if (runtime->state == PLANNING && runtime->schemas.plan != NULL)
        runtime->state = runtime->setup->folder != NULL ? RESUMING : PREPARING;
    if (runtime->state > PREPARING && !follow_group(runtime))
        return false;
    bool worked = true;
    if (runtime->state == RUNNING)
        worked = process(runtime, wait_ms) && saving_save_when_due(&runtime->saving, runtime->err);
    else if (runtime->state == RESUMING)
        worked = resume(runtime);
    else if (runtime->state == RESTORING)
        worked = restore(runtime);
    else if (runtime->state == PREPARING)
        worked = prepare(runtime, wait_ms) && saving_save_when_due(&runtime->saving, runtime->err);
    else
        wake_by(runtime, clock_monotonic_ms() + SHORT_WAIT_MS);
    /* What a step cannot do may be for a topic that has changed. */
    if (!worked && !tolerate(runtime))
        return false;
    if (!worked)
        runtime->wake_ms = clock_monotonic_ms() + TROUBLE_WAIT_MS;
    return runtime->state == FINISHED || follow_topics(runtime);
}

/* Commits what came before a failure. If that is aborted instead, the runtime goes on, redoes the
 * work and meets the failure again. */
static bool survives_failure(struct runtime *runtime)
{
    if (tolerate(runtime)) {
        runtime->wake_ms = clock_monotonic_ms() + TROUBLE_WAIT_MS;
        return true;
    }
    if (runtime->state != RUNNING || runtime->transaction.is_fatal)
        return false;
    struct aw_error cause = *runtime->err;
    bool ended = commit(runtime);
    if (!ended && strcmp(cause.message, runtime->err->message) != 0)
        (void)log_failure(runtime->err);
    *runtime->err = cause;
    return ended && runtime->state != RUNNING;
}

/* For its warnings, as of a head's records that came since the ends were last asked. */
static void report_last(struct runtime *runtime)
{
    struct report *report = &runtime->report;
    runtime->discovery.ends_due_ms = 0;
    if (report->has_run && runtime->setup->job->inputs[0].is_head && report->trouble[0] == '\0' &&
        !discovery_refresh_all(&runtime->discovery, runtime->err))
        log_write(LOG_LEVEL_WARNING, "late records may be uncounted: %s", runtime->err->message);
    report->due_ms = 0;
    report_post(report, is_stopping(runtime));
}

static bool loop(struct runtime *runtime)
{
    while (runtime->state != FINISHED && !is_stopping(runtime)) {
        if (!turn(runtime) && !survives_failure(runtime))
            return false;
    }
    if (runtime->state == RUNNING && !commit(runtime))
        return false;
    if (runtime->consumer.has_deletions &&
        !discovery_handle_deletions(&runtime->discovery, runtime->err))
        return false;
    report_last(runtime);
    /* Whoever started it would take success for a complete output. */
    if (runtime->setup->until_end && runtime->state != FINISHED)
        return AW_FAIL(runtime->err, AW_ERROR_RUNTIME,
                       "stopped before the inputs' ends\n"
                       "  nothing is lost: the next start resumes from the last commit");
    return true;
}

static bool run(struct runtime *runtime)
{
    const struct runtime_setup *setup = runtime->setup;
    /* A replay's progress holds whatever mode the job has. */
    group_init(&runtime->group, &runtime->consumer,
               setup->replays ? AW_MODE_MERGE : pipeline_mode(setup->job));
    runtime->discovery = (struct discovery){.group = &runtime->group, .catalog = setup->catalog};
    runtime->transaction = (struct transaction){.sink = setup->sink,
                                                .metrics = &runtime->report.metrics,
                                                .keep_trying = keep_trying,
                                                .context = runtime};
    runtime->pipeline = pipeline_build(&runtime->consumer, &runtime->group.progress,
                                       &runtime->transaction, setup->folder);
    runtime->saving =
        (struct saving){.pipeline = &runtime->pipeline, .consumer = &runtime->consumer};
    dispatcher_init(&runtime->dispatcher, setup->job, &runtime->pipeline, &runtime->transaction);
    runtime->report = (struct report){.board = setup->board,
                                      .group = &runtime->group,
                                      .pipeline = &runtime->pipeline,
                                      .schemas = &runtime->schemas,
                                      .until_end = setup->until_end};
    bool finished = saving_finish(&runtime->saving, loop(runtime), runtime->err);
    if (setup->stopped_by != NULL)
        *setup->stopped_by = runtime->dispatcher.dead_letters.stopped_by;
    report_finish(&runtime->report);
    dispatcher_free(&runtime->dispatcher);
#ifndef __SANITIZE_ADDRESS__ /* where real leaks must show */
    /* Freeing millions of events would keep the group waiting for seconds. */
    if (!setup->ends_process)
#endif
        pipeline_free(&runtime->pipeline);
    assignment_free(&runtime->assignment);
    aw_buffer_free(&runtime->offset_list);
    group_free(&runtime->group);
    return finished;
}

bool runtime_run(const struct runtime_setup *setup, struct aw_error *err)
{
    struct runtime runtime = {.setup = setup, .err = err};
    bool finished = consumer_init(&runtime.consumer, setup->job, setup->source, err) &&
                    (!setup->replays || consumer_replay(&runtime.consumer, err)) && run(&runtime);
    consumer_free(&runtime.consumer);
    return finished;
}
