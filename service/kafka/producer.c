#include "service/kafka/producer.h"

#include <stdlib.h>
#include <sys/param.h>

#include "lib/avro/limits.h"
#include "service/kafka/footprint.h"

enum {
    LEAST_MESSAGE_LIMIT_BYTES = 1000 * 1000,
    LARGEST_MESSAGE_BYTES = AW_RECORD_MAX_BYTES + 1024 * 1024,
    UNTRANSACTIONAL_LINGER_MS = 10,
    WRITE_WAIT_MS = 100,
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

AW_RARE static void note_failure(struct producer *producer, const rd_kafka_message_t *message)
{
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

/* Hearing of every record also has this thread free them. Freed by another, they are slow to reuse.
 */
static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque)
{
    (void)handle;
    struct producer *producer = opaque;
    size_t size = message->key_len + message->len;
    size_t header_count =
        producer->has_sent_headers ? footprint_measure_headers(message, &size) : 0;
    send_queue_remove(&producer->queue, footprint_sent(size, header_count));
    if (AW_UNLIKELY(message->err != RD_KAFKA_RESP_ERR_NO_ERROR))
        note_failure(producer, message);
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
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    /* Setting `acks` has made the default topic configuration. */
    rd_kafka_topic_conf_set_partitioner_cb(rd_kafka_conf_get_default_topic_conf(conf),
                                           choose_partition);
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
        *batch = MIN(*batch, limit);
        *message = MAX(*message, limit);
    }
    if (destinations->compresses)
        *message = LARGEST_MESSAGE_BYTES;
}

/* Nobody sees a transaction's results before the commit, which flushes, so they can wait. But
 * librdkafka demands less than its timeouts. */
static int64_t transactional_linger_ms(const struct job *job, struct route route,
                                       int64_t timeout_ms)
{
    int64_t delivery_ms = strtoll(client_job_property(job, "message.timeout.ms", "0"), NULL, 0);
    int64_t limit_ms = delivery_ms > 0 ? MIN(delivery_ms, timeout_ms) : timeout_ms;
    return MIN(limit_ms / 4, sizing_linger_ms(route));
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

    struct route route = destinations_route(destinations);
    const char *timeout = client_job_property(
        job, "transaction.timeout.ms",
        CLIENT_VALUE(sizing_transaction_timeout_ms(route, job->commit_interval_ms)));
    int64_t timeout_ms = strtoll(timeout, NULL, 0);
    int64_t linger_ms = transactional_id != NULL ? transactional_linger_ms(job, route, timeout_ms)
                                                 : UNTRANSACTIONAL_LINGER_MS;
    const struct client_property defaults[] = {
        {"linger.ms", CLIENT_VALUE(linger_ms)},
        {"batch.size", CLIENT_VALUE(batch)},
        {"message.max.bytes", CLIENT_VALUE(message)},
        /* The send queue sets the bound. */
        {"queue.buffering.max.messages", "10000000"},
        {"transaction.timeout.ms", timeout},
        /* librdkafka refuses a longer one than the transaction's. */
        {"socket.timeout.ms", CLIENT_VALUE(MIN(CLIENT_SOCKET_TIMEOUT_MS, timeout_ms))},
        {NULL, NULL},
    };
    const struct client_property fixed[] = {
        {"enable.idempotence", "true"},
        {"acks", "all"},
        {"delivery.report.only.error", "false"},
        {"sticky.partitioning.linger.ms", "0"},
        {transactional_id != NULL ? "transactional.id" : NULL, transactional_id},
        {NULL, NULL},
    };
    struct client_recipe recipe = {RD_KAFKA_PRODUCER, defaults, fixed, set_callbacks};
    if (!client_open(&producer->client, job, &recipe, err))
        return false;
    destinations_add_topics(&producer->topics, job);
    producer->queue = (struct send_queue){.client = &producer->client};
    if (client_job_property(job, "queue.buffering.max.kbytes", NULL) != NULL)
        producer->queue.chosen_budget =
            1024 * client_number(&producer->client, "queue.buffering.max.kbytes");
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
    (void)send_queue_drain(&producer->queue, WRITE_WAIT_MS);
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
    producer->has_sent_headers |= headers != NULL;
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
    /* At a limit that the job has set. */
    if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        if (!send_queue_drain(&producer->queue, WRITE_WAIT_MS))
            return wait_in_vain(err);
        code = enqueue(producer, record);
        if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL)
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
    if (!send_queue_await_room(&producer->queue, WRITE_WAIT_MS))
        return wait_in_vain(err);
    rd_kafka_resp_err_t code = enqueue(producer, record);
    enum sink_result result = AW_LIKELY(code == RD_KAFKA_RESP_ERR_NO_ERROR)
                                  ? SINK_DONE
                                  : enqueue_again(producer, record, code, err);
    if (AW_LIKELY(result == SINK_DONE))
        send_queue_add(&producer->queue,
                       footprint_sent(outgoing_size(record), record->headers.count));
    return result;
}

AW_RARE static enum sink_result write_while_searching(struct producer *producer,
                                                      const struct outgoing *record,
                                                      struct aw_error *err)
{
    enum refusal_advice advice = refusals_advise(producer->refusals, record, err);
    if (advice == REFUSAL_KNOWN)
        return SINK_REFUSED;
    if (advice == REFUSAL_FLUSH_FIRST && !send_queue_drain(&producer->queue, WRITE_WAIT_MS))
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
