#include "service/kafka/offsets.h"

#include "lib/base/memory.h"

static rd_kafka_topic_partition_t *add(rd_kafka_topic_partition_list_t *list,
                                       const struct topics *topics, struct topic_partition of)
{
    return rd_kafka_topic_partition_list_add(list, topics_name(topics, of.topic), of.partition);
}

/* The answer at `index`, looked for elsewhere only if it is not there. */
static const rd_kafka_topic_partition_t *answer_for(rd_kafka_topic_partition_list_t *list,
                                                    size_t index, const struct topics *topics,
                                                    struct topic_partition of)
{
    const char *topic = topics_name(topics, of.topic);
    const rd_kafka_topic_partition_t *answer = &list->elems[index];
    if (index < (size_t)list->cnt && answer->partition == of.partition &&
        strcmp(answer->topic, topic) == 0)
        return answer;
    return rd_kafka_topic_partition_list_find(list, topic, of.partition);
}

/* A broker refuses a request that names a partition twice, as for a topic that is read twice. */
static rd_kafka_topic_partition_list_t *list_once(const struct topics *topics,
                                                  const struct offset_query *queries, size_t count)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++) {
        struct topic_partition of = queries[i].of;
        if (!topics->has_repeats || rd_kafka_topic_partition_list_find(
                                        list, topics_name(topics, of.topic), of.partition) == NULL)
            add(list, topics, of)->offset = queries[i].time_ms;
    }
    return list;
}

bool offsets_find(const struct topics *topics, struct offset_query *queries, size_t count,
                  struct aw_error *err)
{
    if (count == 0)
        return true;
    rd_kafka_topic_partition_list_t *list = list_once(topics, queries, count);
    rd_kafka_resp_err_t code =
        rd_kafka_offsets_for_times(topics->client->handle, list, CLIENT_PATIENCE_MS);
    for (size_t i = 0; code == RD_KAFKA_RESP_ERR_NO_ERROR && i < count; i++) {
        const rd_kafka_topic_partition_t *answer = answer_for(list, i, topics, queries[i].of);
        code = answer->err;
        /* A partition with no leader is passed over in silence. */
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR && answer->offset < 0 && queries[i].time_ms < 0)
            code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
        queries[i].offset = answer->offset >= 0 ? answer->offset : AW_NO_OFFSET;
    }
    rd_kafka_topic_partition_list_destroy(list);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           client_fail(code, "ask the broker for the inputs' offsets", err);
}

static bool read_progress(const rd_kafka_topic_partition_t *answer, struct aw_progress *progress,
                          struct aw_error *err)
{
    struct aw_bytes metadata = {answer->metadata, answer->metadata_size};
    bool read = answer->err == RD_KAFKA_RESP_ERR_NO_ERROR
                    ? aw_progress_read(answer->offset, metadata, progress, err)
                    : client_fail(answer->err, "read its committed offset", err);
    if (!read)
        aw_error_prefix(err, "%s partition %d", answer->topic, answer->partition);
    return read;
}

bool offsets_read_committed(struct client *client, const struct topics *topics,
                            struct committed_query *queries, size_t count, struct aw_error *err)
{
    if (count == 0)
        return true;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++)
        add(list, topics, queries[i].of);
    rd_kafka_resp_err_t code = rd_kafka_committed(client->handle, list, CLIENT_PATIENCE_MS);
    bool read = code == RD_KAFKA_RESP_ERR_NO_ERROR ||
                client_fail(code, "read the group's committed offsets", err);
    for (size_t i = 0; read && i < count; i++)
        read = read_progress(answer_for(list, i, topics, queries[i].of), &queries[i].progress, err);
    rd_kafka_topic_partition_list_destroy(list);
    return read;
}

rd_kafka_topic_partition_list_t *offsets_list(const struct committed_offset *offsets, size_t count)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++) {
        rd_kafka_topic_partition_t *entry =
            rd_kafka_topic_partition_list_add(list, offsets[i].topic, offsets[i].partition);
        entry->offset = offsets[i].offset;
        entry->metadata = aw_copy_text(offsets[i].metadata); /* the list frees it */
        entry->metadata_size = strlen(offsets[i].metadata);
    }
    return list;
}
