/* Rows go through the operators a few at a time, so that their cache misses overlap. */
#pragma once

#include "service/operators/row.h"

enum {
    BATCH_ROWS = 32,
    /* Only a batch's first row can be larger, so room that is kept for each row stays small. */
    BATCH_BYTES = 256 * 1024,
};

struct batch {
    struct row rows[BATCH_ROWS];
    struct aw_buffer header_lists[BATCH_ROWS];
};

void batch_init(struct batch *batch, size_t share_count);
void batch_free(struct batch *batch);

/* Makes rows of the records at the front of the queue, up to the first that is later than `until`.
 * Gives their number. */
size_t batch_fill(struct batch *batch, struct partition *partition, int64_t until);

/* Passes the first `done` of the `count` records that the batch was filled with. */
void batch_finish(struct partition *partition, size_t count, size_t done);
