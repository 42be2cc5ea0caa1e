/* The ways round what older librdkafka versions lack. Each names the version that ends it. They
 * choose at run time, since one binary runs on any librdkafka.so.1. */
#pragma once

#include "service/kafka/client.h"

/* Until 2.2: a fetcher that finds the queue full sleeps for a second, and no setting changes that.
 */
struct fetcher_alarm {
    bool needed;
    size_t full_length;
    size_t full_bytes;
    size_t bytes_since_ringing;
};

bool workaround_has_fetch_backoff(void);
struct fetcher_alarm workaround_fetcher_alarm(const struct client *consumer);

/* As rd_kafka_consume_batch_queue with no timeout, but keeps the fetchers awake. */
size_t workaround_consume(struct fetcher_alarm *alarm, const struct client *consumer,
                          const struct job *job, rd_kafka_queue_t *queue,
                          rd_kafka_message_t **messages, size_t capacity);

/* Until 2.3: topic ids are not to be had, and `ids` are left as they are. So is the id of a topic
 * that is missing. */
AW_MUST_USE bool workaround_topic_ids(const struct client *client, const char **topics,
                                      size_t count, uint64_t *ids, struct aw_error *err);
