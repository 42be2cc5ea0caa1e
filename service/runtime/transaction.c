#include "service/runtime/transaction.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"

enum {
    PAUSE_AFTER_ABORT_MS = 50
};

static enum ending fail(struct transaction *transaction, struct aw_error *err)
{
    transaction->is_fatal = true;
    err->kind = AW_ERROR_RUNTIME;
    return ENDING_FAILED;
}

enum operator_result transaction_write_too(struct transaction *transaction,
                                           const struct outgoing *record, struct aw_error *err)
{
    enum sink_result result = SINK_RETRY;
    while ((result = transaction->sink->write(transaction->sink, record, err)) == SINK_RETRY) {
        aw_error_set(err, AW_ERROR_TRANSIENT, "the producer's queue is full");
        if (!transaction->keep_trying(transaction->context, err)) {
            fail(transaction, err);
            return OPERATOR_FAILED;
        }
    }
    if (result != SINK_DONE)
        return OPERATOR_BAD;
    transaction_count(transaction, record);
    return OPERATOR_DONE;
}

static void begin_anew(struct transaction *transaction)
{
    transaction->records = 0;
    transaction->dead_letters = 0;
    transaction->bytes = 0;
}

static enum ending abort_sink(struct transaction *transaction, struct aw_error *err)
{
    enum sink_result result = SINK_RETRY;
    do
        result = transaction->sink->abort(transaction->sink, err);
    while (result == SINK_RETRY && transaction->keep_trying(transaction->context, err));
    if (result != SINK_DONE)
        return fail(transaction, err);
    begin_anew(transaction);
    return ENDING_ABORTED;
}

enum ending transaction_abort(struct transaction *transaction, struct aw_error *err)
{
    transaction->metrics->aborts += transaction->records > 0;
    return abort_sink(transaction, err);
}

struct committed_offset *transaction_list_offsets(const struct partition_progress *offsets,
                                                  size_t count)
{
    struct committed_offset *list = aw_allocate(count, sizeof *list + AW_METADATA_SIZE);
    char *metadata = (char *)(list + count);
    for (size_t i = 0; i < count; i++, metadata += AW_METADATA_SIZE) {
        const struct partition *partition = offsets[i].partition;
        aw_progress_write_metadata(&offsets[i].progress, metadata);
        list[i] = (struct committed_offset){partition->input->topic, partition->number,
                                            offsets[i].progress.offset, metadata};
    }
    return list;
}

static enum sink_result commit_sink(struct transaction *transaction,
                                    const struct partition_progress *offsets, size_t count,
                                    struct aw_error *err)
{
    struct committed_offset *list = transaction_list_offsets(offsets, count);
    enum sink_result result = SINK_RETRY;
    do
        result = transaction->sink->commit(transaction->sink, list, count, err);
    while (result == SINK_RETRY && transaction->keep_trying(transaction->context, err));
    free(list);
    return result;
}

enum ending transaction_commit(struct transaction *transaction,
                               const struct partition_progress *offsets, size_t count,
                               struct aw_error *err)
{
    struct metrics *metrics = transaction->metrics;
    int64_t begun_us = clock_monotonic_us();
    enum sink_result result = commit_sink(transaction, offsets, count, err);
    if (result == SINK_ABORT) {
        log_throttled(&transaction->abort_log, LOG_LEVEL_WARNING,
                      "going back to the last commit: %s", err->message);
        metrics->aborts++;
        enum ending ending = abort_sink(transaction, err);
        clock_sleep_ms(PAUSE_AFTER_ABORT_MS); /* the cause may last */
        return ending;
    }
    if (result != SINK_DONE)
        return fail(transaction, err);
    metrics_observe_commit(metrics, (double)(clock_monotonic_us() - begun_us) / 1e6);
    metrics->records_written += transaction->records - transaction->dead_letters;
    metrics->dead_letters += transaction->dead_letters;
    metrics->bytes_written += transaction->bytes;
    metrics->last_commit_wall_ms = clock_wall_ms();
    begin_anew(transaction);
    return ENDING_COMMITTED;
}
