/* The floor: a dataset's inputs copied unread to its output, in transactions. It has the service's
 * allocator, properties and ways of calling librdkafka, but no group, registry, checks or HTTP. */
#include <stdlib.h>

#include "service/base/allocator.h"
#include "tests/bench/client.h"
#include "tests/bench/tool.h"

enum {
    BATCH = 512,
    COMMIT_INTERVAL_MS = 100,
    PATIENCE_MS = 30000,
    FIRST_VERSION_WITH_FETCH_BACKOFF = 0x02020000,
};

struct copy {
    struct dataset dataset;
    rd_kafka_t *consumer;
    rd_kafka_queue_t *queue;
    rd_kafka_t *producer;
    rd_kafka_topic_t *output;
    rd_kafka_topic_partition_list_t *offsets;
    /* The topic of the last record, and its partitions in `offsets`. */
    const rd_kafka_topic_t *last_topic;
    rd_kafka_topic_partition_t *last_offsets;
};

static void must(rd_kafka_error_t *error)
{
    REQUIRE(error == NULL, "%s", rd_kafka_error_string(error));
}

static void connect_to_kafka(struct copy *copy)
{
    const struct dataset *dataset = &copy->dataset;
    const char *name = dataset->output.name;
    const struct property producing[] = {
        {"transactional.id", name},
        {"linger.ms", "100"},
        {"queue.buffering.max.messages", "30000"},
        {"queue.buffering.max.kbytes", "8193"},
        {"retry.backoff.ms", "20"},
        {"sticky.partitioning.linger.ms", "0"},
        {NULL, NULL},
    };
    copy->producer = open_contender(RD_KAFKA_PRODUCER, dataset, producing);
    copy->output = open_topic(copy->producer, name);
    must(rd_kafka_init_transactions(copy->producer, PATIENCE_MS));

    const struct property consuming[] = {
        {"group.id", name},
        {"enable.auto.commit", "false"},
        {"enable.auto.offset.store", "false"},
        {"isolation.level", "read_committed"},
        {"check.crcs", "true"},
        {"queued.min.messages", "10000"},
        {"queued.max.messages.kbytes", "4096"},
        {"fetch.max.bytes", "1000000"},
        {"fetch.wait.max.ms", "100"},
        {NULL, NULL},
    };
    copy->consumer = open_contender(RD_KAFKA_CONSUMER, dataset, consuming);
    copy->queue = rd_kafka_queue_get_consumer(copy->consumer);
    copy->offsets = rd_kafka_topic_partition_list_new(0);
    for (size_t i = 0; i < dataset->input_count; i++) {
        open_topic(copy->consumer, dataset->inputs[i].name);
        for (int32_t p = 0; p < dataset->partitions; p++)
            rd_kafka_topic_partition_list_add(copy->offsets, dataset->inputs[i].name, p)->offset =
                0;
    }
    must(rd_kafka_incremental_assign(copy->consumer, copy->offsets));
}

static size_t take(struct copy *copy, rd_kafka_message_t **messages)
{
    ssize_t count = rd_kafka_consume_batch_queue(copy->queue, 0, messages, BATCH);
    if (count > 0)
        return (size_t)count;
    /* Wakes a fetcher that found the queue full, and would sleep for a second. */
    if (rd_kafka_version() < FIRST_VERSION_WITH_FETCH_BACKOFF)
        must(rd_kafka_sasl_set_credentials(copy->consumer, "", ""));
    REQUIRE(rd_kafka_consume_batch_queue(copy->queue, PATIENCE_MS, messages, 1) == 1,
            "the records stopped coming");
    return 1;
}

static void forward(struct copy *copy, rd_kafka_message_t *message)
{
    REQUIRE(!message->err, "cannot read: %s", rd_kafka_message_errstr(message));
    if (message->rkt != copy->last_topic) {
        copy->last_topic = message->rkt;
        copy->last_offsets =
            rd_kafka_topic_partition_list_find(copy->offsets, rd_kafka_topic_name(message->rkt), 0);
    }
    copy->last_offsets[message->partition].offset = message->offset + 1;
    rd_kafka_headers_t *headers = NULL;
    if (copy->dataset.has_headers)
        rd_kafka_message_detach_headers(message, &headers);
    send_with_headers(copy->producer, copy->output,
                      (struct aw_bytes){message->key, message->key_len},
                      (struct aw_bytes){message->payload, message->len},
                      rd_kafka_message_timestamp(message, NULL), headers);
    rd_kafka_message_destroy(message);
}

static void commit(struct copy *copy)
{
    rd_kafka_consumer_group_metadata_t *group = rd_kafka_consumer_group_metadata(copy->consumer);
    must(rd_kafka_send_offsets_to_transaction(copy->producer, copy->offsets, group, PATIENCE_MS));
    rd_kafka_consumer_group_metadata_destroy(group);
    /* In short calls, because the commit's own flush looks only every 10 ms. */
    while (rd_kafka_flush(copy->producer, 1) != RD_KAFKA_RESP_ERR_NO_ERROR)
        continue;
    must(rd_kafka_commit_transaction(copy->producer, PATIENCE_MS));
}

int main(int argc, char **argv)
{
    allocator_tune();
    struct copy copy = {0};
    dataset_read(&copy.dataset, argc, argv);
    connect_to_kafka(&copy);

    for (uint64_t left = copy.dataset.total; left > 0; commit(&copy)) {
        must(rd_kafka_begin_transaction(copy.producer));
        double deadline = seconds_on(CLOCK_MONOTONIC) + COMMIT_INTERVAL_MS / 1e3;
        while (left > 0 && seconds_on(CLOCK_MONOTONIC) < deadline) {
            rd_kafka_message_t *messages[BATCH];
            size_t count = take(&copy, messages);
            for (size_t i = 0; i < count; i++)
                __builtin_prefetch(messages[i]->payload);
            for (size_t i = 0; i < count; i++)
                forward(&copy, messages[i]);
            left -= count;
        }
    }
    return EXIT_SUCCESS;
}
