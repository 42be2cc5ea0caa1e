#include "service/kafka/group_admin.h"

#include "service/kafka/offsets.h"

enum {
    PATIENCE_MS = 10000
};

struct request {
    struct client client;
    rd_kafka_queue_t *queue;
    rd_kafka_event_t *answer;
};

static bool open_request(struct request *request, const struct job *job, struct aw_error *err)
{
    *request = (struct request){0};
    if (!client_open(&request->client, job, &(struct client_recipe){.type = RD_KAFKA_CONSUMER},
                     err))
        return false;
    request->queue = rd_kafka_queue_new(request->client.handle);
    return true;
}

static rd_kafka_resp_err_t await_answer(struct request *request)
{
    request->answer = rd_kafka_queue_poll(request->queue, PATIENCE_MS);
    return request->answer != NULL ? rd_kafka_event_error(request->answer)
                                   : RD_KAFKA_RESP_ERR__TIMED_OUT;
}

static bool close_request(struct request *request, rd_kafka_resp_err_t code, const struct job *job,
                          const char *doing, struct aw_error *err)
{
    rd_kafka_event_destroy(request->answer);
    rd_kafka_queue_destroy(request->queue);
    client_close(&request->client);
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID ||
        code == RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS)
        return AW_FAIL(err, AW_ERROR_RUNTIME,
                       "a replica of %s is running\n"
                       "  stop them all first; one that was killed, or has a group.instance.id, "
                       "counts until its session.timeout.ms has passed",
                       job->name);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || client_fail(code, doing, err);
}

static rd_kafka_resp_err_t code_of(const rd_kafka_error_t *error)
{
    return error != NULL ? rd_kafka_error_code(error) : RD_KAFKA_RESP_ERR_NO_ERROR;
}

bool group_admin_check_stopped(const struct job *job, struct aw_error *err)
{
    struct request request;
    if (!open_request(&request, job, err))
        return false;
    const char *name = job->name;
    rd_kafka_DescribeConsumerGroups(request.client.handle, &name, 1, NULL, request.queue);
    rd_kafka_resp_err_t code = await_answer(&request);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        size_t count = 0;
        const rd_kafka_ConsumerGroupDescription_t *group =
            *rd_kafka_DescribeConsumerGroups_result_groups(
                rd_kafka_event_DescribeConsumerGroups_result(request.answer), &count);
        code = rd_kafka_ConsumerGroupDescription_member_count(group) > 0
                   ? RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID
                   : code_of(rd_kafka_ConsumerGroupDescription_error(group));
    }
    if (code == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND)
        code = RD_KAFKA_RESP_ERR_NO_ERROR;
    return close_request(&request, code, job, "describe the consumer group", err);
}

static rd_kafka_resp_err_t first_refusal(rd_kafka_event_t *answer)
{
    size_t count = 0;
    const rd_kafka_group_result_t *group = *rd_kafka_AlterConsumerGroupOffsets_result_groups(
        rd_kafka_event_AlterConsumerGroupOffsets_result(answer), &count);
    rd_kafka_resp_err_t code = code_of(rd_kafka_group_result_error(group));
    const rd_kafka_topic_partition_list_t *list = rd_kafka_group_result_partitions(group);
    for (int i = 0; code == RD_KAFKA_RESP_ERR_NO_ERROR && list != NULL && i < list->cnt; i++)
        code = list->elems[i].err;
    return code;
}

bool group_admin_commit(const struct job *job, const struct committed_offset *offsets, size_t count,
                        struct aw_error *err)
{
    struct request request;
    if (!open_request(&request, job, err))
        return false;
    rd_kafka_topic_partition_list_t *list = offsets_list(offsets, count);
    rd_kafka_AlterConsumerGroupOffsets_t *change =
        rd_kafka_AlterConsumerGroupOffsets_new(job->name, list);
    rd_kafka_AlterConsumerGroupOffsets(request.client.handle, &change, 1, NULL, request.queue);
    rd_kafka_resp_err_t code = await_answer(&request);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        code = first_refusal(request.answer);
    rd_kafka_AlterConsumerGroupOffsets_destroy(change);
    rd_kafka_topic_partition_list_destroy(list);
    return close_request(&request, code, job, "change the group's offsets", err);
}
