#include "service/kafka/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/kafka/footprint.h"

enum {
    LARGEST_BATCH = 1024,
    CHORES_INTERVAL_MS = 100,
    LEAST_BACKLOG_RECORDS = 1000,
    SLOW_FETCH_MS = 500,
};

bool reader_open(struct reader *reader, const struct job *job, struct aw_error *err)
{
    size_t size = fetcher_is_sized_by_job(job) ? FETCH_SIZE_USUAL : 0;
    *reader = (struct reader){.job = job, .fetcher = &reader->fetchers[size], .doorbell = -1};
    reader->topics.client = &reader->fetcher->client;
    return fetcher_open(reader->fetcher, job, size, err);
}

void reader_close(struct reader *reader)
{
    for (size_t i = 0; i < reader->topics.count; i++)
        free(reader->followed[i].positions);
    free(reader->followed);
    topics_free(&reader->topics);
    for (size_t i = 0; i < FETCH_SIZE_COUNT; i++)
        fetcher_close(&reader->fetchers[i]);
}

void reader_add_topic(struct reader *reader, const char *name, uint32_t number)
{
    size_t index = reader->topics.count;
    topics_add(&reader->topics, name);
    topics_add(&reader->fetcher->topics, name);
    reader->followed = aw_reallocate(reader->followed, index + 1, sizeof *reader->followed);
    reader->followed[index] = (struct followed_topic){.number = number};
}

void reader_set_doorbell(struct reader *reader, int doorbell)
{
    reader->doorbell = doorbell;
    fetcher_set_doorbell(reader->fetcher, doorbell);
}

static bool set_position(struct reader *reader, const char *name, int32_t partition, int64_t offset,
                         struct aw_error *err)
{
    struct followed_topic *topic = &reader->followed[topics_find(&reader->topics, name)];
    if (partition >= topic->position_count)
        topic->positions =
            aw_reallocate(topic->positions, (size_t)partition + 1, sizeof *topic->positions);
    while (partition >= topic->position_count)
        topic->positions[topic->position_count++] = RD_KAFKA_OFFSET_INVALID;
    topic->positions[partition] = offset;
    return fetcher_assign(reader->fetcher, name, partition, offset, err);
}

bool reader_fetch(struct reader *reader, const char *topic, int32_t partition, int64_t offset,
                  struct aw_error *err)
{
    return set_position(reader, topic, partition,
                        offset == SOURCE_EARLIEST ? RD_KAFKA_OFFSET_BEGINNING : offset, err);
}

bool reader_pause(struct reader *reader, const char *topic, int32_t partition, struct aw_error *err)
{
    return set_position(reader, topic, partition, RD_KAFKA_OFFSET_INVALID, err);
}

/* False if it cannot take over yet. */
static bool prepare_fetcher(struct reader *reader, size_t size)
{
    struct fetcher *next = &reader->fetchers[size];
    const struct topics *topics = &reader->fetcher->topics;
    struct aw_error why;
    bool is_open = next->queue != NULL || fetcher_open(next, reader->job, size, &why);
    while (is_open && next->topics.count < topics->count)
        topics_add(&next->topics, topics_name(topics, next->topics.count));
    if (is_open && topics_describe(&next->topics, &why))
        return true;
    log_write(LOG_LEVEL_DEBUG, "preparing to change the fetch size: %s", why.message);
    return next->topics.answered;
}

/* What the former fetcher has not yet given is dropped, and fetched again. */
AW_RARE static bool change_fetcher(struct reader *reader, size_t size, struct aw_error *err)
{
    if (!prepare_fetcher(reader, size))
        return true;
    struct fetcher *former = reader->fetcher;
    reader->fetcher = &reader->fetchers[size];
    fetcher_set_doorbell(reader->fetcher, reader->doorbell);
    fetcher_begin_sample(reader->fetcher);
    log_write(LOG_LEVEL_DEBUG, "fetching %" PRId64 " bytes at a time", FETCH_SIZES[size].bytes);
    for (size_t i = 0; i < former->topics.count; i++) {
        const char *name = topics_name(&former->topics, i);
        for (int32_t p = 0; p < reader->followed[i].position_count; p++) {
            int64_t offset = reader->followed[i].positions[p];
            if (offset != RD_KAFKA_OFFSET_INVALID &&
                (!fetcher_assign(former, name, p, RD_KAFKA_OFFSET_INVALID, err) ||
                 !fetcher_assign(reader->fetcher, name, p, offset, err)))
                return false;
        }
    }
    fetcher_discard(former);
    return true;
}

