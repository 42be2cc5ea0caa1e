/* This replica in the consumer group. The client that joins fetches nothing: a reader does, when
 * told to. So no record is in flight inside a rebalance, where librdkafka's batch consume loses
 * some, and the member's connections are free for queries. */
#pragma once

#include "service/kafka/topics.h"

struct member {
    struct client client; /* first, for the callback */
    const struct job *job;
    struct topics topics; /* all of the source's */
    uint32_t *subscription;
    size_t subscription_count;
    bool has_subscribed;
    bool leaving;
    bool checks_subscription; /* see rejoin_if_unheard */
    struct membership membership;
    struct topic_partition *partitions;
    /* As of the assignment: the broker fences a commit made under it once it has passed. */
    rd_kafka_consumer_group_metadata_t *generation;
    struct log_throttle error_log;
};

AW_MUST_USE bool member_open(struct member *member, const struct job *job, struct aw_error *err);
void member_close(struct member *member);

/* As those of struct source. */
AW_MUST_USE bool member_subscribe(struct member *member, const uint32_t *topics, size_t count,
                                  struct aw_error *err);
AW_MUST_USE bool member_poll(struct member *member, struct membership *membership,
                             struct aw_error *err);
void member_release_assignment(struct member *member);

/* A query about a forbidden group only times out. Before the member subscribes, and would hear of
 * the refusal itself, this puts the refusal in `err`. */
void member_explain_timeout(struct member *member, struct aw_error *err);
