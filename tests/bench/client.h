/* librdkafka clients for the benchmark's programs. */
#pragma once

#include "tests/bench/dataset.h"

struct property {
    const char *name;
    const char *value;
};

/* `properties` ends with a NULL name. Old versions of librdkafka skip those that they lack. */
rd_kafka_t *open_client(rd_kafka_type_t type, const struct dataset *dataset,
                        const struct property *properties);

/* The same by the contenders' route. A producer must be polled, and so frees its records on the
 * thread that made them. */
rd_kafka_t *open_contender(rd_kafka_type_t type, const struct dataset *dataset,
                           const struct property *properties);

/* Also fetches its metadata, without which older librdkafka starts up to a second late. */
rd_kafka_topic_t *open_topic(rd_kafka_t *client, const char *name);

/* A producer that loses no record, and a wait until the broker has them all. */
rd_kafka_t *open_loader(const struct dataset *dataset);
void finish_loading(rd_kafka_t *producer);

/* The output's committed records from its start, with an error at each end of a partition. */
rd_kafka_queue_t *fetch_output(const struct dataset *dataset);

/* Fetches every partition of an output from its start, into `queue`. */
void start_fetching(rd_kafka_t *consumer, const struct dataset *dataset, const char *topic,
                    rd_kafka_queue_t *queue);

/* Copies the record, waiting while the producer's queue is full. */
void send_record(rd_kafka_t *producer, rd_kafka_topic_t *topic, struct aw_bytes key,
                 struct aw_bytes value, int64_t timestamp);

/* Takes over `headers`, which may be NULL. */
void send_with_headers(rd_kafka_t *producer, rd_kafka_topic_t *topic, struct aw_bytes key,
                       struct aw_bytes value, int64_t timestamp, rd_kafka_headers_t *headers);
