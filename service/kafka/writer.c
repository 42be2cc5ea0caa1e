#include "service/kafka/writer.h"

#include "lib/base/memory.h"
#include "service/base/clock.h"

static bool is_transactional(const struct writer *writer)
{
    return writer->job->guarantee == JOB_EXACTLY_ONCE;
}

static enum sink_result retry_or_fail(const struct aw_error *err)
{
    return err->kind == AW_ERROR_TRANSIENT ? SINK_RETRY : SINK_FAILED;
}

static void discard_producer(struct writer *writer)
{
    producer_close(&writer->producer);
    writer->state = WRITER_CLOSED;
}

/* The coordinator aborts a transaction that outlives its timeout, as in an outage or a long pause,
 * and fences its producer. Unlike being fenced by a twin, that is safe to recover from. */
static bool has_outlived_its_timeout(const struct writer *writer)
{
    return writer->state >= WRITER_WRITING &&
           clock_monotonic_ms() - writer->begun_ms >=
               client_number(&writer->producer.client, "transaction.timeout.ms");
}

/* Takes the result of a transactional call. */
AW_RARE static enum sink_result judge(struct writer *writer, rd_kafka_error_t *error,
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
    } else if (has_outlived_its_timeout(writer)) {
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

static bool learn_destinations(struct writer *writer, struct aw_error *err)
{
    struct topics *topics = &writer->destinations;
    if (topics->count == 0)
        producer_add_destinations(topics, writer->job);
    int32_t counts[DESTINATION_COUNT];
    if (!topics_count_partitions(topics, counts, err))
        return false;
    for (size_t i = 0; i < topics->count; i++)
        writer->settings[i] =
            topic_settings_fetch(topics->client, rd_kafka_topic_name(topics->handles[i]));
    return true;
}

static bool make_producer(struct writer *writer, struct aw_error *err)
{
    if (is_transactional(writer) && writer->identity.transactional_id == NULL &&
        !identity_claim(&writer->identity, writer->job, err))
        return false;
    if (!learn_destinations(writer, err) ||
        !producer_open(&writer->producer, writer->job, writer->identity.transactional_id,
                       writer->settings, &writer->refusals, err))
        return false;
    size_t ours = (size_t)client_number(&writer->producer.client, "message.max.bytes");
    size_t topics = writer->settings[TO_DEAD_LETTERS].max_message_bytes;
    writer->sink.dead_letter_limit = topics > 0 && topics < ours ? topics : ours;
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
        result = judge(
            writer, rd_kafka_init_transactions(writer->producer.client.handle, CLIENT_PATIENCE_MS),
            "start transactions", err);
    if (result == SINK_DONE)
        writer->state = WRITER_IDLE;
    return result;
}

static enum sink_result begin(struct writer *writer, struct aw_error *err)
{
    if (AW_LIKELY(writer->state != WRITER_IDLE))
        return SINK_DONE;
    enum sink_result result = SINK_DONE;
    if (is_transactional(writer))
        result = judge(writer, rd_kafka_begin_transaction(writer->producer.client.handle),
                       "begin a transaction", err);
    if (result == SINK_DONE) {
        writer->state = WRITER_WRITING;
        writer->begun_ms = clock_monotonic_ms();
    }
    return result;
}

AW_FLATTEN static enum sink_result writer_write(struct sink *sink, const struct outgoing *record,
                                                struct aw_error *err)
{
    struct writer *writer = (struct writer *)sink;
    if (AW_UNLIKELY(writer->write_failure != SINK_DONE))
        return SINK_DONE;
    enum sink_result result = begin(writer, err);
    if (AW_LIKELY(result == SINK_DONE))
        result = producer_write(&writer->producer, record, err);
    if (AW_LIKELY(result != SINK_ABORT && result != SINK_FAILED))
        return result;
    writer->write_failure = result;
    writer->write_error = *err;
    sink->full = true;
    return SINK_DONE;
}

static enum sink_result await_delivery(struct writer *writer, struct aw_error *err)
{
    if (producer_flush(&writer->producer, CLIENT_PATIENCE_MS))
        return SINK_DONE;
    aw_error_set(err, AW_ERROR_TRANSIENT, "the broker has not yet taken the records written");
    return SINK_RETRY;
}

static enum sink_result hand_over(struct writer *writer,
                                  const rd_kafka_topic_partition_list_t *offsets,
                                  struct aw_error *err)
{
    if (writer->handover == NULL) {
        writer->handover =
            handover_start(writer->producer.client.handle, offsets, *writer->group_metadata);
        /* Only to be quick: the commit flushes too, and reports any failure. */
        (void)producer_flush(&writer->producer, CLIENT_PATIENCE_MS);
    }
    rd_kafka_error_t *error = NULL;
    if (!handover_finish(writer->handover, &error)) {
        aw_error_set(err, AW_ERROR_TRANSIENT, "the broker has not yet taken the offsets");
        return SINK_RETRY;
    }
    writer->handover = NULL;
    return judge(writer, error, "add offsets to the transaction", err);
}

static enum sink_result commit_transaction(struct writer *writer,
                                           const rd_kafka_topic_partition_list_t *offsets,
                                           struct aw_error *err)
{
    if (writer->state == WRITER_WRITING) {
        enum sink_result result = hand_over(writer, offsets, err);
        if (result != SINK_DONE)
            return result;
        writer->state = WRITER_COMMITTING;
    }
    return judge(writer,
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

static rd_kafka_topic_partition_list_t *list_offsets(const struct committed_offset *offsets,
                                                     size_t count)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++) {
        rd_kafka_topic_partition_t *entry =
            rd_kafka_topic_partition_list_add(list, offsets[i].topic, offsets[i].partition);
        entry->offset = offsets[i].offset;
        entry->metadata = aw_copy_text(offsets[i].metadata); /* the list frees it */
        entry->metadata_size = strlen(offsets[i].metadata);
    }
    return list;
}

static enum sink_result writer_commit(struct sink *sink, const struct committed_offset *offsets,
                                      size_t count, struct aw_error *err)
{
    struct writer *writer = (struct writer *)sink;
    if (writer->write_failure != SINK_DONE) {
        *err = writer->write_error;
        return writer->write_failure;
    }
    enum sink_result result = begin(writer, err);
    if (result != SINK_DONE)
        return result;
    rd_kafka_topic_partition_list_t *list = list_offsets(offsets, count);
    result = is_transactional(writer) ? commit_transaction(writer, list, err)
                                      : commit_after_delivery(writer, list, err);
    rd_kafka_topic_partition_list_destroy(list);
    if (result != SINK_DONE)
        return result;
    writer->state = WRITER_IDLE;
    sink->full = false;
    refusals_committed(&writer->refusals, offsets, count);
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
    enum sink_result result =
        is_transactional(writer)
            ? judge(writer, rd_kafka_abort_transaction(handle, CLIENT_PATIENCE_MS),
                    "abort the transaction", err)
            : abandon_deliveries(writer, err);
    if (result != SINK_DONE)
        return result;
    (void)rd_kafka_poll(handle, 0);
    if (client_is_denied(writer->producer.failure))
        return abort_or_fail(writer->producer.failure, "deliver records", err);
    /* librdkafka may go on under the same epoch, where a late marker or a reused sequence number
     * silently voids records of the next transaction. A new producer gets a new epoch. */
    discard_producer(writer);
    return SINK_DONE;
}

static enum sink_result writer_abort(struct sink *sink, struct aw_error *err)
{
    struct writer *writer = (struct writer *)sink;
    enum sink_result result =
        writer->state >= WRITER_WRITING ? abort_producer(writer, err) : SINK_DONE;
    /* A new producer's first act ends whatever the old one left open. */
    if (writer->state < WRITER_IDLE)
        result = writer_open(sink, err);
    if (result != SINK_DONE)
        return result == SINK_ABORT ? SINK_RETRY : result;
    refusals_aborted(&writer->refusals);
    writer->write_failure = SINK_DONE;
    sink->full = false;
    return SINK_DONE;
}

void writer_init(struct writer *writer, const struct job *job, struct client *member,
                 rd_kafka_consumer_group_metadata_t *const *group_metadata)
{
    *writer = (struct writer){
        .sink = {.open = writer_open,
                 .write = writer_write,
                 .commit = writer_commit,
                 .abort = writer_abort},
        .job = job,
        .member = member,
        .group_metadata = group_metadata,
        .destinations.client = member,
    };
}

void writer_close(struct writer *writer)
{
    forget_commit(writer);
    /* A call that is stuck in the producer would hold up its end, so it goes with the process. */
    if (writer->handover == NULL)
        producer_close(&writer->producer);
    topics_free(&writer->destinations);
    refusals_free(&writer->refusals);
    identity_release(&writer->identity);
}
