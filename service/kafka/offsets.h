/* The queries of struct source, in librdkafka's terms. They name topics by their index in `topics`.
 */
#pragma once

#include "service/base/source.h"
#include "service/kafka/topics.h"

AW_MUST_USE bool offsets_find(const struct topics *topics, struct offset_query *queries,
                              size_t count, struct aw_error *err);

/* A `read_committed` client waits out the transactions that hold the offsets. */
AW_MUST_USE bool offsets_read_committed(struct client *client, const struct topics *topics,
                                        struct committed_query *queries, size_t count,
                                        struct aw_error *err);