static bool tend_fetchers(struct reader *reader, struct aw_error *err)
{
    int64_t now_ms = clock_monotonic_ms();
    if (now_ms >= reader->chores_due_ms) {
        reader->chores_due_ms = now_ms + CHORES_INTERVAL_MS;
        for (size_t i = 0; i < FETCH_SIZE_COUNT; i++) {
            if (&reader->fetchers[i] != reader->fetcher && reader->fetchers[i].queue != NULL)
                fetcher_discard(&reader->fetchers[i]);
        }
    }
    size_t size = fetcher_review_size(reader->fetcher);
    return size == reader->fetcher->size || change_fetcher(reader, size, err);
}

static void note_error(struct reader *reader, const rd_kafka_message_t *event)
{
    const char *topic = event->rkt != NULL ? rd_kafka_topic_name(event->rkt) : "an input";
    const char *advice = NULL;
    switch (event->err) {
    /* librdkafka would skip such batches. */
    case RD_KAFKA_RESP_ERR__BAD_MSG:
        advice = "the batch is damaged; run the job again, and if it fails at the same offset, "
                 "check the broker's disk";
        break;
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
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
    const struct topics *topics = &reader->fetcher->topics;
    if (AW_UNLIKELY(message->rkt != topics->handles[reader->last_topic]))
        reader->last_topic = topics_find(topics, rd_kafka_topic_name(message->rkt));
    return (struct topic_partition){reader->followed[reader->last_topic].number,
                                    message->partition};
}

/* In the topic of the last `origin_of`. librdkafka's own position can run ahead of a batch. */
static void advance(struct reader *reader, int32_t partition, int64_t offset)
{
    int64_t *position = &reader->followed[reader->last_topic].positions[partition];
    if (AW_LIKELY(*position != RD_KAFKA_OFFSET_INVALID && offset > *position))
        *position = offset;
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
    if (kind == RECORD_END)
        advance(reader, event->partition, event->offset);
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
    advance(reader, message->partition, message->offset + 1);
    return true;
}

static void note_backlog(struct reader *reader, const rd_kafka_message_t *last)
{
    const struct client *client = &reader->fetcher->client;
    int64_t start = 0;
    int64_t end = 0;
    /* As the last fetch told them. */
    (void)rd_kafka_get_watermark_offsets(client->handle, rd_kafka_topic_name(last->rkt),
                                         last->partition, &start, &end);
    if (end - last->offset > LEAST_BACKLOG_RECORDS) {
        reader->behind_topic = last->rkt;
        reader->behind_partition = last->partition;
        reader->behind_until_ms = clock_monotonic_ms() + SLOW_FETCH_MS;
    } else if (last->rkt == reader->behind_topic && last->partition == reader->behind_partition) {
        reader->behind_until_ms = 0;
    }
}

bool reader_is_behind(const struct reader *reader)
{
    return reader->filled_last_poll || clock_monotonic_ms() < reader->behind_until_ms;
}

static void measure(struct reader *reader, struct record *records, size_t count)
{
    struct fetch_sample *sample = &reader->fetcher->sample;
    const rd_kafka_message_t *last = NULL;
    for (struct record *record = records; record < records + count; record++) {
        if (record->kind != RECORD_DATA)
            continue;
        last = record->handle;
        size_t header_bytes = 0;
        size_t header_count = footprint_measure_headers(last, &header_bytes);
        record->has_headers = header_count > 0;
        record->header_bytes = (uint32_t)header_bytes;
        sample->records++;
        sample->value_bytes += (int64_t)record->value.size;
        sample->footprint +=
            (int64_t)footprint_unpacked(record->key.size + record->value.size + header_bytes, 0);
    }
    if (last != NULL)
        note_backlog(reader, last);
}

bool reader_poll(struct reader *reader, struct record *records, size_t capacity, int timeout_ms,
                 size_t *count, struct aw_error *err)
{
    *count = 0;
    if (reader->failure.kind != AW_ERROR_NONE || !tend_fetchers(reader, &reader->failure)) {
        *err = reader->failure;
        return false;
    }
    rd_kafka_message_t *messages[LARGEST_BATCH];
    size_t most = capacity < LARGEST_BATCH ? capacity : LARGEST_BATCH;
    size_t taken = fetcher_take(reader->fetcher, messages, most, timeout_ms);
    reader->filled_last_poll = taken == most;
    for (size_t i = 0; i < taken; i++) {
        if (reader->failure.kind != AW_ERROR_NONE)
            rd_kafka_message_destroy(messages[i]);
        else if (convert(reader, messages[i], &records[*count]))
            (*count)++;
    }
    /* In a second pass, to give the prefetches time. */
    measure(reader, records, *count);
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
