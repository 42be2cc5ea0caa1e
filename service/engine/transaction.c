#include "service/engine/transaction.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/engine/partitions.h"
#include "service/engine/report.h"
#include "service/kafka/progress.h"

enum {
    RETRY_DELAY_MS = 50,
    STOP_PATIENCE_MS = 20000,
};

static bool has_moved(const struct lane *lane)
{
    return lane->owned && lane->mark.offset != lane->committed;
}

bool transaction_has_progress(const struct engine *engine)
{
    for (size_t i = 0; i < engine->lane_count; i++) {
        if (has_moved(engine->lanes[i]))
            return true;
    }
    return false;
}

AW_RARE void transaction_doom(struct engine *engine, const struct aw_error *cause)
{
    engine->transaction.doomed = true;
    log_throttled(&engine->abort_log, LOG_LEVEL_WARNING, "going back to the last commit: %s",
                  cause->message);
}

/* Between tries of a call that the broker does not answer. False once a stop cannot wait. */
static bool keep_trying(struct engine *engine, struct aw_error *err)
{
    engine->now_ms = clock_monotonic_ms();
    report_trouble(engine, err);
    report_post(engine);
    if (engine->give_up_ms == 0 && engine_is_stopping(engine))
        engine->give_up_ms = engine->now_ms + STOP_PATIENCE_MS;
    if (engine->give_up_ms != 0 && engine->now_ms >= engine->give_up_ms) {
        aw_error_advise(err, "stopping without it; the next start resumes from the last commit");
        return false;
    }
    clock_sleep_ms(RETRY_DELAY_MS);
    return true;
}

static enum ending fail(struct engine *engine, const struct aw_error *cause)
{
    engine->transaction.hopeless = true;
    aw_error_set(engine->err, AW_ERROR_RUNTIME, "%s", cause->message);
    return ENDING_FAILED;
}

static void start_afresh(struct engine *engine)
{
    struct transaction *transaction = &engine->transaction;
    *transaction = (struct transaction){.due_ms = transaction->due_ms};
}

enum ending transaction_abort(struct engine *engine)
{
    struct aw_error err = {0};
    enum sink_result result = SINK_RETRY;
    do
        result = engine->sink->abort(engine->sink, &err);
    while (result == SINK_RETRY && keep_trying(engine, &err));
    if (result != SINK_DONE)
        return fail(engine, &err);
    if (engine->transaction.doomed && !engine->membership.revoking)
        clock_sleep_ms(RETRY_DELAY_MS); /* the cause may last */

    engine->metrics.aborts += engine->transaction.doomed || engine->transaction.records > 0;
    start_afresh(engine);
    engine->state = ENGINE_RESTORING;
    return partitions_disown(engine, &err) ? ENDING_ABORTED : fail(engine, &err);
}

static void count_commit(struct engine *engine, int64_t begun_us)
{
    const struct transaction *transaction = &engine->transaction;
    struct metrics *metrics = &engine->metrics;
    metrics_observe_commit(metrics, (double)(clock_monotonic_us() - begun_us) / 1e6);
    metrics->records_written += transaction->records - transaction->dead_letters;
    metrics->dead_letters += transaction->dead_letters;
    metrics->bytes_written += transaction->bytes;
    metrics->last_commit_wall_ms = clock_wall_ms();
}

enum ending transaction_commit_marks(struct engine *engine, const struct placed_mark *marks,
                                     size_t count)
{
    int64_t begun_us = clock_monotonic_us();
    struct aw_error err = {0};
    enum sink_result result = SINK_RETRY;
    struct committed_offset *offsets = aw_allocate(count, sizeof *offsets);
    char(*notes)[AW_MARK_NOTE_SIZE] = aw_allocate(count, sizeof *notes);
    for (size_t i = 0; i < count; i++) {
        aw_mark_write_note(&marks[i].mark, notes[i]);
        offsets[i] =
            (struct committed_offset){engine->job->inputs[marks[i].place.input].topic,
                                      marks[i].place.partition, marks[i].mark.offset, notes[i]};
    }
    do
        result = engine->sink->commit(engine->sink, offsets, count, &err);
    while (result == SINK_RETRY && keep_trying(engine, &err));
    free(notes);
    free(offsets);
    if (result == SINK_ABORT) {
        transaction_doom(engine, &err);
        return transaction_abort(engine);
    }
    if (result != SINK_DONE)
        return fail(engine, &err);

    report_no_trouble(engine);
    progress_record(&engine->ledger, marks, count);
    count_commit(engine, begun_us);
    start_afresh(engine);
    return ENDING_COMMITTED;
}

/* The interval counts from the start of a commit, so that its duration does not add to latency
 * twice. But slow commits must leave time for work, or each would carry a single batch. */
static int64_t next_commit_ms(int64_t interval_ms, int64_t begun_ms)
{
    int64_t now_ms = clock_monotonic_ms();
    int64_t took_ms = now_ms - begun_ms;
    if (2 * took_ms <= interval_ms)
        return begun_ms + interval_ms;
    return now_ms + (took_ms < interval_ms ? took_ms : interval_ms);
}

enum ending transaction_commit(struct engine *engine)
{
    if (engine->transaction.doomed)
        return transaction_abort(engine);
    struct placed_mark *marks =
        (void *)aw_buffer_reserve(&engine->mark_list, engine->lane_count * sizeof *marks);
    size_t count = 0;
    for (size_t i = 0; i < engine->lane_count; i++) {
        const struct lane *lane = engine->lanes[i];
        if (has_moved(lane))
            marks[count++] = (struct placed_mark){lane->place, lane->mark};
    }
    if (count == 0)
        return ENDING_COMMITTED;

    int64_t begun_ms = clock_monotonic_ms();
    enum ending ending = transaction_commit_marks(engine, marks, count);
    engine->transaction.due_ms = next_commit_ms(engine->job->commit_interval_ms, begun_ms);
    if (ending != ENDING_COMMITTED)
        return ending;
    for (size_t i = 0; i < count; i++)
        engine_lane(engine, marks[i].place)->committed = marks[i].mark.offset;
    if (engine->driver->committed != NULL)
        engine->driver->committed(engine->driver, engine);
    engine_wake_in(engine, 0);
    return ENDING_COMMITTED;
}
