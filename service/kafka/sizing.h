/* Sizes the output's queue and transactions by what it costs to reach its partitions. No I/O.
 *
 * librdkafka puts one partition in a request, and has five requests in flight to a broker. A round
 * of one request for each partition takes about as long however few records it carries. */
#pragma once

#include <stdint.h>

struct route {
    int32_t partitions;
    int brokers;
    int64_t round_trip_us;
};

int64_t sizing_round_ms(struct route route);

/* The footprint of as many records as can be made during a round, within fixed bounds. */
int64_t sizing_queue_bytes(struct route route);

int64_t sizing_linger_ms(struct route route);

int64_t sizing_transaction_timeout_ms(struct route route, int64_t commit_interval_ms);

/* How long a transaction goes on while records wait. `commit_took_ms` is 0 before the first commit,
 * and `spare_ms` is what the timeout leaves after the commit interval. */
int64_t sizing_backlog_transaction_ms(struct route route, int64_t commit_took_ms, int64_t spare_ms);
