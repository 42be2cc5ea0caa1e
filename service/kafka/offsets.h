/* Offsets in librdkafka's terms. The queries are those of struct source, and name topics by their
 * index in `topics`.
 */
#pragma once

#include "service/base/sink.h"
#include "service/base/source.h"
#include "service/kafka/topics.h"

AW_MUST_USE bool offsets_find(const struct topics *topics, struct offset_query *queries,
                              size_t count, struct aw_error *err);

/* A `read_committed` client waits out the transactions that hold the offsets. */
AW_MUST_USE bool offsets_read_committed(struct client *client, const struct topics *topics,
                                        struct committed_query *queries, size_t count,
                                        struct aw_error *err);

/* The caller destroys the list. */
AW_MUST_USE rd_kafka_topic_partition_list_t *offsets_list(const struct committed_offset *offsets,
                                                          size_t count);
