#include "service/kafka/kafka.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/kafka/member.h"
#include "service/kafka/offsets.h"
#include "service/kafka/readers.h"
#include "service/kafka/topic_settings.h"
#include "service/kafka/writer.h"

struct kafka {
    struct source source; /* first */
    struct member member;
    struct readers readers;
    struct writer writer;
};

static struct kafka *kafka_of(struct source *source)
{
    return (struct kafka *)source;
}

static struct topics *topics_of(struct source *source)
{
    return &kafka_of(source)->member.topics;
}

static bool add_topic(struct source *self, const char *name, struct aw_error *err)
{
    if (!readers_add_topic(&kafka_of(self)->readers, name, err))
        return false;
    topics_add(topics_of(self), name);
    return true;
}

static bool list_topics(struct source *self, struct aw_buffer *names, struct aw_error *err)
{
    return topics_list_cluster(topics_of(self), names, err);
}

static bool add_ids(struct topics *topics, struct aw_error *err)
{
    const char **names = aw_allocate(topics->count, sizeof *names);
    uint64_t *ids = aw_allocate(topics->count, sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; i < topics->count; i++) {
        if (!topics->has_repeats || topics_find(topics, topics_name(topics, i)) == i)
            names[count++] = topics_name(topics, i);
    }
    bool added = workaround_topic_ids(topics->client, names, count, ids, err);
    for (size_t i = 0, distinct = 0; i < topics->count; i++) {
        size_t first = topics->has_repeats ? topics_find(topics, topics_name(topics, i)) : i;
        topics->descriptions[i].id = first == i ? ids[distinct++] : topics->descriptions[first].id;
    }
    free(ids);
    free(names);
    return added;
}

static const struct topic_description *describe_topics(struct source *self, struct aw_error *err)
{
    struct topics *topics = topics_of(self);
    bool described = topics_describe(topics, err) && add_ids(topics, err) &&
                     readers_connect(&kafka_of(self)->readers, err);
    return described ? topics->descriptions : NULL;
}

static bool is_compacted(struct source *self, uint32_t topic)
{
    struct topics *topics = topics_of(self);
    return topic_settings_fetch(topics->client, topics_name(topics, topic)).compacted;
}

static bool expires(struct source *self, uint32_t topic)
{
    struct topics *topics = topics_of(self);
    return topic_settings_fetch(topics->client, topics_name(topics, topic)).expires;
}

static int64_t tombstone_life_ms(struct source *self, uint32_t topic)
{
    static const int64_t kafkas_default = INT64_C(24) * 60 * 60 * 1000;
    struct topics *topics = topics_of(self);
    struct topic_settings settings =
        topic_settings_fetch(topics->client, topics_name(topics, topic));
    if (settings.max_message_bytes == 0)
        return kafkas_default;
    return settings.compacted ? settings.delete_retention_ms : INT64_MAX;
}

static void cluster_id(struct source *self, struct aw_buffer *id)
{
    rd_kafka_t *handle = topics_of(self)->client->handle;
    char *text = rd_kafka_clusterid(handle, CLIENT_PATIENCE_MS);
    if (text == NULL)
        return;
    aw_buffer_append_text(id, text);
    rd_kafka_mem_free(handle, text);
}

static bool find_offsets(struct source *self, struct offset_query *queries, size_t count,
                         struct aw_error *err)
{
    return offsets_find(topics_of(self), queries, count, err);
}

static bool read_committed(struct source *self, struct committed_query *queries, size_t count,
                           bool stable, struct aw_error *err)
{
    struct kafka *kafka = kafka_of(self);
    struct client *client =
        stable ? &kafka->readers.all[0]->fetcher->client : &kafka->member.client;
    if (offsets_read_committed(client, topics_of(self), queries, count, err))
        return true;
    member_explain_timeout(&kafka->member, err);
    if (stable && err->kind == AW_ERROR_TRANSIENT)
        aw_error_advise(err, "a replica that died may have left a transaction open, which the "
                             "broker ends after transaction.timeout.ms");
    return false;
}

static bool subscribe(struct source *self, const uint32_t *topics, size_t count,
                      struct aw_error *err)
{
    return member_subscribe(&kafka_of(self)->member, topics, count, err);
}

static bool poll_group(struct source *self, struct membership *membership, struct aw_error *err)
{
    return member_poll(&kafka_of(self)->member, membership, err);
}

static void release_assignment(struct source *self)
{
    member_release_assignment(&kafka_of(self)->member);
}

static bool fetch(struct source *self, struct topic_partition of, int64_t offset,
                  struct aw_error *err)
{
    return reader_fetch(kafka_of(self)->readers.by_topic[of.topic],
                        topics_name(topics_of(self), of.topic), of.partition, offset, err);
}

static bool pause_fetching(struct source *self, struct topic_partition of, struct aw_error *err)
{
    return reader_pause(kafka_of(self)->readers.by_topic[of.topic],
                        topics_name(topics_of(self), of.topic), of.partition, err);
}

static bool poll_records(struct source *self, struct record *records, size_t capacity,
                         int timeout_ms, size_t *count, struct aw_error *err)
{
    return readers_poll(&kafka_of(self)->readers, records, capacity, timeout_ms, count, err);
}

static bool check_fetches(struct source *self, struct aw_error *err)
{
    const struct readers *readers = &kafka_of(self)->readers;
    for (size_t i = 0; i < readers->count; i++) {
        if (!client_check_fetches(&readers->all[i]->fetcher->client, err))
            return false;
    }
    return true;
}

static struct headers headers(struct source *self, const struct record *record,
                              struct aw_buffer *room)
{
    (void)self;
    return reader_headers(record, room);
}

static void release(struct source *self, const struct record *record)
{
    (void)self;
    rd_kafka_message_destroy(record->handle);
}

static bool puts_off_commit(struct sink *self)
{
    const struct kafka *kafka = (void *)((char *)self - offsetof(struct kafka, writer.sink));
    return readers_are_behind(&kafka->readers) && writer_may_put_off_commit(&kafka->writer);
}

struct kafka *kafka_connect(const struct job *job, struct aw_error *err)
{
    struct kafka *kafka = aw_allocate(1, sizeof *kafka);
    kafka->source = (struct source){
        .add_topic = add_topic,
        .list_topics = list_topics,
        .describe_topics = describe_topics,
        .is_compacted = is_compacted,
        .expires = expires,
        .tombstone_life_ms = tombstone_life_ms,
        .cluster_id = cluster_id,
        .find_offsets = find_offsets,
        .read_committed = read_committed,
        .subscribe = subscribe,
        .poll_group = poll_group,
        .release_assignment = release_assignment,
        .fetch = fetch,
        .pause = pause_fetching,
        .poll = poll_records,
        .check_fetches = check_fetches,
        .headers = headers,
        .release = release,
    };
    writer_init(&kafka->writer, job, &kafka->member.client, &kafka->member.generation);
    kafka->writer.sink.puts_off_commit = puts_off_commit;
    if (member_open(&kafka->member, job, err) && readers_open(&kafka->readers, job, err))
        return kafka;
    kafka_disconnect(kafka);
    return NULL;
}

void kafka_disconnect(struct kafka *kafka)
{
    writer_close(&kafka->writer);
    member_close(&kafka->member);
    readers_close(&kafka->readers);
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
