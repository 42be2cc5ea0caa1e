#include "service/kafka/topic_settings.h"

#include <stdlib.h>

#include "service/kafka/topics.h"

static const char *find_value(const rd_kafka_ConfigResource_t *resource, const char *name,
                              const char *otherwise)
{
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resource, &count);
    for (size_t i = 0; i < count; i++) {
        const char *value = rd_kafka_ConfigEntry_value(entries[i]);
        if (value != NULL && strcmp(rd_kafka_ConfigEntry_name(entries[i]), name) == 0)
            return value;
    }
    return otherwise;
}

/* Before Kafka 4 one setting covers both directions, unless that direction's own is set. */
static int64_t timestamp_limit(const rd_kafka_ConfigResource_t *resource, const char *name)
{
    static const char none[] = "9223372036854775807";
    const char *value = find_value(resource, name, none);
    if (strcmp(value, none) == 0)
        value = find_value(resource, "message.timestamp.difference.max.ms", none);
    return strtoll(value, NULL, 10);
}

static struct topic_settings read_settings(const rd_kafka_ConfigResource_t *resource)
{
    return (struct topic_settings){
        .max_message_bytes = strtoul(find_value(resource, "max.message.bytes", "0"), NULL, 10),
        .compacted = strstr(find_value(resource, "cleanup.policy", ""), "compact") != NULL,
        .expires = strstr(find_value(resource, "cleanup.policy", ""), "delete") != NULL &&
                   (find_value(resource, "retention.ms", "-1")[0] != '-' ||
                    find_value(resource, "retention.bytes", "-1")[0] != '-'),
        .delete_retention_ms = strtoll(find_value(resource, "delete.retention.ms", "0"), NULL, 10),
        .checks_timestamps =
            strcmp(find_value(resource, "message.timestamp.type", ""), "CreateTime") == 0,
        .timestamp_before_max_ms = timestamp_limit(resource, "message.timestamp.before.max.ms"),
        .timestamp_after_max_ms = timestamp_limit(resource, "message.timestamp.after.max.ms"),
    };
}

struct topic_settings topic_settings_fetch(struct client *client, const char *topic)
{
    rd_kafka_AdminOptions_t *options = topics_admin_options(client);
    rd_kafka_ConfigResource_t *wanted = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client->handle);
    rd_kafka_DescribeConfigs(client->handle, &wanted, 1, options, queue);

    struct topic_settings settings = {0};
    rd_kafka_event_t *event = rd_kafka_queue_poll(queue, 2 * CLIENT_PATIENCE_MS);
    if (event != NULL && rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR_NO_ERROR) {
        size_t count = 0;
        const rd_kafka_ConfigResource_t **resources = rd_kafka_DescribeConfigs_result_resources(
            rd_kafka_event_DescribeConfigs_result(event), &count);
        if (count == 1)
            settings = read_settings(resources[0]);
    }
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(queue);
    rd_kafka_ConfigResource_destroy(wanted);
    rd_kafka_AdminOptions_destroy(options);
    return settings;
}

enum compaction topic_settings_compaction(const struct topic_settings *settings)
{
    if (settings->max_message_bytes == 0)
        return COMPACTION_UNKNOWN;
    return settings->compacted ? COMPACTION_ON : COMPACTION_OFF;
}

void topic_settings_ask(const struct job *job, const char *const *names, size_t count,
                        struct topic_settings *answers)
{
    for (size_t i = 0; i < count; i++)
        answers[i] = (struct topic_settings){0};
    struct client client;
    struct aw_error ignored;
    if (count == 0 ||
        !client_open(&client, job, &(struct client_recipe){.type = RD_KAFKA_CONSUMER}, &ignored))
        return;
    struct topics topics = {.client = &client};
    topics_add(&topics, names[0]);
    bool is_up = topics_describe(&topics, &ignored);
    for (size_t i = 0; is_up && i < count; i++)
        answers[i] = topic_settings_fetch(&client, names[i]);
    topics_free(&topics);
    client_close(&client);
}

enum compaction topic_settings_ask_compaction(const struct job *job)
{
    struct topic_settings settings;
    topic_settings_ask(job, &job->output.topic, 1, &settings);
    return topic_settings_compaction(&settings);
}
