/* Offsets and marks, in librdkafka's terms. The queries are those of struct source. */
#pragma once

#include "service/base/source.h"
#include "service/kafka/client.h"

AW_MUST_USE bool offsets_find(struct client *client, const struct job *job,
                              struct offset_query *queries, size_t count, struct aw_error *err);

/* A `read_committed` client waits out the transactions that hold the marks. */
AW_MUST_USE bool offsets_read_marks(struct client *client, const struct job *job,
                                    struct placed_mark *marks, size_t count, struct aw_error *err);
