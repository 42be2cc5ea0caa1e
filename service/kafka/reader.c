#include "service/kafka/reader.h"

#include <inttypes.h>

#include "service/kafka/wire.h"

enum {
    LARGEST_BATCH = 1024,
    FIRST_VERSION_WITH_FETCH_BACKOFF = 0x02020000,
};

bool reader_open(struct reader *reader, const struct job *job, struct aw_error *err)
{
    bool stalls = rd_kafka_version() < FIRST_VERSION_WITH_FETCH_BACKOFF;
    const struct client_property defaults[] = {
        {"queued.min.messages", "10000"},
        {"queued.max.messages.kbytes", "4096"},
        {"fetch.max.bytes", "1000000"},
        /* A partition that starts being fetched waits for the fetch under way. */
        {"fetch.wait.max.ms", "100"},
        {"fetch.error.backoff.ms", "100"},
        {stalls ? NULL : "fetch.queue.backoff.ms", "1"},
        {NULL, NULL},
    };
    const struct client_property fixed[] = {
        {"group.id", job->name}, /* to read its marks */
        {"enable.auto.commit", "false"},
        {"enable.auto.offset.store", "false"},
        {"enable.partition.eof", "true"},
        {"auto.offset.reset", "error"},
        {"isolation.level", "read_committed"},
        {NULL, NULL},
    };
    *reader = (struct reader){.job = job, .topics.client = &reader->client, .stalls = stalls};
    struct client_recipe recipe = {RD_KAFKA_CONSUMER, defaults, fixed, NULL};
    if (!client_open(&reader->client, job, &recipe, err))
        return false;
    (void)rd_kafka_poll_set_consumer(reader->client.handle);
    reader->queue = rd_kafka_queue_get_consumer(reader->client.handle);
    reader->full_length = (size_t)client_number(&reader->client, "queued.min.messages");
    reader->full_bytes =
        (size_t)client_number(&reader->client, "queued.max.messages.kbytes") * 1000;
    for (size_t i = 0; i < job->input_count; i++)
        topics_add(&reader->topics, job->inputs[i].topic);
    return true;
}

void reader_close(struct reader *reader)
{
    if (reader->queue != NULL)
        rd_kafka_queue_destroy(reader->queue);
    aw_buffer_free(&reader->headers);
    topics_free(&reader->topics);
    client_close(&reader->client);
}

/* Assigning and unassigning, unlike pausing, behaves alike in every librdkafka. */
static bool change_assignment(struct reader *reader, struct place place, int64_t offset,
                              struct aw_error *err)
{
    const char *topic = reader->job->inputs[place.input].topic;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, topic, place.partition)->offset = offset;
    rd_kafka_error_t *error = offset == RD_KAFKA_OFFSET_INVALID
                                  ? rd_kafka_incremental_unassign(reader->client.handle, list)
                                  : rd_kafka_incremental_assign(reader->client.handle, list);
    rd_kafka_topic_partition_list_destroy(list);
    if (error == NULL)
        return true;
    aw_error_set(err, AW_ERROR_RUNTIME, "cannot start or stop reading %s partition %d: %s", topic,
                 place.partition, rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
    return false;
}

bool reader_fetch(struct reader *reader, struct place place, int64_t offset, struct aw_error *err)
{
    return change_assignment(reader, place, offset, err);
}

bool reader_halt(struct reader *reader, struct place place, struct aw_error *err)
{
    return change_assignment(reader, place, RD_KAFKA_OFFSET_INVALID, err);
}

/* Before 2.2, a fetcher that finds the queue full sleeps for a second. Setting the credentials,
 * to what they are, is the one call that wakes every fetcher and sends nothing. */
