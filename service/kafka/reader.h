/* Fetches the partitions that it is told to, outside any group. The calls are those of struct
 * source. A client reads a partition at one offset only, so a reader has each topic once. */
#pragma once

#include "service/kafka/fetcher.h"

struct followed_topic {
    uint32_t number; /* what its records call it */
    /* By partition, the next offset to give; RD_KAFKA_OFFSET_INVALID if it is not fetched. */
    int64_t *positions;
    int32_t position_count;
};

struct reader {
    const struct job *job;
    /* A client's fetch size is set for life, so there is one for each size that has been needed.
     * The others stay open, since their records may still be queued, but have no partitions. */
    struct fetcher fetchers[FETCH_SIZE_COUNT];
    struct fetcher *fetcher;
    struct topics topics;            /* on the first client, for queries */
    struct followed_topic *followed; /* in their order, which is also every fetcher's */
    int doorbell;
    size_t last_topic;       /* records come in runs of one topic */
    struct aw_error failure; /* records after it were dropped, so it stands */
    struct log_throttle error_log;
    int64_t chores_due_ms;
    bool filled_last_poll;
    /* The last partition that was seen far from its end. It counts until it is seen near it. */
    const rd_kafka_topic_t *behind_topic;
    int32_t behind_partition;
    int64_t behind_until_ms;
};

AW_MUST_USE bool reader_open(struct reader *reader, const struct job *job, struct aw_error *err);
void reader_close(struct reader *reader);
void reader_add_topic(struct reader *reader, const char *name, uint32_t number);

/* An eventfd to ring when records come. It must stay open as long as the reader. */
void reader_set_doorbell(struct reader *reader, int doorbell);

/* Whether more records are known to wait, here or at a broker. */
bool reader_is_behind(const struct reader *reader);

AW_MUST_USE bool reader_fetch(struct reader *reader, const char *topic, int32_t partition,
                              int64_t offset, struct aw_error *err);
AW_MUST_USE bool reader_pause(struct reader *reader, const char *topic, int32_t partition,
                              struct aw_error *err);
AW_MUST_USE bool reader_poll(struct reader *reader, struct record *records, size_t capacity,
                             int timeout_ms, size_t *count, struct aw_error *err);
struct headers reader_headers(const struct record *record, struct aw_buffer *room);
