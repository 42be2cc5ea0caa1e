#include "service/kafka/member.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"

static void take_assignment(struct member *member, const rd_kafka_topic_partition_list_t *assigned)
{
    member->partitions =
        aw_reallocate(member->partitions, (size_t)assigned->cnt, sizeof *member->partitions);
    size_t count = 0;
    for (int i = 0; i < assigned->cnt; i++) {
        for (size_t k = 0; k < member->subscription_count; k++) {
            uint32_t topic = member->subscription[k];
            if (strcmp(topics_name(&member->topics, topic), assigned->elems[i].topic) == 0)
                member->partitions[count++] =
                    (struct topic_partition){topic, assigned->elems[i].partition};
        }
    }
    member->membership = (struct membership){
        .generation = member->membership.generation + 1,
        .partitions = member->partitions,
        .partition_count = count,
    };
    if (member->generation != NULL)
        rd_kafka_consumer_group_metadata_destroy(member->generation);
    member->generation = rd_kafka_consumer_group_metadata(member->client.handle);

    rd_kafka_topic_partition_list_t *nothing = rd_kafka_topic_partition_list_new(0);
    (void)rd_kafka_assign(member->client.handle, nothing);
    rd_kafka_topic_partition_list_destroy(nothing);
}

/* A revocation is answered later, by member_release_assignment, after a commit. */
static void on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t code,
                         rd_kafka_topic_partition_list_t *partitions, void *opaque)
{
    struct member *member = opaque;
    if (member->leaving) {
        (void)rd_kafka_assign(handle, NULL);
    } else if (code == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
        take_assignment(member, partitions);
    } else {
        member->membership.revoking = true;
        member->membership.lost = rd_kafka_assignment_lost(handle) != 0;
    }
}

static void set_callbacks(rd_kafka_conf_t *conf)
{
    rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
}

bool member_open(struct member *member, const struct job *job, struct aw_error *err)
{
    static const struct client_property defaults[] = {
        /* `range` leaves members idle when topics are many and small. */
        {"partition.assignment.strategy", "roundrobin"},
        {"session.timeout.ms", "10000"},
        {"heartbeat.interval.ms", "1000"},
        {NULL, NULL},
    };
    const struct client_property fixed[] = {
        {"group.id", job->name},
        {"enable.auto.commit", "false"},
        /* So that an end counts open transactions, and reading offsets does not wait for them. */
        {"isolation.level", "read_uncommitted"},
        {NULL, NULL},
    };
    *member = (struct member){
        .job = job,
        .topics.client = &member->client,
        .checks_subscription = client_job_property(job, "group.instance.id", NULL) != NULL,
    };
    struct client_recipe recipe = {RD_KAFKA_CONSUMER, defaults, fixed, set_callbacks};
    return client_open(&member->client, job, &recipe, err);
}

static bool send_subscription(struct member *member, struct aw_error *err)
{
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; i < member->subscription_count; i++)
        rd_kafka_topic_partition_list_add(
            topics, topics_name(&member->topics, member->subscription[i]), RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = topics->cnt > 0 ? rd_kafka_subscribe(member->client.handle, topics)
                                               : rd_kafka_unsubscribe(member->client.handle);
    rd_kafka_topic_partition_list_destroy(topics);
    member->has_subscribed |= code == RD_KAFKA_RESP_ERR_NO_ERROR;
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || client_fail(code, "join the consumer group", err);
}

bool member_subscribe(struct member *member, const uint32_t *topics, size_t count,
                      struct aw_error *err)
{
    member->subscription = aw_reallocate(member->subscription, count, sizeof *topics);
    member->subscription_count = count;
    for (size_t i = 0; i < count; i++)
        member->subscription[i] = topics[i];
    return send_subscription(member, err);
}

static bool assigns_topic(const rd_kafka_ConsumerGroupDescription_t *group, const char *topic)
{
    for (size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(group); i++) {
        const rd_kafka_topic_partition_list_t *assigned =
            rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(
                rd_kafka_ConsumerGroupDescription_member(group, i)));
        if (assigned != NULL && rd_kafka_topic_partition_list_find(assigned, topic, 0) != NULL)
            return true;
    }
    return false;
}

