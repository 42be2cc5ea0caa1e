#include "service/kafka/producer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/avro/limits.h"
#include "service/base/clock.h"

enum {
    LEAST_MESSAGE_LIMIT_BYTES = 1000 * 1000,
    LARGEST_MESSAGE_BYTES = AW_RECORD_MAX_BYTES + 1024 * 1024,
    LEAST_QUEUE_BYTES = 8 * 1024 * 1024,
    LEAST_TRANSACTION_TIMEOUT_MS = 10000,
    WRITE_WAIT_MS = 100,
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
    size_t size = message->key_len + message->len;
    if (is_size_refusal(message->err) && size < producer->smallest_too_large)
        producer->smallest_too_large = size;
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

static int64_t at_most(int64_t most, int64_t number)
{
    return number < most ? number : most;
}

/* A batch must fit the strictest topic, and one record may be as large as the laxest allows. */
static void choose_sizes(const struct destinations *destinations, int64_t *batch, int64_t *message)
{
    *batch = destinations->largest_batch_bytes;
    *message = LEAST_MESSAGE_LIMIT_BYTES;
    for (size_t i = 0; i < destinations->topics.count; i++) {
        int64_t limit = (int64_t)destinations->each[i].settings.max_message_bytes;
        if (limit == 0 || limit > LARGEST_MESSAGE_BYTES)
            limit = LARGEST_MESSAGE_BYTES;
        *batch = at_most(*batch, limit);
        *message = at_least(*message, limit);
    }
    if (destinations->compresses)
        *message = LARGEST_MESSAGE_BYTES;
}

bool producer_open(struct producer *producer, const struct job *job, const char *transactional_id,
                   struct destinations *destinations, struct refusals *refusals,
                   struct aw_error *err)
{
    *producer = (struct producer){
        .topics.client = &producer->client,
        .destinations = destinations,
        .refusals = refusals,
        .smallest_too_large = SIZE_MAX,
    };
    int64_t batch = 0;
    int64_t message = 0;
    choose_sizes(destinations, &batch, &message);

    char numbers[5][NUMBER_SIZE];
    const char *timeout = client_job_property(
        job, "transaction.timeout.ms",
        spell(at_least(LEAST_TRANSACTION_TIMEOUT_MS, 2 * job->commit_interval_ms), numbers[3]));
    const struct client_property defaults[] = {
        /* librdkafka spins while a batch that has lingered waits for the one before it. Results in
         * a transaction can wait: nobody sees them before the commit, which flushes. */
        {"linger.ms", transactional_id != NULL ? "100" : "10"},
        {"batch.size", spell(batch, numbers[0])},
        {"message.max.bytes", spell(message, numbers[1])},
        {"queue.buffering.max.messages", "30000"},
        {"queue.buffering.max.kbytes",
         spell(at_least(LEAST_QUEUE_BYTES, message) / 1024 + 1, numbers[2])},
        {"transaction.timeout.ms", timeout},
        /* librdkafka refuses a longer one than the transaction's. */
        {"socket.timeout.ms",
         spell(at_most(CLIENT_SOCKET_TIMEOUT_MS, strtoll(timeout, NULL, 0)), numbers[4])},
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
    destinations_add_topics(&producer->topics, job);
    return true;
}

void producer_close(struct producer *producer)
{
    if (producer->client.handle == NULL)
        return;
    /* This serves the reports that are in, and spares a warning about the records dropped. */
    (void)rd_kafka_purge(producer->client.handle, RD_KAFKA_PURGE_F_QUEUE |
                                                      RD_KAFKA_PURGE_F_INFLIGHT |
                                                      RD_KAFKA_PURGE_F_NON_BLOCKING);
    (void)producer_flush(producer, WRITE_WAIT_MS);
    if (is_refusal(producer->failure))
        destinations_note_refusal(producer->destinations, producer->smallest_too_large);
    topics_free(&producer->topics);
    client_close(&producer->client);
}

/* librdkafka takes 0 to mean now, so it cannot write 0. The nearest that it can write is 1. */
static int64_t timestamp_to_send(int64_t timestamp_ms)
{
    if (timestamp_ms == OUTGOING_NOW)
        return 0;
    return timestamp_ms != 0 ? timestamp_ms : 1;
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
        RD_KAFKA_V_TIMESTAMP(timestamp_to_send(record->timestamp_ms)),
        is_plain ? RD_KAFKA_VTYPE_END : RD_KAFKA_VTYPE_OPAQUE,
        (void *)(tag << TAG_SHIFT | (uint32_t)record->origin.partition),
        RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && headers != NULL)
        rd_kafka_headers_destroy(headers);
    return code;
}

static enum sink_result wait_in_vain(struct aw_error *err)
{
    aw_error_set(err, AW_ERROR_TRANSIENT, "the broker has not yet taken the records written");
    return SINK_RETRY;
}

AW_NEVER_INLINE static enum sink_result enqueue_again(struct producer *producer,
                                                      const struct outgoing *record,
                                                      rd_kafka_resp_err_t code,
                                                      struct aw_error *err)
{
    int64_t deadline_ms = clock_monotonic_ms() + WRITE_WAIT_MS;
    while (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        if (clock_monotonic_ms() >= deadline_ms)
            return wait_in_vain(err);
        bool emptied = rd_kafka_flush(producer->client.handle, 1) == RD_KAFKA_RESP_ERR_NO_ERROR;
        code = enqueue(producer, record);
        if (emptied && code == RD_KAFKA_RESP_ERR__QUEUE_FULL)
            code = RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return SINK_DONE;
    if (is_size_refusal(code)) {
        destinations_refuse_size(producer->destinations, record, err);
        return SINK_REFUSED;
    }
    /* Aborting finds out whether the producer can go on. */
    client_fail(code, "write to it", err);
    aw_error_prefix(err, "topic %s",
                    rd_kafka_topic_name(producer->topics.handles[record->destination]));
    return client_is_denied(code) ? SINK_FAILED : SINK_ABORT;
}

static enum sink_result enqueue_when_room(struct producer *producer, const struct outgoing *record,
                                          struct aw_error *err)
{
    rd_kafka_resp_err_t code = enqueue(producer, record);
    return AW_LIKELY(code == RD_KAFKA_RESP_ERR_NO_ERROR)
               ? SINK_DONE
               : enqueue_again(producer, record, code, err);
}

AW_RARE static enum sink_result write_while_searching(struct producer *producer,
                                                      const struct outgoing *record,
                                                      struct aw_error *err)
{
    enum refusal_advice advice = refusals_advise(producer->refusals, record, err);
    if (advice == REFUSAL_KNOWN)
        return SINK_REFUSED;
    if (advice == REFUSAL_FLUSH_FIRST && !producer_flush(producer, WRITE_WAIT_MS))
        return wait_in_vain(err);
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
    if (!destinations_check(producer->destinations, record, err))
        return SINK_REFUSED;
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
