/* The floor: a dataset's inputs copied unread to its output, in transactions. It has the service's
 * allocator, properties and ways of calling librdkafka, but no group, registry, checks or HTTP. */
#include <stdlib.h>
#include <sys/param.h>

#include "service/base/allocator.h"
#include "tests/bench/client.h"
#include "tests/bench/tool.h"

enum {
    BATCH = 512,
    COMMIT_INTERVAL_MS = 100,
    LONGEST_TRANSACTION_MS = 2000,
    WORK_PER_COMMIT = 8,
    /* A request carries one partition, so an output with more than these needs a long queue. */
    FEW_PARTITIONS = 10,
    SHORT_QUEUE_BYTES = 12 << 20,
    LONG_QUEUE_BYTES = 80 << 20,
    RECORD_OVERHEAD_BYTES = 300,
    PATIENCE_MS = 30000,
    FIRST_VERSION_WITH_FETCH_BACKOFF = 0x02020000,
};

struct copy {
    struct dataset dataset;
    rd_kafka_t *consumer;
    rd_kafka_queue_t *queue;
    rd_kafka_t *producer;
    rd_kafka_topic_t *output;
    size_t queue_bytes;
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
    bool wide = dataset->output_partitions > FEW_PARTITIONS;
    bool relayed = dataset->route_authority != NULL;
    copy->queue_bytes = wide ? LONG_QUEUE_BYTES : SHORT_QUEUE_BYTES;
    const struct property producing[] = {
        {"transactional.id", name},
        {"linger.ms", wide ? "200" : "1000"},
        {"queue.buffering.max.messages", "10000000"}, /* `queue_bytes` sets the bound */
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
        {"queued.min.messages", relayed ? "20000" : "10000"},
        {"queued.max.messages.kbytes", relayed ? "8192" : "4096"},
        {"fetch.max.bytes", relayed ? "3000000" : "1000000"},
        {"fetch.queue.backoff.ms", relayed ? "5" : "2"},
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

/* Flushes only when something has moved: a loop of flushes has librdkafka's thread spin. */
static void await_at_most(struct copy *copy, int records)
{
    rd_kafka_poll(copy->producer, 0);
    for (int before = 0, held; (held = rd_kafka_outq_len(copy->producer)) > records;
         before = held) {
        if (held != before)
            rd_kafka_flush(copy->producer, 1);
        else
            rd_kafka_poll(copy->producer, 1);
    }
}

/* Gives the seconds that it took. */
static double commit(struct copy *copy)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    rd_kafka_consumer_group_metadata_t *group = rd_kafka_consumer_group_metadata(copy->consumer);
    must(rd_kafka_send_offsets_to_transaction(copy->producer, copy->offsets, group, PATIENCE_MS));
    rd_kafka_consumer_group_metadata_destroy(group);
    await_at_most(copy, 0); /* the commit's own flush looks only every 10 ms */
    must(rd_kafka_commit_transaction(copy->producer, PATIENCE_MS));
    return seconds_on(CLOCK_MONOTONIC) - start;
}

int main(int argc, char **argv)
{
    allocator_tune();
    struct copy copy = {0};
    dataset_read(&copy.dataset, argc, argv);
    connect_to_kafka(&copy);

    double commit_s = 0;
    for (uint64_t left = copy.dataset.total; left > 0; commit_s = commit(&copy)) {
        must(rd_kafka_begin_transaction(copy.producer));
        double deadline = seconds_on(CLOCK_MONOTONIC) +
                          MIN(MAX(COMMIT_INTERVAL_MS / 1e3, WORK_PER_COMMIT * commit_s),
                              LONGEST_TRANSACTION_MS / 1e3);
        while (left > 0 && seconds_on(CLOCK_MONOTONIC) < deadline) {
            rd_kafka_message_t *messages[BATCH];
            size_t count = take(&copy, messages);
            size_t footprint = messages[0]->len + RECORD_OVERHEAD_BYTES;
            for (size_t i = 0; i < count; i++)
                __builtin_prefetch(messages[i]->payload);
            for (size_t i = 0; i < count; i++)
                forward(&copy, messages[i]);
            left -= count;
            await_at_most(&copy, (int)(copy.queue_bytes / footprint));
        }
    }
    return EXIT_SUCCESS;
}
