#include "service/operators/batch.h"

#include <stdlib.h>

#include "lib/base/memory.h"

void batch_init(struct batch *batch, size_t share_count)
{
    *batch = (struct batch){0};
    struct aw_share *shares = aw_allocate(BATCH_ROWS * share_count, sizeof *shares);
    const struct catalog_entry **entries = aw_allocate(BATCH_ROWS * share_count, sizeof *entries);
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        batch->rows[i].shares = shares + i * share_count;
        batch->rows[i].entries = entries + i * share_count;
    }
}

void batch_free(struct batch *batch)
{
    free(batch->rows[0].shares);
    free(batch->rows[0].entries);
    for (size_t i = 0; i < BATCH_ROWS; i++)
        aw_buffer_free(&batch->header_lists[i]);
}

size_t batch_fill(struct batch *batch, struct partition *partition, int64_t until)
{
    struct source *source = partition->input->source;
    /* What is done for the rows behind one that must wait is done in vain. */
    size_t limit = partition->has_stalled ? 1 : BATCH_ROWS;
    size_t count = 0;
    for (size_t bytes = 0; count < limit; count++) {
        const struct record *record = partition_record(partition, count);
        if (record == NULL || record->timestamp_ms > until)
            break;
        bytes += record->key.size + record->value.size;
        if (AW_UNLIKELY(bytes > BATCH_BYTES && count > 0))
            break;
        /* A record that has waited in its queue may have left the cache, and is soon released. */
        __builtin_prefetch(record->value.data);
        __builtin_prefetch(record->handle);
        row_begin(&batch->rows[count], partition, record,
                  record->has_headers ? source->headers(source, record, &batch->header_lists[count])
                                      : (struct headers){0});
    }
    return count;
}

void batch_finish(struct partition *partition, size_t count, size_t done)
{
    partition->has_stalled = done < count;
    partition_pass(partition, done);
}
