#include "service/kafka/topics.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/missing_topic.h"

void topics_add(struct topics *topics, const char *name)
{
    size_t index = topics->count;
    topics->has_repeats |= topics_find(topics, name) < index;
    topics->handles = aw_reallocate(topics->handles, index + 1, sizeof *topics->handles);
    topics->descriptions =
        aw_reallocate(topics->descriptions, index + 1, sizeof *topics->descriptions);
    topics->handles[index] = rd_kafka_topic_new(topics->client->handle, name, NULL);
    topics->descriptions[index] = (struct topic_description){0};
    topics->count++;
}

void topics_free(struct topics *topics)
{
    for (size_t i = 0; i < topics->count; i++) {
        rd_kafka_topic_destroy(topics->handles[i]);
        free((void *)topics->descriptions[i].has_leader);
    }
    free(topics->handles);
    free(topics->descriptions);
    *topics = (struct topics){0};
}

size_t topics_find(const struct topics *topics, const char *name)
{
    size_t index = 0;
    while (index < topics->count && strcmp(topics_name(topics, index), name) != 0)
        index++;
    return index;
}

static void explain_no_answer(struct topics *topics, rd_kafka_resp_err_t code, struct aw_error *err)
{
    client_fail(code, "reach the broker", err);
    if (topics->answered)
        return;
    (void)rd_kafka_poll(topics->client->handle, 0);
    if (topics->client->refusal.kind != AW_ERROR_NONE)
        *err = topics->client->refusal;
    else
        aw_error_advise(err,
                        "if it is up, check bootstrap.servers and security.protocol under `kafka`");
}

/* Of the whole cluster, or of the topics that the client holds a handle for. NULL on failure. */
static const rd_kafka_metadata_t *fetch_metadata(struct topics *topics, bool whole,
                                                 struct aw_error *err)
{
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(topics->client->handle, whole, NULL, &metadata, CLIENT_PATIENCE_MS);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        explain_no_answer(topics, code, err);
        return NULL;
    }
    topics->answered = true;
    topics->broker_count = metadata->broker_cnt;
    if (metadata->broker_cnt > 0)
        topics->client->known_broker = metadata->brokers[0].id;
    return metadata;
}

static void describe(const rd_kafka_metadata_topic_t *topic, struct topic_description *description)
{
    bool *has_leader = aw_allocate((size_t)topic->partition_cnt, sizeof *has_leader);
    for (int p = 0; p < topic->partition_cnt; p++) {
        const rd_kafka_metadata_partition_t *partition = &topic->partitions[p];
        if (partition->id >= 0 && partition->id < topic->partition_cnt)
            has_leader[partition->id] = partition->leader >= 0;
    }
    free((void *)description->has_leader);
    *description = (struct topic_description){topic->partition_cnt, has_leader, 0};
}

static bool read_topic(struct topics *topics, const rd_kafka_metadata_t *metadata, size_t index,
                       struct aw_error *err)
{
    const char *name = topics_name(topics, index);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const rd_kafka_metadata_topic_t *topic = &metadata->topics[i];
        if (strcmp(topic->topic, name) != 0)
            continue;
        if (topic->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
            (topic->err == RD_KAFKA_RESP_ERR_NO_ERROR && topic->partition_cnt > 0)) {
            describe(topic, &topics->descriptions[index]);
            return true;
        }
        if (topic->err != RD_KAFKA_RESP_ERR_NO_ERROR)
            code = topic->err;
    }
    client_fail(code, "describe it", err);
    aw_error_prefix(err, "topic %s", name);
    return false;
}

bool topics_describe(struct topics *topics, struct aw_error *err)
{
    const rd_kafka_metadata_t *metadata = fetch_metadata(topics, false, err);
    if (metadata == NULL)
        return false;
    bool described = true;
    for (size_t i = 0; described && i < topics->count; i++)
        described = read_topic(topics, metadata, i, err);
    rd_kafka_metadata_destroy(metadata);
    return described;
}

bool topics_list_cluster(struct topics *topics, struct aw_buffer *names, struct aw_error *err)
{
    const rd_kafka_metadata_t *metadata = fetch_metadata(topics, true, err);
    if (metadata == NULL)
        return false;
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const rd_kafka_metadata_topic_t *topic = &metadata->topics[i];
        if (topic->partition_cnt > 0)
            aw_buffer_append(names, topic->topic, strlen(topic->topic) + 1);
    }
    rd_kafka_metadata_destroy(metadata);
    return true;
}

bool topics_count_partitions(struct topics *topics, int32_t *counts, struct aw_error *err)
{
    if (!topics_describe(topics, err))
        return false;
    for (size_t i = 0; i < topics->count; i++) {
        counts[i] = topics->descriptions[i].partition_count;
        if (counts[i] == 0)
            return missing_topic_fail(topics_name(topics, i), &topics->missing_since_ms, err);
    }
    topics->missing_since_ms = 0;
    return true;
}

rd_kafka_AdminOptions_t *topics_admin_options(const struct client *client)
{
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(client->handle, RD_KAFKA_ADMIN_OP_ANY);
    (void)rd_kafka_AdminOptions_set_request_timeout(options, CLIENT_PATIENCE_MS, NULL, 0);
    /* Left alone, the request would wait for a controller. */
    (void)rd_kafka_AdminOptions_set_broker(options, client->known_broker, NULL, 0);
    return options;
}
