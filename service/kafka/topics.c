#include "service/kafka/topics.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"

/* A topic made a moment ago may not have reached the broker that answers. */
enum {
    MISSING_TOPIC_GRACE_MS = 1000
};

void topics_add(struct topics *topics, const char *name)
{
    topics->handles = aw_reallocate(topics->handles, topics->count + 1, sizeof *topics->handles);
    topics->handles[topics->count++] = rd_kafka_topic_new(topics->client->handle, name, NULL);
}

void topics_free(struct topics *topics)
{
    for (size_t i = 0; i < topics->count; i++)
        rd_kafka_topic_destroy(topics->handles[i]);
    free(topics->handles);
    *topics = (struct topics){0};
}

size_t topics_find(const struct topics *topics, const char *name)
{
    size_t index = 0;
    while (index < topics->count && strcmp(rd_kafka_topic_name(topics->handles[index]), name) != 0)
        index++;
    return index;
}

static bool fail_unanswered(struct topics *topics, rd_kafka_resp_err_t code, struct aw_error *err)
{
    if (topics->answered)
        return client_fail(code, "reach the broker", err);
    (void)rd_kafka_poll(topics->client->handle, 0);
    if (topics->client->refusal.kind != AW_ERROR_NONE) {
        *err = topics->client->refusal;
        return false;
    }
    client_fail(code, "reach the broker", err);
    aw_error_advise(err,
                    "if it is up, check bootstrap.servers and security.protocol under `kafka`");
    return false;
}

static bool fail_missing(struct topics *topics, const char *name, struct aw_error *err)
{
    int64_t now = clock_monotonic_ms();
    if (topics->missing_since_ms == 0)
        topics->missing_since_ms = now;
    if (now - topics->missing_since_ms < MISSING_TOPIC_GRACE_MS)
        return AW_FAIL(err, AW_ERROR_TRANSIENT, "the broker does not know topic %s", name);
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "topic %s does not exist\n"
                   "  create it or correct its name; avroweld creates no topics",
                   name);
}

static bool read_count(struct topics *topics, const rd_kafka_metadata_t *metadata, size_t index,
                       int32_t *count, struct aw_error *err)
{
    const char *name = rd_kafka_topic_name(topics->handles[index]);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const rd_kafka_metadata_topic_t *topic = &metadata->topics[i];
        if (strcmp(topic->topic, name) != 0)
            continue;
        *count = topic->partition_cnt;
        if (topic->err != RD_KAFKA_RESP_ERR_NO_ERROR)
            code = topic->err;
        else if (*count > 0)
            return true;
    }
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return fail_missing(topics, name, err);
    client_fail(code, "describe it", err);
    aw_error_prefix(err, "topic %s", name);
    return false;
}

bool topics_count_partitions(struct topics *topics, int32_t *counts, struct aw_error *err)
{
    /* With no topic named, it asks about all that the client holds a handle for. */
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(topics->client->handle, 0, NULL, &metadata, CLIENT_PATIENCE_MS);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return fail_unanswered(topics, code, err);
    topics->answered = true;
    if (metadata->broker_cnt > 0)
        topics->client->known_broker = metadata->brokers[0].id;
    bool counted = true;
    for (size_t i = 0; counted && i < topics->count; i++)
        counted = read_count(topics, metadata, i, &counts[i], err);
    rd_kafka_metadata_destroy(metadata);
    if (counted)
        topics->missing_since_ms = 0;
    return counted;
}
