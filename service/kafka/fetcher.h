/* One of a reader's clients, with one fetch size. It watches what its fetches unpack to. */
#pragma once

#include "service/kafka/fetch_size.h"
#include "service/kafka/topics.h"
#include "service/kafka/workarounds.h"

struct fetcher {
    struct client client;
    const struct job *job;
    size_t size; /* in FETCH_SIZES */
    bool is_sized_by_job;
    struct topics topics;
    rd_kafka_queue_t *queue; /* NULL unless it is open */
    struct fetcher_alarm alarm;
    struct fetch_sample sample; /* the reader counts the records that it takes */
    struct fetch_sample before; /* the client's totals when the sample began */
    struct log_throttle memory_log;
};

/* Then the size never changes. */
bool fetcher_is_sized_by_job(const struct job *job);

AW_MUST_USE bool fetcher_open(struct fetcher *fetcher, const struct job *job, size_t size,
                              struct aw_error *err);
/* Does nothing for one that is not open. */
void fetcher_close(struct fetcher *fetcher);

/* An eventfd to ring when records come, or -1. */
void fetcher_set_doorbell(struct fetcher *fetcher, int doorbell);

/* RD_KAFKA_OFFSET_INVALID stops fetching the partition. */
AW_MUST_USE bool fetcher_assign(struct fetcher *fetcher, const char *topic, int32_t partition,
                                int64_t offset, struct aw_error *err);

/* Waits only for the first. */
size_t fetcher_take(struct fetcher *fetcher, rd_kafka_message_t **messages, size_t capacity,
                    int timeout_ms);

/* For one that has no partitions: serves its callbacks and empties its queue. */
void fetcher_discard(struct fetcher *fetcher);

void fetcher_begin_sample(struct fetcher *fetcher);

/* The size that suits the records of late. Warns if those in the queue take much memory. */
size_t fetcher_review_size(struct fetcher *fetcher);
