#include "service/kafka/writer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/kafka/offsets.h"

enum {
    UNTRANSACTIONAL_TIMEOUT_MS = 300 * 1000, /* librdkafka's message.timeout.ms */
};

static bool is_transactional(const struct writer *writer)
{
    return writer->job->guarantee == JOB_EXACTLY_ONCE;
}

static enum sink_result retry_or_fail(const struct aw_error *err)
{
    return err->kind == AW_ERROR_TRANSIENT ? SINK_RETRY : SINK_FAILED;
}

/* The next producer gets a new epoch, and its first act ends whatever this one left open. */
static void discard_producer(struct writer *writer)
{
    writer->may_fence_itself |= writer->producer.client.requests->lost_init_producer_id;
    producer_close(&writer->producer);
    writer->state = WRITER_CLOSED;
}

/* Such a request may still arrive, and the broker would take it as part of the transaction that is
 * open then: an EndTxn would commit half of it, a TxnOffsetCommit would set its offsets back. Only
 * a new epoch has the broker refuse it. */
static bool has_lost_a_request(const struct writer *writer)
{
    return is_transactional(writer) && writer->producer.client.requests->lost_transactional;
}

/* The coordinator aborts a transaction that outlives its timeout, as in an outage or a long pause,
 * and fences its producer. Unlike being fenced by a twin, that is safe to recover from. */
static bool has_outlived_its_timeout(const struct writer *writer)
{
    return writer->state >= WRITER_WRITING &&
           clock_monotonic_ms() - writer->begun_ms >= writer->timeout_ms;
}

/* So is being fenced by an InitProducerId of our own that came late. Each excuses one fencing. */
static bool excuse_fencing(struct writer *writer)
{
    bool excused =
        atomic_exchange(&writer->producer.client.requests->lost_init_producer_id, false) ||
        writer->may_fence_itself;
    writer->may_fence_itself = false;
    return excused;
}

/* Takes the result of a transactional call. */
AW_RARE static enum sink_result classify(struct writer *writer, rd_kafka_error_t *error,
                                         const char *doing, struct aw_error *err)
{
    if (error == NULL)
        return SINK_DONE;
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    bool retriable = rd_kafka_error_is_retriable(error);
    bool abortable = rd_kafka_error_txn_requires_abort(error);
    /* Of a failed delivery, librdkafka says only that there was one. */
    bool undelivered = code == RD_KAFKA_RESP_ERR__INCONSISTENT &&
                       writer->producer.failure != RD_KAFKA_RESP_ERR_NO_ERROR;
    aw_error_set(err, AW_ERROR_TRANSIENT, "cannot %s: %s", doing,
                 undelivered ? rd_kafka_err2str(writer->producer.failure)
                             : rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);

    if (client_is_denied(code)) {
        aw_error_advise(err, CLIENT_ACL_ADVICE);
    } else if (abortable) {
        return SINK_ABORT;
    } else if (retriable) {
        return SINK_RETRY;
    } else if (has_outlived_its_timeout(writer) ||
               (code == RD_KAFKA_RESP_ERR__FENCED && excuse_fencing(writer))) {
        discard_producer(writer);
        return SINK_ABORT;
    } else if (code == RD_KAFKA_RESP_ERR__FENCED) {
        aw_error_advise(err,
                        "another process may have the transactional id %s; give each replica its "
                        "own `replica`",
                        writer->identity.transactional_id);
    } else {
        aw_error_advise(err, "nothing is lost: the next start resumes from the last commit");
    }
    err->kind = AW_ERROR_RUNTIME;
    return SINK_FAILED;
}

static bool make_producer(struct writer *writer, struct aw_error *err)
{
    if (is_transactional(writer) && writer->identity.transactional_id == NULL &&
        !identity_claim(&writer->identity, writer->job, err))
        return false;
    if (!destinations_describe(&writer->destinations, writer->member, writer->job, err) ||
        !producer_open(&writer->producer, writer->job, writer->identity.transactional_id,
                       &writer->destinations, &writer->refusals, err))
        return false;
    writer->timeout_ms = is_transactional(writer)
                             ? client_number(&writer->producer.client, "transaction.timeout.ms")
                             : UNTRANSACTIONAL_TIMEOUT_MS;
    size_t ours = (size_t)client_number(&writer->producer.client, "message.max.bytes");
    size_t topics = writer->destinations.each[TO_DEAD_LETTERS].settings.max_message_bytes;
    writer->sink.dead_letter_limit = topics > 0 && topics < ours ? topics : ours;
    writer->sink.output_compaction =
        topic_settings_compaction(&writer->destinations.each[TO_OUTPUT].settings);
    return true;
}

