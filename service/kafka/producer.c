#include "service/kafka/producer.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/avro/limits.h"
#include "service/base/clock.h"

enum {
    LARGEST_BATCH_BYTES = 1000 * 1000,
    LARGEST_MESSAGE_BYTES = AW_RECORD_MAX_BYTES + 1024 * 1024,
    LEAST_QUEUE_BYTES = 8 * 1024 * 1024,
    LEAST_TRANSACTION_TIMEOUT_MS = 10000,
    FULL_QUEUE_WAITS = 100,
    NUMBER_SIZE = 24,
    /* A message's opaque holds its tag above its input partition. */
    TAG_SHIFT = 32,
};

static bool is_size_refusal(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
           code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

static bool is_refusal(rd_kafka_resp_err_t code)
{
    return is_size_refusal(code) || code == RD_KAFKA_RESP_ERR_INVALID_RECORD ||
           code == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP;
}

static void on_failed_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque)
{
    (void)handle;
    struct producer *producer = opaque;
    if (producer->failure == RD_KAFKA_RESP_ERR_NO_ERROR || is_refusal(message->err))
        producer->failure = message->err;
    if (!is_refusal(message->err))
        return;
    struct refusal_cause cause = {is_size_refusal(message->err) ? AW_ERROR_TOO_LARGE
                                                                : AW_ERROR_REFUSED,
                                  rd_kafka_err2str(message->err)};
    refusals_report(producer->refusals, (uint32_t)((uintptr_t)message->_private >> TAG_SHIFT),
                    message->partition, cause);
}

static int32_t choose_partition(const rd_kafka_topic_t *topic, const void *key, size_t key_size,
                                int32_t partition_count, void *topic_opaque, void *opaque)
{
    if (key == NULL)
        return (int32_t)((uintptr_t)opaque & INT32_MAX) % partition_count;
    return rd_kafka_msg_partitioner_murmur2(topic, key, key_size, partition_count, topic_opaque,
                                            NULL);
}

static void set_callbacks(rd_kafka_conf_t *conf)
{
    rd_kafka_conf_set_dr_msg_cb(conf, on_failed_delivery);
    /* Setting `acks` has made the default topic configuration. */
    rd_kafka_topic_conf_set_partitioner_cb(rd_kafka_conf_get_default_topic_conf(conf),
                                           choose_partition);
}

static const char *spell(int64_t number, char text[NUMBER_SIZE])
{
    (void)snprintf(text, NUMBER_SIZE, "%" PRId64, number);
    return text;
}

static int64_t at_least(int64_t least, int64_t number)
{
    return number > least ? number : least;
}

/* A batch must fit the strictest topic, and one record may be as large as the laxest allows. */
static void choose_sizes(const struct topic_settings *settings, size_t count, int64_t *batch,
                         int64_t *message)
{
    *batch = LARGEST_BATCH_BYTES;
    *message = LARGEST_BATCH_BYTES;
    for (size_t i = 0; i < count; i++) {
        int64_t limit = (int64_t)settings[i].max_message_bytes;
        if (limit == 0 || limit > LARGEST_MESSAGE_BYTES)
            limit = LARGEST_MESSAGE_BYTES;
        *batch = limit < *batch ? limit : *batch;
        *message = at_least(*message, limit);
    }
}

void producer_add_destinations(struct topics *topics, const struct job *job)
{
    topics_add(topics, job->output.topic);
    if (job->dead_letter.topic != NULL)
        topics_add(topics, job->dead_letter.topic);
}

bool producer_open(struct producer *producer, const struct job *job, const char *transactional_id,
                   const struct topic_settings *settings, struct refusals *refusals,
                   struct aw_error *err)
{
    *producer = (struct producer){.topics.client = &producer->client, .refusals = refusals};
    memcpy(producer->settings, settings, sizeof producer->settings);
    producer->compresses =
        strcmp(client_job_property(job, "compression.type", "none"), "none") != 0;
    int64_t batch = 0;
    int64_t message = 0;
    choose_sizes(settings, job->dead_letter.topic != NULL ? 2 : 1, &batch, &message);
    if (producer->compresses)
        message = LARGEST_MESSAGE_BYTES;

    char numbers[4][NUMBER_SIZE];
    const struct client_property defaults[] = {
        /* librdkafka spins while a batch that has lingered waits for the one before it. Results in
         * a transaction can wait: nobody sees them before the commit, which flushes. */
        {"linger.ms", transactional_id != NULL ? "100" : "10"},
        {"batch.size", spell(batch, numbers[0])},
        {"message.max.bytes", spell(message, numbers[1])},
        {"queue.buffering.max.messages", "30000"},
        {"queue.buffering.max.kbytes",
         spell(at_least(LEAST_QUEUE_BYTES, message) / 1024 + 1, numbers[2])},
        {"transaction.timeout.ms",
         spell(at_least(LEAST_TRANSACTION_TIMEOUT_MS, 2 * job->commit_interval_ms), numbers[3])},
        {NULL, NULL},
    };
    const struct client_property fixed[] = {
        {"enable.idempotence", "true"},
        {"acks", "all"},
        {"delivery.report.only.error", "true"},
        {"sticky.partitioning.linger.ms", "0"},
        {transactional_id != NULL ? "transactional.id" : NULL, transactional_id},
        {NULL, NULL},
    };
    struct client_recipe recipe = {RD_KAFKA_PRODUCER, defaults, fixed, set_callbacks};
    if (!client_open(&producer->client, job, &recipe, err))
        return false;
    producer_add_destinations(&producer->topics, job);
    return true;
}

