/* The sink on Kafka. With exactly_once, records and offsets go in one transaction; with
 * at_least_once, the offsets are committed once the records are delivered. */
#pragma once

#include "service/kafka/handover.h"
#include "service/kafka/identity.h"
#include "service/kafka/producer.h"

enum writer_state {
    WRITER_CLOSED,  /* no producer */
    WRITER_OPENING, /* it has yet to fence its predecessor */
    WRITER_IDLE,
    WRITER_WRITING,
    WRITER_COMMITTING, /* the offsets have been sent */
};

struct writer {
    struct sink sink; /* first */
    const struct job *job;
    struct client *member;
    rd_kafka_consumer_group_metadata_t *const *group_metadata;
    enum writer_state state;
    struct identity identity;
    struct topics destinations; /* as the member sees them, before there is a producer */
    struct topic_settings settings[DESTINATION_COUNT];
    struct producer producer;
    int64_t begun_ms;
    struct refusals refusals;
    enum sink_result write_failure; /* SINK_DONE, or what the commit is to report */
    struct aw_error write_error;
    struct handover *handover;       /* exactly_once, while the offsets are being sent */
    rd_kafka_queue_t *commit_result; /* at_least_once, while committing */
};

/* Borrows all. `member` is the group's consumer: it answers queries, and commits for at_least_once.
 * `*group_metadata` is read at each commit, and is as of the assignment. Neither is used before
 * `open`. */
void writer_init(struct writer *writer, const struct job *job, struct client *member,
                 rd_kafka_consumer_group_metadata_t *const *group_metadata);
void writer_close(struct writer *writer);