static enum sink_result writer_open(struct sink *sink, struct aw_error *err)
{
    struct writer *writer = (struct writer *)sink;
    if (writer->state == WRITER_CLOSED) {
        if (!make_producer(writer, err))
            return retry_or_fail(err);
        writer->state = WRITER_OPENING;
    }
    if (writer->state != WRITER_OPENING)
        return SINK_DONE;
    /* Metadata first: without it, older librdkafka starts up to a second late. */
    int32_t counts[DESTINATION_COUNT];
    if (!topics_count_partitions(&writer->producer.topics, counts, err))
        return retry_or_fail(err);
    enum sink_result result = SINK_DONE;
    if (is_transactional(writer))
        result = classify(
            writer, rd_kafka_init_transactions(writer->producer.client.handle, CLIENT_PATIENCE_MS),
            "start transactions", err);
    if (result == SINK_DONE)
        writer->state = WRITER_IDLE;
    return result == SINK_ABORT ? SINK_RETRY : result;
}

AW_NEVER_INLINE static enum sink_result begin(struct writer *writer, struct aw_error *err)
{
    enum sink_result result = writer_open(&writer->sink, err);
    if (result != SINK_DONE || writer->state != WRITER_IDLE)
        return result;
    if (is_transactional(writer))
        result = classify(writer, rd_kafka_begin_transaction(writer->producer.client.handle),
                          "begin a transaction", err);
    if (result == SINK_DONE) {
        writer->state = WRITER_WRITING;
        writer->begun_ms = clock_monotonic_ms();
        destinations_read_clock(&writer->destinations);
        send_queue_resize(&writer->producer.queue, destinations_route(&writer->destinations));
    }
    return result;
}

/* What the timeout leaves for delivering and committing, after the interval. */
static int64_t spare_ms(const struct writer *writer)
{
    int64_t spare = writer->timeout_ms - writer->job->commit_interval_ms;
    return spare > 0 ? spare : writer->timeout_ms;
}

/* A search waits for the broker between records, so it can use up the time in a few. */
AW_RARE static bool is_full(const struct writer *writer)
{
    return writer->records >= writer->size.limit || refusals_want_commit(&writer->refusals) ||
           clock_monotonic_ms() - writer->begun_ms >
               writer->job->commit_interval_ms + spare_ms(writer) / 4;
}

AW_RARE static enum sink_result leave_to_commit(struct writer *writer, enum sink_result result,
                                                const struct aw_error *err)
{
    if (result != SINK_ABORT && result != SINK_FAILED)
        return result;
    if (writer->state == WRITER_WRITING)
        writer->state = WRITER_FAILED;
    writer->write_result = result;
    writer->write_error = *err;
    writer->sink.full = true;
    return SINK_DONE;
}

AW_FLATTEN static enum sink_result writer_write(struct sink *sink, const struct outgoing *record,
                                                struct aw_error *err)
{
    struct writer *writer = (struct writer *)sink;
    if (AW_UNLIKELY(writer->state != WRITER_WRITING)) {
        if (writer->write_result != SINK_DONE)
            return SINK_DONE;
        enum sink_result begun = begin(writer, err);
        if (begun != SINK_DONE)
            return leave_to_commit(writer, begun, err);
    }
    enum sink_result result = producer_write(&writer->producer, record, err);
    if (AW_UNLIKELY(result != SINK_DONE))
        return leave_to_commit(writer, result, err);
    if (AW_UNLIKELY(++writer->records >= writer->size.limit || writer->refusals.searching))
        sink->full = is_full(writer);
    return SINK_DONE;
}

static enum sink_result await_delivery(struct writer *writer, struct aw_error *err)
{
    if (send_queue_drain(&writer->producer.queue, CLIENT_PATIENCE_MS))
        return SINK_DONE;
    aw_error_set(err, AW_ERROR_TRANSIENT, "the broker has not yet taken the records written");
    return SINK_RETRY;
}

struct offsets_to_send {
    rd_kafka_t *producer;
    rd_kafka_topic_partition_list_t *offsets;
    const rd_kafka_consumer_group_metadata_t *group_metadata;
};

static void *call_send_offsets(void *argument)
{
    struct offsets_to_send *call = argument;
    rd_kafka_error_t *error = rd_kafka_send_offsets_to_transaction(
        call->producer, call->offsets, call->group_metadata, 2 * CLIENT_PATIENCE_MS);
    rd_kafka_topic_partition_list_destroy(call->offsets);
    free(call);
    return error;
}

