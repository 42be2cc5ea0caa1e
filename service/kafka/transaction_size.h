/* How many records a transaction may take and still be delivered before it times out. There is no
 * limit until one does time out; then it is small, and grows while commits leave time to spare.
 *
 * Slowness alone never lowers it much. A commit costs a request for each partition, so beyond one
 * record a partition more records are nearly free, and fewer would only lower the throughput. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct transaction_size {
    size_t limit; /* SIZE_MAX for none */
    /* Of the last commit that reached its limit; or 0. */
    size_t last_records;
    int64_t last_took_ms;
};

struct transaction_size transaction_size_after_timeout(size_t records);

/* For a transaction that reached the limit. Its delivery took `took_ms` of the `allowed_ms`. */
void transaction_size_after_commit(struct transaction_size *size, int64_t took_ms,
                                   int64_t allowed_ms);
