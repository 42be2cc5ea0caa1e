#include "service/kafka/sizing.h"

#include <stdbool.h>
#include <sys/param.h>

enum {
    REQUESTS_IN_FLIGHT = 5,
    REQUEST_WORK_US = 300,
    BUSY_REQUEST_MS = 30,          /* the most that the timeout allows a broker under load */
    FOOTPRINT_PER_MS = 400 * 1000, /* what one core can make */
    LEAST_QUEUE_BYTES = 12 * 1024 * 1024,
    LARGEST_QUEUE_BYTES = 80 * 1024 * 1024,
    LEAST_LINGER_MS = 100,
    LONGEST_LINGER_MS = 1000,
    LEAST_TIMEOUT_MS = 10 * 1000,
    LONGEST_TIMEOUT_FOR_ROUNDS_MS = 5 * 60 * 1000,
    ROUNDS_PER_TIMEOUT = 5,
    WORK_PER_COMMIT = 8,
    LONGEST_BACKLOG_TRANSACTION_MS = 2000,
};

static int64_t requests_per_broker(struct route route)
{
    return howmany(route.partitions, MAX(route.brokers, 1));
}

int64_t sizing_round_ms(struct route route)
{
    int64_t requests = requests_per_broker(route);
    int64_t trips = howmany(requests, REQUESTS_IN_FLIGHT);
    return (trips * route.round_trip_us + requests * REQUEST_WORK_US) / 1000;
}

int64_t sizing_queue_bytes(struct route route)
{
    int64_t bytes = (sizing_round_ms(route) + route.round_trip_us / 1000) * FOOTPRINT_PER_MS;
    return MIN(MAX(bytes, LEAST_QUEUE_BYTES), LARGEST_QUEUE_BYTES);
}

/* librdkafka spins when every batch that has lingered waits for an earlier one of its partition.
 * With many partitions another can go, and a batch should be due by its turn. */
int64_t sizing_linger_ms(struct route route)
{
    bool is_wide = route.partitions > 2 * REQUESTS_IN_FLIGHT * MAX(route.brokers, 1);
    return is_wide ? MIN(MAX(sizing_round_ms(route), LEAST_LINGER_MS), LONGEST_LINGER_MS)
                   : LONGEST_LINGER_MS;
}

int64_t sizing_transaction_timeout_ms(struct route route, int64_t commit_interval_ms)
{
    int64_t busy_round_ms = requests_per_broker(route) * BUSY_REQUEST_MS;
    int64_t rounds_ms = MIN(MAX(ROUNDS_PER_TIMEOUT * sizing_round_ms(route), busy_round_ms),
                            LONGEST_TIMEOUT_FOR_ROUNDS_MS);
    return MAX(MAX(LEAST_TIMEOUT_MS, 2 * commit_interval_ms), rounds_ms);
}

int64_t sizing_backlog_transaction_ms(struct route route, int64_t commit_took_ms, int64_t spare_ms)
{
    int64_t commit_ms = MAX(commit_took_ms, sizing_round_ms(route));
    /* A longer transaction may have to wait out a round before its last. But a round that is slow
     * is no quicker for carrying few records. */
    int64_t safe_ms = MAX((spare_ms - 3 * commit_ms) / 4, spare_ms / 20);
    return MIN(WORK_PER_COMMIT * commit_ms, MIN(safe_ms, LONGEST_BACKLOG_TRANSACTION_MS));
}