/* In the background, as the call ignores its timeout when the coordinator dies under it. */
static enum sink_result send_offsets(struct writer *writer,
                                     const rd_kafka_topic_partition_list_t *offsets,
                                     struct aw_error *err)
{
    if (writer->sending_offsets == NULL) {
        struct offsets_to_send *call = aw_allocate(1, sizeof *call);
        *call = (struct offsets_to_send){writer->producer.client.handle,
                                         rd_kafka_topic_partition_list_copy(offsets),
                                         *writer->group_metadata};
        writer->sending_offsets = background_call_start(call_send_offsets, call);
        /* Only to be quick: the commit flushes too, and reports any failure. */
        (void)send_queue_drain(&writer->producer.queue, CLIENT_PATIENCE_MS);
    }
    void *error = NULL;
    if (!background_call_wait(writer->sending_offsets, CLIENT_PATIENCE_MS, &error)) {
        aw_error_set(err, AW_ERROR_TRANSIENT, "the broker has not yet taken the offsets");
        return SINK_RETRY;
    }
    writer->sending_offsets = NULL;
    return classify(writer, error, "add offsets to the transaction", err);
}

static enum sink_result commit_transaction(struct writer *writer,
                                           const rd_kafka_topic_partition_list_t *offsets,
                                           struct aw_error *err)
{
    if (writer->state == WRITER_WRITING) {
        enum sink_result result = send_offsets(writer, offsets, err);
        if (result != SINK_DONE)
            return result;
        writer->state = WRITER_COMMITTING;
    }
    return classify(writer,
                    rd_kafka_commit_transaction(writer->producer.client.handle, CLIENT_PATIENCE_MS),
                    "commit the transaction", err);
}

static rd_kafka_resp_err_t first_error(rd_kafka_event_t *event)
{
    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    const rd_kafka_topic_partition_list_t *list = rd_kafka_event_topic_partition_list(event);
    for (int i = 0; code == RD_KAFKA_RESP_ERR_NO_ERROR && list != NULL && i < list->cnt; i++)
        code = list->elems[i].err;
    return code;
}

static void forget_commit(struct writer *writer)
{
    if (writer->commit_result != NULL)
        rd_kafka_queue_destroy(writer->commit_result);
    writer->commit_result = NULL;
}

static enum sink_result abort_or_fail(rd_kafka_resp_err_t code, const char *doing,
                                      struct aw_error *err)
{
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return SINK_DONE;
    client_fail(code, doing, err);
    return client_is_denied(code) ? SINK_FAILED : SINK_ABORT;
}

static enum sink_result commit_after_delivery(struct writer *writer,
                                              const rd_kafka_topic_partition_list_t *offsets,
                                              struct aw_error *err)
{
    if (writer->state == WRITER_WRITING) {
        enum sink_result result = await_delivery(writer, err);
        if (result == SINK_DONE)
            result = abort_or_fail(writer->producer.failure, "deliver records", err);
        if (result != SINK_DONE)
            return result;
        rd_kafka_t *handle = writer->member->handle;
        writer->commit_result = rd_kafka_queue_new(handle);
        writer->state = WRITER_COMMITTING;
        rd_kafka_resp_err_t code =
            rd_kafka_commit_queue(handle, offsets, writer->commit_result, NULL, NULL);
        if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
            return abort_or_fail(code, "commit offsets", err);
    }
    rd_kafka_event_t *event = rd_kafka_queue_poll(writer->commit_result, CLIENT_PATIENCE_MS);
    if (event == NULL) {
        aw_error_set(err, AW_ERROR_TRANSIENT, "the broker has not yet committed the offsets");
        return SINK_RETRY;
    }
    rd_kafka_resp_err_t code = first_error(event);
    rd_kafka_event_destroy(event);
    forget_commit(writer);
    return abort_or_fail(code, "commit offsets", err);
}

static void forget_transaction(struct writer *writer)
{
    writer->records = 0;
    writer->commit_begun_ms = 0;
    writer->write_result = SINK_DONE;
    writer->sink.full = false;
}

static void resize_after_commit(struct writer *writer)
{
    writer->last_commit_took_ms = clock_monotonic_ms() - writer->commit_begun_ms;
    if (writer->records < writer->size.limit)
        return;
    int64_t interval_end_ms = writer->begun_ms + writer->job->commit_interval_ms;
    int64_t from_ms =
        writer->commit_begun_ms < interval_end_ms ? writer->commit_begun_ms : interval_end_ms;
    transaction_size_after_commit(&writer->size, clock_monotonic_ms() - from_ms, spare_ms(writer));
}

static void resize_after_abort(struct writer *writer)
{
    bool timed_out = clock_monotonic_ms() - writer->begun_ms >= writer->timeout_ms ||
                     writer->producer.failure == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT;
    if (!timed_out || writer->records == 0)
        return;
    writer->size = transaction_size_after_timeout(writer->records);
    log_throttled(
        &writer->limit_log, LOG_LEVEL_WARNING,
        "%zu records were not committed in time; going on with %zu at a time, and more as that "
        "succeeds\n"
        "  if the broker is distant or the output has many partitions, raise kafka.%s.timeout.ms",
        writer->records, writer->size.limit, is_transactional(writer) ? "transaction" : "message");
}