/* False also if the broker does not say. */
static bool is_subscription_assigned(struct member *member)
{
    rd_kafka_t *handle = member->client.handle;
    const char *name = member->job->name;
    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    rd_kafka_DescribeConsumerGroups(handle, &name, 1, NULL, queue);
    rd_kafka_event_t *event = rd_kafka_queue_poll(queue, CLIENT_PATIENCE_MS);
    size_t count = 0;
    const rd_kafka_ConsumerGroupDescription_t **groups = NULL;
    if (event != NULL && rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR_NO_ERROR)
        groups = rd_kafka_DescribeConsumerGroups_result_groups(
            rd_kafka_event_DescribeConsumerGroups_result(event), &count);
    bool assigned = count == 1;
    for (size_t i = 0; assigned && i < member->subscription_count; i++)
        assigned = assigns_topic(groups[0], topics_name(&member->topics, member->subscription[i]));
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(queue);
    return assigned;
}

/* A static member that restarts gets its old assignment with no rebalance, whatever it subscribes
 * to now. Leaving and joining again has the group hear of its new topics. */
static bool rejoin_if_unheard(struct member *member, struct aw_error *err)
{
    member->checks_subscription = false;
    if (is_subscription_assigned(member))
        return true;
    log_write(LOG_LEVEL_INFO, "rejoining the group, which has not assigned every input");
    (void)rd_kafka_unsubscribe(member->client.handle);
    return send_subscription(member, err);
}

static bool tolerate(struct member *member, const rd_kafka_message_t *event, struct aw_error *err)
{
    switch (event->err) {
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
        return AW_FAIL(
            err, AW_ERROR_RUNTIME,
            "cannot join consumer group %s: %s\n"
            "  after a change of `merge.order` or `partitioned`, stop the old replicas first; "
            "else check that no other program uses the group",
            member->job->name, rd_kafka_message_errstr(event));
    case RD_KAFKA_RESP_ERR__FATAL:
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_INVALID_GROUP_ID:
        return AW_FAIL(
            err, AW_ERROR_RUNTIME,
            "cannot join consumer group %s: %s\n"
            "  check the settings under `kafka`, and that no other program uses the group",
            member->job->name, rd_kafka_message_errstr(event));
    default:
        if (client_is_denied(event->err))
            return client_fail(event->err, "join the consumer group", err);
        log_throttled(&member->error_log, LOG_LEVEL_WARNING, "consumer group %s: %s",
                      member->job->name, rd_kafka_message_errstr(event));
        return true;
    }
}

static bool take_event(struct member *member, struct aw_error *err)
{
    (void)rd_kafka_poll(member->client.handle, 0);
    rd_kafka_message_t *event = rd_kafka_consumer_poll(member->client.handle, 0);
    if (event == NULL)
        return true;
    bool tolerated = tolerate(member, event, err);
    rd_kafka_message_destroy(event);
    return tolerated;
}

bool member_poll(struct member *member, struct membership *membership, struct aw_error *err)
{
    bool polled = take_event(member, err);
    if (polled && member->checks_subscription && member->membership.generation > 0)
        polled = rejoin_if_unheard(member, err);
    *membership = member->membership;
    return polled;
}

void member_explain_timeout(struct member *member, struct aw_error *err)
{
    if (!member->has_subscribed)
        (void)take_event(member, err);
}

void member_release_assignment(struct member *member)
{
    member->membership = (struct membership){.generation = member->membership.generation};
    (void)rd_kafka_assign(member->client.handle, NULL);
}

/* Saying goodbye spares the others a session timeout, but is not worth a long wait. */
static void leave(struct member *member)
{
    member->leaving = true;
    if (member->membership.revoking)
        member_release_assignment(member);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(member->client.handle);
    rd_kafka_error_t *error = rd_kafka_consumer_close_queue(member->client.handle, queue);
    int64_t deadline = clock_monotonic_ms() + CLIENT_PATIENCE_MS;
    while (error == NULL && !rd_kafka_consumer_closed(member->client.handle) &&
           clock_monotonic_ms() < deadline) {
        rd_kafka_message_t *event = rd_kafka_consume_queue(queue, 5);
        if (event != NULL)
            rd_kafka_message_destroy(event);
    }
    rd_kafka_error_destroy(error);
    rd_kafka_queue_destroy(queue);
}

void member_close(struct member *member)
{
    if (member->has_subscribed)
        leave(member);
    if (member->generation != NULL)
        rd_kafka_consumer_group_metadata_destroy(member->generation);
    free(member->partitions);
    free(member->subscription);
    topics_free(&member->topics);
    client_close(&member->client);
}