static void keep_fetching(struct reader *reader, size_t length_before, size_t taken)
{
    size_t length = rd_kafka_queue_length(reader->queue);
    bool was_full = length_before >= reader->full_length || length + taken >= reader->full_length;
    bool was_heavy = reader->bytes_since_wake >= reader->full_bytes / 4;
    /* Those two only let the next fetch start early. Not all that leaves the queue is counted, so
     * a dry queue always wakes the fetchers. */
    if (length >= reader->full_length || !(was_full || was_heavy || taken == 0))
        return;
    reader->bytes_since_wake = 0;
    rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(
        reader->client.handle, client_job_property(reader->job, "sasl.username", ""),
        client_job_property(reader->job, "sasl.password", "")));
}

static size_t take_messages(struct reader *reader, rd_kafka_message_t **messages, size_t capacity,
                            int timeout_ms)
{
    size_t length = reader->stalls ? rd_kafka_queue_length(reader->queue) : 0;
    /* A batch call with a timeout would wait for the whole batch. */
    ssize_t result = rd_kafka_consume_batch_queue(reader->queue, 0, messages, capacity);
    size_t count = result > 0 ? (size_t)result : 0;
    if (reader->stalls) {
        for (size_t i = 0; i < count; i++)
            reader->bytes_since_wake += messages[i]->len + messages[i]->key_len;
        keep_fetching(reader, length, count);
    }
    if (count > 0 || timeout_ms == 0)
        return count;
    result = rd_kafka_consume_batch_queue(reader->queue, timeout_ms, messages, 1);
    return result > 0 ? 1 : 0;
}

static void note_error(struct reader *reader, const rd_kafka_message_t *event)
{
    const char *topic = event->rkt != NULL ? rd_kafka_topic_name(event->rkt) : "an input";
    const char *advice = NULL;
    switch (event->err) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
        advice = "retention has deleted records that were not read, or the topic was recreated; "
                 "to accept the loss, reset the group's offsets or give the job a new `name`";
        break;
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

static struct place place_of(struct reader *reader, const rd_kafka_message_t *message)
{
    if (AW_UNLIKELY(message->rkt != reader->topics.handles[reader->last_input]))
        reader->last_input = topics_find(&reader->topics, rd_kafka_topic_name(message->rkt));
    return (struct place){(uint32_t)reader->last_input, message->partition};
}

/* Another thread received it. */
static void prefetch_value(const rd_kafka_message_t *message)
{
    __builtin_prefetch(message->payload);
    __builtin_prefetch((const void *)((uintptr_t)message->payload + message->len));
}

/* False for an event that the engine need not see. */
static bool convert(struct reader *reader, rd_kafka_message_t *message, struct record *record)
{
    if (AW_LIKELY(message->err == RD_KAFKA_RESP_ERR_NO_ERROR)) {
        prefetch_value(message);
        *record = (struct record){
            .place = place_of(reader, message),
            .offset = message->offset,
            .timestamp_ms = rd_kafka_message_timestamp(message, NULL),
            .key = {message->key, message->key_len},
            .value = {message->payload, message->len},
            .handle = message,
        };
        return true;
    }
    bool ended = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (ended)
        *record = (struct record){.place = place_of(reader, message), .offset = message->offset};
    else
        note_error(reader, message);
    rd_kafka_message_destroy(message);
    return ended;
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
    for (size_t i = 0; i < *count; i++)
        records[i].lacks_headers = wire_shows_no_headers(&records[i]);
    return true;
}

struct headers reader_headers(struct reader *reader, const struct record *record)
{
    rd_kafka_headers_t *all = NULL;
    if (record->lacks_headers ||
        rd_kafka_message_headers(record->handle, &all) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return (struct headers){0};
    struct headers headers = {.count = rd_kafka_header_cnt(all)};
    headers.items =
        (void *)aw_buffer_reserve(&reader->headers, headers.count * sizeof(struct header));
    for (size_t i = 0; i < headers.count; i++) {
        struct header *header = &headers.items[i];
        const void *value = NULL;
        (void)rd_kafka_header_get_all(all, i, &header->name, &value, &header->value.size);
        header->value.data = value;
    }
    return headers;
}
