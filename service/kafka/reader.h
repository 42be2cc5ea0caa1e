/* Fetches the partitions that it is told to, outside any group. The calls are those of struct
 * source. A client reads a partition at one offset only, so a reader has each topic once. */
#pragma once

#include "service/kafka/topics.h"
#include "service/kafka/workarounds.h"

struct reader {
    struct client client;
    const struct job *job;
    struct topics topics;
    uint32_t *numbers; /* what its records call each of the topics */
    rd_kafka_queue_t *queue;
    size_t last_topic;       /* records come in runs of one topic */
    struct aw_error failure; /* records after it were dropped, so it stands */
    struct log_throttle error_log;
    struct fetcher_alarm alarm;
};

AW_MUST_USE bool reader_open(struct reader *reader, const struct job *job, struct aw_error *err);
void reader_close(struct reader *reader);
void reader_add_topic(struct reader *reader, const char *name, uint32_t number);

AW_MUST_USE bool reader_fetch(struct reader *reader, const char *topic, int32_t partition,
                              int64_t offset, struct aw_error *err);
AW_MUST_USE bool reader_pause(struct reader *reader, const char *topic, int32_t partition,
                              struct aw_error *err);
AW_MUST_USE bool reader_poll(struct reader *reader, struct record *records, size_t capacity,
                             int timeout_ms, size_t *count, struct aw_error *err);
struct headers reader_headers(const struct record *record, struct aw_buffer *room);
