/* The sink on Kafka. With exactly_once, records and offsets go in one transaction; with
 * at_least_once, the offsets are committed once the records are delivered. */
#pragma once

#include "service/kafka/background_call.h"
#include "service/kafka/identity.h"
#include "service/kafka/producer.h"
#include "service/kafka/transaction_size.h"

enum writer_state {
    WRITER_CLOSED,  /* no producer */
    WRITER_OPENING, /* it has yet to fence its predecessor */
    WRITER_IDLE,
    WRITER_WRITING,
    WRITER_FAILED,     /* in a write; the commit reports it */
    WRITER_COMMITTING, /* the offsets have been sent */
};

struct writer {
    struct sink sink; /* first */
    const struct job *job;
    struct client *member;
    rd_kafka_consumer_group_metadata_t *const *group_metadata;
    enum writer_state state;
    struct identity identity;
    struct destinations destinations;
    struct refusals refusals;
    struct producer producer;
    int64_t timeout_ms; /* of a transaction, or for at_least_once of a delivery */
    struct transaction_size size;
    int64_t last_commit_took_ms;
    bool may_fence_itself; /* an earlier producer's InitProducerId may yet arrive */
    struct log_throttle limit_log;

    /* Of the open transaction. */
    size_t records;
    int64_t begun_ms;
    int64_t commit_begun_ms; /* 0 before that */
    enum sink_result write_result;
    struct aw_error write_error;
    struct background_call *sending_offsets; /* exactly_once */
    rd_kafka_queue_t *commit_result;         /* at_least_once */
};

/* Borrows all. `member` is the group's consumer: it answers queries, and commits for at_least_once.
 * `*group_metadata` is read at each commit, and is as of the assignment. Neither is used before
 * `open`. */
void writer_init(struct writer *writer, const struct job *job, struct client *member,
                 rd_kafka_consumer_group_metadata_t *const *group_metadata);
void writer_close(struct writer *writer);

/* Whether the open transaction is still short for what a commit costs. */
bool writer_may_put_off_commit(const struct writer *writer);
