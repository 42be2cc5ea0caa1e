#include "service/kafka/offsets.h"

static rd_kafka_topic_partition_t *add_place(rd_kafka_topic_partition_list_t *list,
                                             const struct job *job, struct place place)
{
    return rd_kafka_topic_partition_list_add(list, job->inputs[place.input].topic, place.partition);
}

/* The answer at `index`, looked for elsewhere only if librdkafka reordered the list. */
static const rd_kafka_topic_partition_t *answer_for(rd_kafka_topic_partition_list_t *list,
                                                    size_t index, const struct job *job,
                                                    struct place place)
{
    const char *topic = job->inputs[place.input].topic;
    const rd_kafka_topic_partition_t *answer = &list->elems[index];
    if (answer->partition == place.partition && strcmp(answer->topic, topic) == 0)
        return answer;
    return rd_kafka_topic_partition_list_find(list, topic, place.partition);
}

bool offsets_find(struct client *client, const struct job *job, struct offset_query *queries,
                  size_t count, struct aw_error *err)
{
    if (count == 0)
        return true;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++)
        add_place(list, job, queries[i].place)->offset = queries[i].time_ms;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(client->handle, list, CLIENT_PATIENCE_MS);
    for (size_t i = 0; code == RD_KAFKA_RESP_ERR_NO_ERROR && i < count; i++) {
        const rd_kafka_topic_partition_t *answer = answer_for(list, i, job, queries[i].place);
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

static bool read_mark(const rd_kafka_topic_partition_t *answer, struct aw_mark *mark,
                      struct aw_error *err)
{
    struct aw_bytes note = {answer->metadata, answer->metadata_size};
    bool read = answer->err == RD_KAFKA_RESP_ERR_NO_ERROR
                    ? aw_mark_read(answer->offset, note, mark, err)
                    : client_fail(answer->err, "read its committed offset", err);
    if (!read)
        aw_error_prefix(err, "%s partition %d", answer->topic, answer->partition);
    return read;
}

bool offsets_read_marks(struct client *client, const struct job *job, struct placed_mark *marks,
                        size_t count, struct aw_error *err)
{
    if (count == 0)
        return true;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++)
        add_place(list, job, marks[i].place);
    rd_kafka_resp_err_t code = rd_kafka_committed(client->handle, list, CLIENT_PATIENCE_MS);
    bool read = code == RD_KAFKA_RESP_ERR_NO_ERROR ||
                client_fail(code, "read the group's committed offsets", err);
    for (size_t i = 0; read && i < count; i++)
        read = read_mark(answer_for(list, i, job, marks[i].place), &marks[i].mark, err);
    rd_kafka_topic_partition_list_destroy(list);
    return read;
}
