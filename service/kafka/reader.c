#include "service/kafka/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/memory.h"

enum {
    LARGEST_BATCH = 1024,
};

bool reader_open(struct reader *reader, const struct job *job, struct aw_error *err)
{
    const struct client_property defaults[] = {
        {"queued.min.messages", "10000"},
        {"queued.max.messages.kbytes", "4096"},
        {"fetch.max.bytes", "1000000"},
        /* A partition that starts being fetched waits for the fetch under way. */
        {"fetch.wait.max.ms", "100"},
        {"fetch.error.backoff.ms", "100"},
        {workaround_has_fetch_backoff() ? "fetch.queue.backoff.ms" : NULL, "1"},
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
    *reader = (struct reader){.job = job, .topics.client = &reader->client};
    struct client_recipe recipe = {RD_KAFKA_CONSUMER, defaults, fixed, NULL};
    if (!client_open(&reader->client, job, &recipe, err))
        return false;
    (void)rd_kafka_poll_set_consumer(reader->client.handle);
    reader->queue = rd_kafka_queue_get_consumer(reader->client.handle);
    reader->alarm = workaround_fetcher_alarm(&reader->client);
    return true;
}

void reader_close(struct reader *reader)
{
    if (reader->queue != NULL)
        rd_kafka_queue_destroy(reader->queue);
    free(reader->numbers);
    topics_free(&reader->topics);
    client_close(&reader->client);
}

void reader_add_topic(struct reader *reader, const char *name, uint32_t number)
{
    topics_add(&reader->topics, name);
    reader->numbers = aw_reallocate(reader->numbers, reader->topics.count, sizeof *reader->numbers);
    reader->numbers[reader->topics.count - 1] = number;
}

/* Assigning and unassigning, unlike pausing, behaves alike in every librdkafka. */
static bool change_assignment(struct reader *reader, const char *topic, int32_t partition,
                              int64_t offset, struct aw_error *err)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, topic, partition)->offset = offset;
    rd_kafka_error_t *error = offset == RD_KAFKA_OFFSET_INVALID
                                  ? rd_kafka_incremental_unassign(reader->client.handle, list)
                                  : rd_kafka_incremental_assign(reader->client.handle, list);
    rd_kafka_topic_partition_list_destroy(list);
    if (error == NULL)
        return true;
    aw_error_set(err, AW_ERROR_RUNTIME, "cannot start or stop reading %s partition %d: %s", topic,
                 partition, rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
    return false;
}

bool reader_fetch(struct reader *reader, const char *topic, int32_t partition, int64_t offset,
                  struct aw_error *err)
{
    return change_assignment(reader, topic, partition,
                             offset == SOURCE_EARLIEST ? RD_KAFKA_OFFSET_BEGINNING : offset, err);
}

bool reader_pause(struct reader *reader, const char *topic, int32_t partition, struct aw_error *err)
{
    return change_assignment(reader, topic, partition, RD_KAFKA_OFFSET_INVALID, err);
}

static size_t take_messages(struct reader *reader, rd_kafka_message_t **messages, size_t capacity,
                            int timeout_ms)
{
    size_t count = workaround_consume(&reader->alarm, &reader->client, reader->job, reader->queue,
                                      messages, capacity);
    if (count > 0 || timeout_ms == 0)
        return count;
    /* A batch call with a timeout would wait for the whole batch. */
    return rd_kafka_consume_batch_queue(reader->queue, timeout_ms, messages, 1) > 0;
}

static void note_error(struct reader *reader, const rd_kafka_message_t *event)
{
    const char *topic = event->rkt != NULL ? rd_kafka_topic_name(event->rkt) : "an input";
    const char *advice = NULL;
    switch (event->err) {
    /* librdkafka would skip such a batch. */
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR__FATAL:
        advice = "this librdkafka cannot decode the batch; try a newer one, or move the group's "
                 "offset past it";
        break;
    default:
        advice = client_is_denied(event->err) ? CLIENT_ACL_ADVICE : NULL;
    }
    if (advice == NULL)
        log_throttled(&reader->error_log, LOG_LEVEL_WARNING, "reading %s partition %d: %s", topic,
                      event->partition, rd_kafka_message_errstr(event));
    else
        aw_error_set(&reader->failure, AW_ERROR_RUNTIME,
                     "cannot read %s partition %d at offset %" PRId64 ": %s\n  %s", topic,
                     event->partition, event->offset, rd_kafka_message_errstr(event), advice);
}

