#include "service/consumer/partition.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/schedule/barrier.h"
#include "service/base/clock.h"

enum {
    FIRST_CAPACITY = 16,
};

struct partition *partition_create(struct input *input, int32_t number)
{
    struct partition *partition = aw_allocate(1, sizeof *partition);
    partition->state.progress = AW_NO_PROGRESS;
    partition->input = input;
    partition->number = number;
    partition->committed = AW_NO_OFFSET;
    return partition;
}

static struct record *queued_at(const struct partition *partition, size_t index)
{
    return &partition->queue[(partition->queue_first + index) & (partition->queue_capacity - 1)];
}

static void release(const struct partition *partition, const struct record *record)
{
    struct source *source = partition->input->source;
    if (record->kind == RECORD_DATA)
        source->release(source, record);
}

static void drop_first(struct partition *partition, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct record *record = queued_at(partition, i);
        partition->queued_bytes -= record_size(record);
        release(partition, record);
    }
    partition->queued -= count;
    /* An emptied ring starts over, so that only its front need stay in the cache. */
    partition->queue_first = partition->queued > 0 ? partition->queue_first + count : 0;
}

void partition_destroy(struct partition *partition)
{
    drop_first(partition, partition->queued);
    free(partition->queue);
    free(partition);
}

bool partition_set_fetching(struct partition *partition, bool fetching, struct aw_error *err)
{
    struct source *source = partition->input->source;
    if (partition->state.fetching == fetching)
        return true;
    partition->state.fetching = fetching;
    return fetching ? source->fetch(source, partition_id(partition), partition->state.fetched, err)
                    : source->pause(source, partition_id(partition), err);
}

bool partition_close(struct partition *partition, struct aw_error *err)
{
    drop_first(partition, partition->queued);
    partition->open = false;
    partition->awaits_schema = false;
    partition->state.at_end = false;
    partition->state.has_record = false;
    return partition_set_fetching(partition, false, err);
}

bool partition_open(struct partition *partition, struct aw_error *err)
{
    if (!partition_close(partition, err))
        return false;
    int64_t offset = partition->state.progress.offset;
    partition->open = true;
    partition->state.fetched = offset != AW_NO_OFFSET ? offset : SOURCE_EARLIEST;
    return partition_set_fetching(partition, true, err);
}

bool partition_rewind(struct partition *partition, int64_t offset, int64_t next,
                      struct aw_error *err)
{
    partition->repeats_until = next;
    if (offset == partition->state.progress.offset)
        return true;
    partition->state.progress.offset = offset;
    return !partition->open || partition_open(partition, err);
}

AW_RARE static void grow(struct partition *partition)
{
    size_t capacity = partition->queued > 0 ? partition->queued * 2 : FIRST_CAPACITY;
    struct record *queue = aw_allocate(capacity, sizeof *queue);
    for (size_t i = 0; i < partition->queued; i++)
        queue[i] = *queued_at(partition, i);
    free(partition->queue);
    partition->queue = queue;
    partition->queue_capacity = capacity;
    partition->queue_first = 0;
}

void partition_enqueue(struct partition *partition, const struct record *record)
{
    struct aw_partition *state = &partition->state;
    if (AW_UNLIKELY(!state->fetching || record->offset < state->fetched)) {
        release(partition, record);
        return;
    }
    if (AW_UNLIKELY(partition->queued == partition->queue_capacity))
        grow(partition);
    *queued_at(partition, partition->queued++) = *record;
    partition->queued_bytes += record_size(record);
    state->fetched = record->offset + (record->kind == RECORD_DATA);
    state->received += record->kind == RECORD_DATA;
}

const struct record *partition_peek(struct partition *partition)
{
    struct aw_partition *state = &partition->state;
    state->has_record = false;
    while (partition->queued > 0) {
        const struct record *record = queued_at(partition, 0);
        if (AW_UNLIKELY(!aw_append_reach(&state->progress, record->offset)))
            return NULL;
        state->at_end = record->kind == RECORD_END;
        if (AW_LIKELY(!state->at_end)) {
            state->has_record = true;
            state->next_time = record->timestamp_ms;
            return record;
        }
        /* Past trailing transaction markers, so that the committed lag comes to 0. */
        state->progress.offset = record->offset;
        drop_first(partition, 1);
    }
    return NULL;
}

void partition_set_time(struct partition *partition, size_t index, int64_t timestamp_ms)
{
    queued_at(partition, index)->timestamp_ms = timestamp_ms;
}

void partition_pass(struct partition *partition, size_t count)
{
    if (count == 0)
        return;
    partition->state.progress.offset = queued_at(partition, count - 1)->offset + 1;
    drop_first(partition, count);
}

bool partition_begin_wait(const struct partition *partition, int64_t offset, int64_t duration_ms,
                          struct aw_wait *wait, struct aw_error *err)
{
    struct source *source = partition->input->source;
    struct offset_query query = {.of = partition_id(partition), .time_ms = SOURCE_END};
    if (!source->find_offsets(source, &query, 1, err))
        return false;
    *wait = aw_wait_begin(offset, query.offset, clock_monotonic_ms() + duration_ms);
    return true;
}
