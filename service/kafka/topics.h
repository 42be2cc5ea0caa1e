/* What the cluster says about topics. */
#pragma once

#include "service/kafka/client.h"

/* Some topics, as one client knows them. */
struct topics {
    struct client *client;
    rd_kafka_topic_t **handles;
    size_t count;
    bool answered; /* once, so the credentials were good */
    int64_t missing_since_ms;
};

void topics_add(struct topics *topics, const char *name);
void topics_free(struct topics *topics);

/* The index of a topic, or `count`. */
size_t topics_find(const struct topics *topics, const char *name);

/* Gives each topic's number of partitions. Fails for good if one is missing or, until the first
 * answer, if the client was refused; else as transient. */
AW_MUST_USE bool topics_count_partitions(struct topics *topics, int32_t *counts,
                                         struct aw_error *err);
