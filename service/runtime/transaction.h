/* The open transaction: writing to it, and ending it however long the broker takes. */
#pragma once

#include "service/base/sink.h"
#include "service/operators/operator.h"

struct partition_progress {
    struct partition *partition;
    struct aw_progress progress;
};

enum ending {
    ENDING_COMMITTED,
    ENDING_ABORTED, /* go back to the committed offsets */
    ENDING_FAILED,  /* `err` says why; the sink is of no more use */
};

struct transaction {
    struct sink *sink;
    struct metrics *metrics;
    /* Called between tries of a call that the broker does not answer. False gives up. */
    bool (*keep_trying)(void *context, struct aw_error *cause);
    void *context;

    size_t records; /* results and dead letters written */
    size_t dead_letters;
    size_t bytes;
    bool is_fatal; /* the sink has failed for good */
    struct log_throttle abort_log;
};

static inline void transaction_count(struct transaction *transaction, const struct outgoing *record)
{
    transaction->records++;
    if (AW_LIKELY(record->destination == TO_OUTPUT))
        transaction->bytes += record->key.size + record->value.size;
    else
        transaction->dead_letters++;
}

/* OPERATOR_BAD if the record cannot be stored, and OPERATOR_NOT_YET while there is no room. */
static inline enum operator_result transaction_write(struct transaction *transaction,
                                                     const struct outgoing *record,
                                                     struct aw_error *err)
{
    if (AW_UNLIKELY(transaction->sink->full))
        return OPERATOR_NOT_YET;
    enum sink_result result = transaction->sink->write(transaction->sink, record, err);
    if (AW_UNLIKELY(result != SINK_DONE))
        return result == SINK_REFUSED ? OPERATOR_BAD : OPERATOR_NOT_YET;
    transaction_count(transaction, record);
    return OPERATOR_DONE;
}

/* For a second result of one input record, which must be in the same transaction as the first. It
 * waits for room, so it is never OPERATOR_NOT_YET. */
AW_MUST_USE enum operator_result transaction_write_too(struct transaction *transaction,
                                                       const struct outgoing *record,
                                                       struct aw_error *err);
/* As a sink takes them. Release the list with free(). */
AW_MUST_USE struct committed_offset *
transaction_list_offsets(const struct partition_progress *offsets, size_t count);

/* Commits what was written together with `offsets`, of which there is at least one. */
AW_MUST_USE enum ending transaction_commit(struct transaction *transaction,
                                           const struct partition_progress *offsets, size_t count,
                                           struct aw_error *err);
AW_MUST_USE enum ending transaction_abort(struct transaction *transaction, struct aw_error *err);
