/* What the cluster says about topics. */
#pragma once

#include "service/base/source.h"
#include "service/kafka/client.h"

/* Some topics, as one client knows them. */
struct topics {
    struct client *client;
    rd_kafka_topic_t **handles;
    struct topic_description *descriptions; /* as last asked, but for the ids */
    size_t count;
    int broker_count; /* as last asked */
    bool has_repeats;
    bool answered; /* once, so the credentials were good */
    int64_t missing_since_ms;
};

void topics_add(struct topics *topics, const char *name);
void topics_free(struct topics *topics);

static inline const char *topics_name(const struct topics *topics, size_t index)
{
    return rd_kafka_topic_name(topics->handles[index]);
}

/* The first index of a topic, or `count`. */
size_t topics_find(const struct topics *topics, const char *name);

/* These fail for good if, until the first answer, the client was refused; else as transient. */
AW_MUST_USE bool topics_describe(struct topics *topics, struct aw_error *err);
AW_MUST_USE bool topics_list_cluster(struct topics *topics, struct aw_buffer *names,
                                     struct aw_error *err);

/* Gives each topic's number of partitions, and also fails for good if one is missing. */
AW_MUST_USE bool topics_count_partitions(struct topics *topics, int32_t *counts,
                                         struct aw_error *err);

/* For a request that any broker can answer. The caller destroys them. */
AW_MUST_USE rd_kafka_AdminOptions_t *topics_admin_options(const struct client *client);