static void renew_epoch(struct writer *writer)
{
    log_write(LOG_LEVEL_INFO, "a request of the last transaction got no answer and may still "
                              "arrive; taking a new producer epoch");
    discard_producer(writer);
    /* The commit stands either way. The next transaction tries again, and reports a failure. */
    struct aw_error ignored;
    (void)writer_open(&writer->sink, &ignored);
}

static enum sink_result writer_commit(struct sink *sink, const struct committed_offset *offsets,
                                      size_t count, struct aw_error *err)
{
    struct writer *writer = (struct writer *)sink;
    if (writer->write_result != SINK_DONE) {
        *err = writer->write_error;
        return writer->write_result;
    }
    enum sink_result result = begin(writer, err);
    if (result != SINK_DONE)
        return result;
    if (writer->commit_begun_ms == 0)
        writer->commit_begun_ms = clock_monotonic_ms();
    rd_kafka_topic_partition_list_t *list = offsets_list(offsets, count);
    result = is_transactional(writer) ? commit_transaction(writer, list, err)
                                      : commit_after_delivery(writer, list, err);
    rd_kafka_topic_partition_list_destroy(list);
    if (result != SINK_DONE)
        return result;
    writer->state = WRITER_IDLE;
    resize_after_commit(writer);
    refusals_committed(&writer->refusals, offsets, count);
    forget_transaction(writer);
    if (has_lost_a_request(writer))
        renew_epoch(writer);
    return SINK_DONE;
}

static enum sink_result abandon_deliveries(struct writer *writer, struct aw_error *err)
{
    forget_commit(writer);
    rd_kafka_t *handle = writer->producer.client.handle;
    char why[AW_ERROR_MESSAGE_SIZE / 2];
    if (rd_kafka_fatal_error(handle, why, sizeof why) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        aw_error_set(err, AW_ERROR_RUNTIME, "cannot write any more: %s", why);
        return SINK_FAILED;
    }
    return await_delivery(writer, err);
}

static enum sink_result abort_producer(struct writer *writer, struct aw_error *err)
{
    rd_kafka_t *handle = writer->producer.client.handle;
    enum sink_result result = SINK_DONE;
    if (!is_transactional(writer))
        result = abandon_deliveries(writer, err);
    /* After a timeout its other connections may be dead too. The next producer aborts for it. */
    else if (!has_outlived_its_timeout(writer))
        result = classify(writer, rd_kafka_abort_transaction(handle, CLIENT_PATIENCE_MS),
                          "abort the transaction", err);
    if (result != SINK_DONE)
        return result;
    (void)rd_kafka_poll(handle, 0);
    if (client_is_denied(writer->producer.failure))
        return abort_or_fail(writer->producer.failure, "deliver records", err);
    /* librdkafka may go on under the same epoch, where a late marker or a reused sequence number
     * silently voids records of the next transaction. */
    discard_producer(writer);
    return SINK_DONE;
}

static enum sink_result writer_abort(struct sink *sink, struct aw_error *err)
{
    struct writer *writer = (struct writer *)sink;
    resize_after_abort(writer);
    forget_transaction(writer);
    enum sink_result result =
        writer->state >= WRITER_WRITING ? abort_producer(writer, err) : SINK_DONE;
    if (writer->state < WRITER_IDLE)
        result = writer_open(sink, err);
    if (result == SINK_DONE)
        refusals_aborted(&writer->refusals);
    return result == SINK_ABORT ? SINK_RETRY : result;
}

static bool writer_may_take(struct sink *sink, size_t size)
{
    return destinations_may_take(&((struct writer *)sink)->destinations, size);
}

bool writer_may_put_off_commit(const struct writer *writer)
{
    if (writer->state != WRITER_WRITING || writer->size.limit != SIZE_MAX ||
        writer->refusals.searching)
        return false;
    return clock_monotonic_ms() - writer->begun_ms <
           sizing_backlog_transaction_ms(destinations_route(&writer->destinations),
                                         writer->last_commit_took_ms, spare_ms(writer));
}

void writer_init(struct writer *writer, const struct job *job, struct client *member,
                 rd_kafka_consumer_group_metadata_t *const *group_metadata)
{
    *writer = (struct writer){
        .sink = {.open = writer_open,
                 .write = writer_write,
                 .may_take = writer_may_take,
                 .commit = writer_commit,
                 .abort = writer_abort},
        .job = job,
        .member = member,
        .group_metadata = group_metadata,
        .size.limit = SIZE_MAX,
    };
}

void writer_close(struct writer *writer)
{
    forget_commit(writer);
    /* A call that is stuck in the producer would hold up its end, so it goes with the process. */
    if (writer->sending_offsets != NULL)
        background_call_abandon(writer->sending_offsets);
    else
        producer_close(&writer->producer);
    destinations_free(&writer->destinations);
    refusals_free(&writer->refusals);
    identity_release(&writer->identity);
}