void producer_close(struct producer *producer)
{
    topics_free(&producer->topics);
    client_close(&producer->client);
}

static const char *topic_name(const struct producer *producer, const struct outgoing *record)
{
    return rd_kafka_topic_name(producer->topics.handles[record->destination]);
}

static enum sink_result refuse_as_too_large(const struct producer *producer,
                                            const struct outgoing *record, struct aw_error *err)
{
    aw_error_set(err, AW_ERROR_TOO_LARGE,
                 "its %zu bytes are more than can be written to %s; raise the topic's "
                 "max.message.bytes, and kafka.message.max.bytes if the job sets it",
                 outgoing_size(record), topic_name(producer, record));
    return SINK_REFUSED;
}

static rd_kafka_headers_t *copy_headers(struct headers headers)
{
    rd_kafka_headers_t *copy = headers.count > 0 ? rd_kafka_headers_new(headers.count) : NULL;
    for (size_t i = 0; i < headers.count; i++) {
        const struct header *header = &headers.items[i];
        (void)rd_kafka_header_add(copy, header->name, -1, header->value.data,
                                  (ssize_t)header->value.size);
    }
    return copy;
}

static rd_kafka_resp_err_t enqueue(struct producer *producer, const struct outgoing *record)
{
    rd_kafka_headers_t *headers = copy_headers(record->headers);
    /* Each argument costs librdkafka a jump, so the list ends early when it can. */
    uintptr_t tag = producer->refusals->searching ? refusals_next_tag(producer->refusals) : 0;
    bool is_plain = tag == 0 && headers == NULL && record->key.data != NULL;
    rd_kafka_resp_err_t code = rd_kafka_producev(
        producer->client.handle, RD_KAFKA_V_RKT(producer->topics.handles[record->destination]),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_KEY(record->key.data, record->key.size),
        RD_KAFKA_V_VALUE((void *)record->value.data, record->value.size),
        RD_KAFKA_V_TIMESTAMP(record->timestamp_ms > 0 ? record->timestamp_ms : 0),
        is_plain ? RD_KAFKA_VTYPE_END : RD_KAFKA_VTYPE_OPAQUE,
        (void *)(tag << TAG_SHIFT | (uint32_t)record->origin.partition),
        RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && headers != NULL)
        rd_kafka_headers_destroy(headers);
    return code;
}

static enum sink_result enqueue_when_room(struct producer *producer, const struct outgoing *record,
                                          struct aw_error *err)
{
    rd_kafka_resp_err_t code = enqueue(producer, record);
    for (int waits = 0; code == RD_KAFKA_RESP_ERR__QUEUE_FULL; waits++) {
        if (waits == FULL_QUEUE_WAITS)
            return SINK_RETRY;
        bool emptied = rd_kafka_flush(producer->client.handle, 1) == RD_KAFKA_RESP_ERR_NO_ERROR;
        code = enqueue(producer, record);
        if (emptied && code == RD_KAFKA_RESP_ERR__QUEUE_FULL)
            code = RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
    }
    if (AW_LIKELY(code == RD_KAFKA_RESP_ERR_NO_ERROR))
        return SINK_DONE;
    if (is_size_refusal(code))
        return refuse_as_too_large(producer, record, err);
    /* Aborting finds out whether the producer can go on. */
    client_fail(code, "write to it", err);
    aw_error_prefix(err, "topic %s", topic_name(producer, record));
    return client_is_denied(code) ? SINK_FAILED : SINK_ABORT;
}

AW_RARE static enum sink_result write_while_searching(struct producer *producer,
                                                      const struct outgoing *record,
                                                      struct aw_error *err)
{
    enum refusal_advice advice = refusals_advise(producer->refusals, record, err);
    if (advice == REFUSAL_KNOWN)
        return SINK_REFUSED;
    if (advice == REFUSAL_FLUSH_FIRST && !producer_flush(producer, FULL_QUEUE_WAITS))
        return SINK_RETRY;
    /* A second refusal in a partition would look like part of the first. */
    if (producer->failure != RD_KAFKA_RESP_ERR_NO_ERROR) {
        client_fail(producer->failure, "deliver records", err);
        return SINK_ABORT;
    }
    enum sink_result result = enqueue_when_room(producer, record, err);
    if (result == SINK_DONE)
        refusals_sent(producer->refusals, record);
    return result;
}

enum sink_result producer_write(struct producer *producer, const struct outgoing *record,
                                struct aw_error *err)
{
    /* What is sure to be refused is caught here, since a refusal costs the whole transaction. */
    const struct topic_settings *settings = &producer->settings[record->destination];
    if (settings->compacted && record->key.data == NULL) {
        aw_error_set(err, AW_ERROR_REFUSED, "it has no key, and topic %s is compacted",
                     topic_name(producer, record));
        return SINK_REFUSED;
    }
    if (settings->max_message_bytes > 0 && !producer->compresses &&
        outgoing_size(record) > settings->max_message_bytes)
        return refuse_as_too_large(producer, record, err);
    if (AW_UNLIKELY(producer->refusals->searching))
        return write_while_searching(producer, record, err);
    return enqueue_when_room(producer, record, err);
}

bool producer_flush(struct producer *producer, int timeout_ms)
{
    /* In short calls, because a long one looks only every 10 ms. */
    int64_t deadline = clock_monotonic_ms() + timeout_ms;
    while (rd_kafka_flush(producer->client.handle, 1) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        if (clock_monotonic_ms() >= deadline)
            return false;
    }
    return true;
}
