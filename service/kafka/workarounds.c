#include "service/kafka/workarounds.h"

#include "service/kafka/topics.h"

bool workaround_has_fetch_backoff(void)
{
    return rd_kafka_version() >= 0x02020000;
}

struct fetcher_alarm workaround_fetcher_alarm(const struct client *consumer)
{
    return (struct fetcher_alarm){
        .needed = !workaround_has_fetch_backoff(),
        .full_length = (size_t)client_number(consumer, "queued.min.messages"),
        .full_bytes = (size_t)client_number(consumer, "queued.max.messages.kbytes") * 1000,
    };
}

size_t workaround_consume(struct fetcher_alarm *alarm, const struct client *consumer,
                          const struct job *job, rd_kafka_queue_t *queue,
                          rd_kafka_message_t **messages, size_t capacity)
{
    size_t length_before = alarm->needed ? rd_kafka_queue_length(queue) : 0;
    ssize_t result = rd_kafka_consume_batch_queue(queue, 0, messages, capacity);
    size_t taken = result > 0 ? (size_t)result : 0;
    if (!alarm->needed)
        return taken;
    for (size_t i = 0; i < taken; i++)
        alarm->bytes_since_ringing += messages[i]->len + messages[i]->key_len;
    size_t length = rd_kafka_queue_length(queue);
    bool was_full = length_before >= alarm->full_length || length + taken >= alarm->full_length;
    bool was_heavy = alarm->bytes_since_ringing >= alarm->full_bytes / 4;
    /* Those two only let the next fetch start early. Not all that leaves the queue is counted, so
     * a dry queue always wakes the fetchers. */
    if (length >= alarm->full_length || !(was_full || was_heavy || taken == 0))
        return taken;
    alarm->bytes_since_ringing = 0;
    /* Setting the credentials, to what they are, is the one call that wakes every fetcher and
     * sends nothing. */
    rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(
        consumer->handle, client_job_property(job, "sasl.username", ""),
        client_job_property(job, "sasl.password", "")));
    return taken;
}

/* Older headers lack these, and an older library leaves them NULL. */
#define SINCE_2_3(name) __asm__("rd_kafka_" name) __attribute__((weak))
void *collect_topics(const char **topics, size_t count) SINCE_2_3("TopicCollection_of_topic_names");
void destroy_collection(void *collection) SINCE_2_3("TopicCollection_destroy");
void describe_topics(rd_kafka_t *handle, const void *collection,
                     const rd_kafka_AdminOptions_t *options, rd_kafka_queue_t *queue)
    SINCE_2_3("DescribeTopics");
const void *describe_result(rd_kafka_event_t *event) SINCE_2_3("event_DescribeTopics_result");
const void **described_topics(const void *result, size_t *count)
    SINCE_2_3("DescribeTopics_result_topics");
const char *described_name(const void *description) SINCE_2_3("TopicDescription_name");
const void *described_id(const void *description) SINCE_2_3("TopicDescription_topic_id");
int64_t low_bits(const void *uuid) SINCE_2_3("Uuid_least_significant_bits");

static void read_ids(rd_kafka_event_t *event, const char **topics, size_t count, uint64_t *ids)
{
    size_t described_count = 0;
    const void **described = described_topics(describe_result(event), &described_count);
    for (size_t i = 0; i < described_count; i++) {
        for (size_t k = 0; k < count; k++) {
            if (strcmp(topics[k], described_name(described[i])) == 0)
                ids[k] = (uint64_t)low_bits(described_id(described[i]));
        }
    }
}

bool workaround_topic_ids(const struct client *client, const char **topics, size_t count,
                          uint64_t *ids, struct aw_error *err)
{
    if (describe_topics == NULL || count == 0)
        return true;
    rd_kafka_AdminOptions_t *options = topics_admin_options(client);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client->handle);
    void *collection = collect_topics(topics, count);
    describe_topics(client->handle, collection, options, queue);
    rd_kafka_event_t *event = rd_kafka_queue_poll(queue, 2 * CLIENT_PATIENCE_MS);
    rd_kafka_resp_err_t code =
        event != NULL ? rd_kafka_event_error(event) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        read_ids(event, topics, count, ids);
    rd_kafka_event_destroy(event);
    destroy_collection(collection);
    rd_kafka_queue_destroy(queue);
    rd_kafka_AdminOptions_destroy(options);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || client_fail(code, "describe the inputs", err);
}
