#include "service/kafka/fetcher.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>

enum {
    /* librdkafka's range and default for message.max.bytes, which a fetch must not be under. */
    LEAST_MESSAGE_BYTES = 1000,
    USUAL_MESSAGE_BYTES = 1000 * 1000,
    MIB = 1024 * 1024,
    ALARMING_FOOTPRINT = 64 * MIB,
};

bool fetcher_is_sized_by_job(const struct job *job)
{
    return client_job_property(job, "fetch.max.bytes", NULL) != NULL ||
           client_job_property(job, "queued.min.messages", NULL) != NULL;
}

bool fetcher_open(struct fetcher *fetcher, const struct job *job, size_t size, struct aw_error *err)
{
    const struct fetch_size *sizes = &FETCH_SIZES[size];
    const char *bytes = client_job_property(job, "fetch.max.bytes", CLIENT_VALUE(sizes->bytes));
    int64_t message_bytes = MIN(strtoll(bytes, NULL, 0), USUAL_MESSAGE_BYTES);
    const struct client_property defaults[] = {
        {"fetch.max.bytes", bytes},
        {"message.max.bytes", CLIENT_VALUE(MAX(message_bytes, LEAST_MESSAGE_BYTES))},
        {"queued.min.messages", CLIENT_VALUE(sizes->queued_records)},
        {"queued.max.messages.kbytes", CLIENT_VALUE(sizes->queued_value_bytes / 1024)},
        /* A partition that starts being fetched waits for the fetch under way. */
        {"fetch.wait.max.ms", "100"},
        {"fetch.error.backoff.ms", "100"},
        {workaround_has_fetch_backoff() ? "fetch.queue.backoff.ms" : NULL,
         CLIENT_VALUE(sizes->backoff_ms)},
        {NULL, NULL},
    };
    const struct client_property fixed[] = {
        {"group.id", job->name}, /* to read its committed offsets */
        {"enable.auto.commit", "false"},
        {"enable.auto.offset.store", "false"},
        {"enable.partition.eof", "true"},
        {"auto.offset.reset", "error"},
        {"isolation.level", "read_committed"},
        {NULL, NULL},
    };
    *fetcher = (struct fetcher){.job = job,
                                .size = size,
                                .is_sized_by_job = fetcher_is_sized_by_job(job),
                                .topics.client = &fetcher->client};
    struct client_recipe recipe = {RD_KAFKA_CONSUMER, defaults, fixed, NULL};
    if (!client_open(&fetcher->client, job, &recipe, err))
        return false;
    fetcher->client.requests->full_fetch_bytes = sizes->bytes / 2;
    (void)rd_kafka_poll_set_consumer(fetcher->client.handle);
    fetcher->queue = rd_kafka_queue_get_consumer(fetcher->client.handle);
    fetcher->alarm = workaround_fetcher_alarm(&fetcher->client);
    return true;
}

void fetcher_close(struct fetcher *fetcher)
{
    if (fetcher->queue == NULL)
        return;
    fetcher_set_doorbell(fetcher, -1);
    rd_kafka_queue_destroy(fetcher->queue);
    topics_free(&fetcher->topics);
    client_close(&fetcher->client);
}

void fetcher_set_doorbell(struct fetcher *fetcher, int doorbell)
{
    const eventfd_t ring = 1;
    rd_kafka_queue_io_event_enable(fetcher->queue, doorbell, &ring, sizeof ring);
}

/* Assigning and unassigning, unlike pausing, behaves alike in every librdkafka. */
bool fetcher_assign(struct fetcher *fetcher, const char *topic, int32_t partition, int64_t offset,
                    struct aw_error *err)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, topic, partition)->offset = offset;
    rd_kafka_error_t *error = offset == RD_KAFKA_OFFSET_INVALID
                                  ? rd_kafka_incremental_unassign(fetcher->client.handle, list)
                                  : rd_kafka_incremental_assign(fetcher->client.handle, list);
    rd_kafka_topic_partition_list_destroy(list);
    if (error == NULL)
        return true;
    aw_error_set(err, AW_ERROR_RUNTIME, "cannot start or stop reading %s partition %d: %s", topic,
                 partition, rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
    return false;
}

size_t fetcher_take(struct fetcher *fetcher, rd_kafka_message_t **messages, size_t capacity,
                    int timeout_ms)
{
    size_t count = workaround_consume(&fetcher->alarm, &fetcher->client, fetcher->job,
                                      fetcher->queue, messages, capacity);
    if (count > 0 || timeout_ms == 0)
        return count;
    /* A batch call with a timeout would wait for the whole batch. */
    return rd_kafka_consume_batch_queue(fetcher->queue, timeout_ms, messages, 1) > 0;
}

void fetcher_discard(struct fetcher *fetcher)
{
    rd_kafka_message_t *message = NULL;
    while (rd_kafka_consume_batch_queue(fetcher->queue, 0, &message, 1) > 0)
        rd_kafka_message_destroy(message);
}

void fetcher_begin_sample(struct fetcher *fetcher)
{
    const struct requests *requests = fetcher->client.requests;
    fetcher->sample = (struct fetch_sample){0};
    fetcher->before = (struct fetch_sample){
        .fetched_records = (int64_t)rd_kafka_queue_length(fetcher->queue),
        .fetched_bytes = requests->fetched_bytes,
        .full_fetches = requests->full_fetches,
    };
}

static void warn_of_memory(struct fetcher *fetcher, int64_t queued)
{
    int64_t footprint = queued * (fetcher->sample.footprint / fetcher->sample.records);
    if (footprint < ALARMING_FOOTPRINT)
        return;
    log_throttled(&fetcher->memory_log, LOG_LEVEL_WARNING,
                  "%" PRId64 " fetched records take about %" PRId64 " MiB of memory\n"
                  "  if the inputs are very compressible, lower kafka.fetch.max.bytes from %" PRId64
                  "; if their keys or headers are large, kafka.queued.min.messages from %" PRId64,
                  queued, footprint / MIB, client_number(&fetcher->client, "fetch.max.bytes"),
                  client_number(&fetcher->client, "queued.min.messages"));
}

size_t fetcher_review_size(struct fetcher *fetcher)
{
    struct fetch_sample *sample = &fetcher->sample;
    const struct requests *requests = fetcher->client.requests;
    if (sample->records == 0)
        return fetcher->size;
    int64_t queued = (int64_t)rd_kafka_queue_length(fetcher->queue);
    warn_of_memory(fetcher, queued);
    sample->full_fetches = requests->full_fetches - fetcher->before.full_fetches;
    if (!fetch_sample_is_complete(sample))
        return fetcher->size;
    sample->fetched_records = sample->records + queued - fetcher->before.fetched_records;
    sample->fetched_bytes = requests->fetched_bytes - fetcher->before.fetched_bytes;
    size_t size = fetcher->is_sized_by_job
                      ? fetcher->size
                      : fetch_size_choose(fetcher->size, sample, requests->least_round_trip_us);
    fetcher_begin_sample(fetcher);
    return size;
}
