#include "service/runtime/dispatch.h"

enum {
    MOST_ROUNDS = 64
};

void dispatcher_init(struct dispatcher *dispatcher, const struct job *job,
                     const struct pipeline *pipeline, struct transaction *transaction)
{
    dispatcher->pipeline = pipeline;
    dispatcher->dead_letters = (struct dead_letters){.job = job, .transaction = transaction};
    batch_init(&dispatcher->batch, pipeline->share_count);
}

void dispatcher_free(struct dispatcher *dispatcher)
{
    aw_buffer_free(&dispatcher->dead_letters.header_list);
    batch_free(&dispatcher->batch);
}

static bool begin_round(struct aw_scheduler *scheduler, const struct assignment *assignment,
                        struct dispatch *dispatch, struct aw_error *err)
{
    for (size_t i = 0; i < assignment->count; i++) {
        partition_peek(assignment->partitions[i]);
        assignment->partitions[i]->state.blocked = false;
    }
    struct aw_round round = {
        .partitions = assignment->states, .count = assignment->count, .now_ms = dispatch->now_ms};
    scheduler->begin_round(scheduler, &round);
    dispatch->needs_commit |= round.needs_commit;
    dispatch->needs_group_progress |= round.needs_group_progress;
    for (size_t i = 0; i < assignment->count; i++) {
        struct partition *partition = assignment->partitions[i];
        partition->state.wanted &= !aw_progress_done(&partition->state.progress);
        if (partition->state.wanted != partition->open &&
            !(partition->open ? partition_close : partition_open)(partition, err))
            return false;
    }
    return true;
}

static enum operator_result process_batch(struct dispatcher *dispatcher,
                                          struct partition *partition, int64_t until,
                                          struct aw_error *err)
{
    struct stream_operator *chain = dispatcher->pipeline->chain;
    struct row *rows = dispatcher->batch.rows;
    size_t count = batch_fill(&dispatcher->batch, partition, until);
    size_t done = count;
    enum operator_result result = chain->process(chain, rows, &done, err);
    if (done > 0)
        partition->state.progress.bad_run = 0;
    if (AW_UNLIKELY(result == OPERATOR_BAD)) {
        result = row_is_repeat(&rows[done])
                     ? OPERATOR_DONE
                     : dead_letter_write(&dispatcher->dead_letters, &rows[done], err);
        done += result == OPERATOR_DONE;
    }
    if (done > 0)
        partition->state.progress.memo = rows[done - 1].memo;
    batch_finish(partition, count, done);
    return result;
}

AW_FLATTEN static bool play_round(struct dispatcher *dispatcher, struct dispatch *dispatch,
                                  struct aw_error *err)
{
    struct aw_scheduler *scheduler = dispatcher->pipeline->scheduler;
    struct aw_partition *state = NULL;
    int64_t until = 0;
    while ((state = scheduler->next(scheduler, &until)) != NULL) {
        struct partition *partition = (struct partition *)state;
        int64_t offset = state->progress.offset;
        enum operator_result result = OPERATOR_DONE;
        while (result == OPERATOR_DONE && state->has_record && state->next_time <= until) {
            result = process_batch(dispatcher, partition, until, err);
            partition_peek(partition);
        }
        if (result == OPERATOR_FAILED)
            return false;
        state->blocked = result == OPERATOR_NOT_YET;
        dispatch->is_waiting |= state->blocked;
        dispatch->has_more |= state->progress.offset != offset;
    }
    return true;
}

bool dispatcher_run(struct dispatcher *dispatcher, const struct assignment *assignment,
                    struct dispatch *dispatch, struct aw_error *err)
{
    const struct pipeline *pipeline = dispatcher->pipeline;
    const struct sink *sink = dispatcher->dead_letters.transaction->sink;
    bool has_own_work = false;
    dispatch->has_more = true;
    for (int round = 0; round < MOST_ROUNDS && dispatch->has_more && !sink->full; round++) {
        struct operator_poll poll = {.now_ms = dispatch->now_ms, .drained = dispatch->drained};
        if (!begin_round(pipeline->scheduler, assignment, dispatch, err) ||
            !chain_poll(pipeline->chain, &poll, err))
            return false;
        dispatch->needs_commit |= poll.needs_commit;
        if (poll.needs_commit)
            return true;
        dispatch->has_more = poll.progressed;
        dispatch->is_waiting = poll.is_waiting;
        has_own_work = poll.has_more;
        if (!play_round(dispatcher, dispatch, err))
            return false;
    }
    dispatch->has_more |= has_own_work;
    return true;
}