static struct topic_partition origin_of(struct reader *reader, const rd_kafka_message_t *message)
{
    if (AW_UNLIKELY(message->rkt != reader->topics.handles[reader->last_topic]))
        reader->last_topic = topics_find(&reader->topics, rd_kafka_topic_name(message->rkt));
    return (struct topic_partition){reader->numbers[reader->last_topic], message->partition};
}

/* RECORD_DATA for an event that the caller need not see. */
static enum record_kind kind_of(const rd_kafka_message_t *event)
{
    switch (event->rkt != NULL ? event->err : RD_KAFKA_RESP_ERR_UNKNOWN) {
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        return RECORD_END;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
        return RECORD_OUT_OF_RANGE;
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
        return RECORD_NO_PARTITION;
    default:
        return RECORD_DATA;
    }
}

AW_RARE static bool convert_event(struct reader *reader, rd_kafka_message_t *event,
                                  struct record *record)
{
    enum record_kind kind = kind_of(event);
    if (kind != RECORD_DATA)
        *record = (struct record){
            .kind = kind, .from = origin_of(reader, event), .offset = event->offset};
    else
        note_error(reader, event);
    rd_kafka_message_destroy(event);
    return kind != RECORD_DATA;
}

static bool convert(struct reader *reader, rd_kafka_message_t *message, struct record *record)
{
    if (AW_UNLIKELY(message->err != RD_KAFKA_RESP_ERR_NO_ERROR))
        return convert_event(reader, message, record);
    /* Another thread received it. */
    __builtin_prefetch(message->payload);
    __builtin_prefetch((const void *)((uintptr_t)message->payload + message->len));
    *record = (struct record){
        .from = origin_of(reader, message),
        .offset = message->offset,
        .timestamp_ms = rd_kafka_message_timestamp(message, NULL),
        .key = {message->key, message->key_len},
        .value = {message->payload, message->len},
        .handle = message,
    };
    return true;
}

bool reader_poll(struct reader *reader, struct record *records, size_t capacity, int timeout_ms,
                 size_t *count, struct aw_error *err)
{
    *count = 0;
    if (reader->failure.kind != AW_ERROR_NONE) {
        *err = reader->failure;
        return false;
    }
    rd_kafka_message_t *messages[LARGEST_BATCH];
    size_t taken = take_messages(reader, messages,
                                 capacity < LARGEST_BATCH ? capacity : LARGEST_BATCH, timeout_ms);
    for (size_t i = 0; i < taken; i++) {
        if (reader->failure.kind != AW_ERROR_NONE)
            rd_kafka_message_destroy(messages[i]);
        else if (convert(reader, messages[i], &records[*count]))
            (*count)++;
    }
    /* In a second pass, to give the prefetches time. */
    for (struct record *record = records; record < records + *count; record++) {
        rd_kafka_headers_t *all = NULL;
        record->has_headers =
            record->kind == RECORD_DATA &&
            rd_kafka_message_headers(record->handle, &all) == RD_KAFKA_RESP_ERR_NO_ERROR;
    }
    return true;
}

struct headers reader_headers(const struct record *record, struct aw_buffer *room)
{
    rd_kafka_headers_t *all = NULL;
    if (!record->has_headers ||
        rd_kafka_message_headers(record->handle, &all) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return (struct headers){0};
    struct headers headers = {.count = rd_kafka_header_cnt(all)};
    headers.items = (void *)aw_buffer_reserve(room, headers.count * sizeof(struct header));
    for (size_t i = 0; i < headers.count; i++) {
        struct header *header = &headers.items[i];
        const void *value = NULL;
        (void)rd_kafka_header_get_all(all, i, &header->name, &value, &header->value.size);
        header->value.data = value;
    }
    return headers;
}
