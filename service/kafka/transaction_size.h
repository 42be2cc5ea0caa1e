/* How many records a transaction may take and still be delivered before it times out. There is no
 * limit until one does time out; then it is small, and grows while commits leave time to spare.
 *
 * Slowness alone never lowers it much. A commit costs a request for each partition, so beyond one
 * record a partition more records are nearly free, and fewer would only lower the throughput. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* SIZE_MAX stands for no limit. */
size_t transaction_size_after_timeout(size_t records);

/* For a transaction that reached `limit`. Its delivery took `took_ms` of the `allowed_ms`. */
size_t transaction_size_after_commit(size_t limit, int64_t took_ms, int64_t allowed_ms);
