#include "service/kafka/kafka.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/kafka/member.h"
#include "service/kafka/offsets.h"
#include "service/kafka/parcel.h"
#include "service/kafka/reader.h"
#include "service/kafka/topic_settings.h"
#include "service/kafka/writer.h"

struct kafka {
    struct source source; /* first */
    const struct job *job;
    struct member member;
    struct reader reader;
    struct writer writer;
};

static struct kafka *kafka_of(struct source *source)
{
    return (struct kafka *)source;
}

static bool count_partitions(struct source *self, int32_t *counts, struct aw_error *err)
{
    struct kafka *kafka = kafka_of(self);
    if (!topics_count_partitions(&kafka->member.topics, counts, err))
        return false;
    /* So that the reader knows the leaders before it is first told to fetch. */
    return kafka->reader.topics.answered ||
           topics_count_partitions(&kafka->reader.topics, counts, err);
}

static bool find_offsets(struct source *self, struct offset_query *queries, size_t count,
                         struct aw_error *err)
{
    return offsets_find(&kafka_of(self)->member.client, kafka_of(self)->job, queries, count, err);
}

static bool read_marks(struct source *self, struct placed_mark *marks, size_t count, bool settled,
                       struct aw_error *err)
{
    struct kafka *kafka = kafka_of(self);
    struct client *client = settled ? &kafka->reader.client : &kafka->member.client;
    if (offsets_read_marks(client, kafka->job, marks, count, err))
        return true;
    member_explain_timeout(&kafka->member, err);
    if (settled && err->kind == AW_ERROR_TRANSIENT)
        aw_error_advise(err, "a replica that died may have left a transaction open, which the "
                             "broker ends after transaction.timeout.ms");
    return false;
}

static bool is_compacted(struct source *self, size_t input)
{
    struct kafka *kafka = kafka_of(self);
    return topic_settings_fetch(&kafka->member.client, kafka->job->inputs[input].topic).compacted;
}

static bool attend_group(struct source *self, struct membership *membership, struct aw_error *err)
{
    return member_attend(&kafka_of(self)->member, membership, err);
}

static void surrender(struct source *self)
{
    member_surrender(&kafka_of(self)->member);
}

static bool fetch(struct source *self, struct place place, int64_t offset, struct aw_error *err)
{
    return reader_fetch(&kafka_of(self)->reader, place, offset, err);
}

static bool halt(struct source *self, struct place place, struct aw_error *err)
{
    return reader_halt(&kafka_of(self)->reader, place, err);
}

static bool poll_records(struct source *self, struct record *records, size_t capacity,
                         int timeout_ms, size_t *count, struct aw_error *err)
{
    const struct job *job = kafka_of(self)->job;
    if (!reader_poll(&kafka_of(self)->reader, records, capacity, timeout_ms, count, err))
        return false;
    /* A stream's records wait for a query of the sides' ends. */
    if (job->mode == JOB_ENRICH)
        parcel_pack(records, *count, (uint32_t)job->enrich.stream);
    return true;
}

static struct headers headers(struct source *self, const struct record *record)
{
    return reader_headers(&kafka_of(self)->reader, record);
}

static void release(struct source *self, const struct record *record)
{
    (void)self;
    if (record->is_packed)
        parcel_release(record);
    else
        rd_kafka_message_destroy(record->handle);
}

struct kafka *kafka_connect(const struct job *job, struct aw_error *err)
{
    struct kafka *kafka = aw_allocate(1, sizeof *kafka);
    kafka->job = job;
    kafka->source = (struct source){
        .count_partitions = count_partitions,
        .find_offsets = find_offsets,
        .read_marks = read_marks,
        .is_compacted = is_compacted,
        .attend_group = attend_group,
        .surrender = surrender,
        .fetch = fetch,
        .halt = halt,
        .poll = poll_records,
        .headers = headers,
        .release = release,
    };
    writer_init(&kafka->writer, job, &kafka->member.client, &kafka->member.generation);
    if (member_open(&kafka->member, job, err) && reader_open(&kafka->reader, job, err))
        return kafka;
    kafka_disconnect(kafka);
    return NULL;
}

void kafka_disconnect(struct kafka *kafka)
{
    writer_close(&kafka->writer);
    member_close(&kafka->member);
    reader_close(&kafka->reader);
    free(kafka);
}

struct source *kafka_source(struct kafka *kafka)
{
    return &kafka->source;
}

struct sink *kafka_sink(struct kafka *kafka)
{
    return &kafka->writer.sink;
}
