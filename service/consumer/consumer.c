#include "service/consumer/consumer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "lib/base/memory.h"

enum {
    POLL_RECORDS = 512,
    /* What all open partitions may queue between them, and what one may in any case. */
    SHARED_RECORDS = 60000,
    SHARED_BYTES = 16 * 1024 * 1024,
    LEAST_RECORDS = 2048,
    LEAST_BYTES = 256 * 1024,
};

bool consumer_add_input(struct consumer *consumer, const struct job_input *settings,
                        const char *topic, struct aw_error *err)
{
    struct input *input = aw_allocate(1, sizeof *input);
    *input = (struct input){
        .settings = settings,
        .topic = aw_copy_text(topic),
        .number = (uint32_t)consumer->input_count,
        .came_later = consumer->has_launched,
        .is_replayed = consumer->dead_letters != NULL,
        .source = consumer->source,
    };
    input->metrics = (struct metrics_input){.settings = settings, .topic = input->topic};
    consumer->inputs =
        aw_reallocate(consumer->inputs, consumer->input_count + 1, sizeof *consumer->inputs);
    consumer->inputs[consumer->input_count++] = input;
    return consumer->source->add_topic(consumer->source, input->topic, err);
}

bool consumer_init(struct consumer *consumer, const struct job *job, struct source *source,
                   struct aw_error *err)
{
    *consumer = (struct consumer){.job = job, .source = source};
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *settings = &job->inputs[i];
        if (settings->topic != NULL &&
            !consumer_add_input(consumer, settings, settings->topic, err))
            return false;
    }
    if (!job_reads_output(job))
        return true;
    static const struct job_input output = {.setting = "output", .role = JOB_SIDE};
    bool added = consumer_add_input(consumer, &output, job->output.topic, err);
    consumer->output = consumer->inputs[consumer->input_count - 1];
    return added;
}

bool consumer_replay(struct consumer *consumer, struct aw_error *err)
{
    for (size_t i = 0; i < consumer->input_count; i++)
        consumer->inputs[i]->is_replayed = !input_is_side(consumer->inputs[i]);
    static const struct job_input letters = {.setting = "dead_letter", .role = JOB_INPUT};
    bool added = consumer_add_input(consumer, &letters, consumer->job->dead_letter.topic, err);
    consumer->dead_letters = consumer->inputs[consumer->input_count - 1];
    return added;
}

void consumer_free(struct consumer *consumer)
{
    for (size_t i = 0; i < consumer->partition_count; i++)
        partition_destroy(consumer->partitions[i]);
    for (size_t i = 0; i < consumer->input_count; i++) {
        free(consumer->inputs[i]->partitions);
        free(consumer->inputs[i]->topic);
        free(consumer->inputs[i]);
    }
    free(consumer->partitions);
    free(consumer->inputs);
}

void consumer_widen(struct consumer *consumer, struct input *input, int32_t count)
{
    if (count <= input->partition_count)
        return;
    size_t total = consumer->partition_count + (size_t)(count - input->partition_count);
    consumer->partitions = aw_reallocate(consumer->partitions, total, sizeof *consumer->partitions);
    input->partitions = aw_reallocate(input->partitions, (size_t)count, sizeof *input->partitions);
    while (input->partition_count < count) {
        struct partition *partition = partition_create(input, input->partition_count);
        partition->launch_end = consumer->has_launched ? 0 : AW_NO_OFFSET;
        input->partitions[input->partition_count++] = partition;
        consumer->partitions[consumer->partition_count++] = partition;
    }
}

void consumer_let_go(struct consumer *consumer, struct input *input)
{
    size_t kept = 0;
    for (size_t i = 0; i < consumer->partition_count; i++) {
        if (consumer->partitions[i]->input == input)
            partition_destroy(consumer->partitions[i]);
        else
            consumer->partitions[kept++] = consumer->partitions[i];
    }
    consumer->partition_count = kept;
    input->partition_count = 0;
    input->state = INPUT_LET_GO;
    input->came_later = true;
    input->topic_id = 0;
    input->missing_since_ms = 0;
}

bool consumer_note_deletion(struct consumer *consumer, struct input *input, struct aw_error *err)
{
    input->state = INPUT_DELETED;
    consumer->has_deletions = true;
    for (int32_t p = 0; p < input->partition_count; p++) {
        if (!partition_close(input->partitions[p], err))
            return false;
    }
    return true;
}

static bool fetch_from_earliest(struct partition *partition, struct aw_error *err)
{
    partition->state.fetched = SOURCE_EARLIEST;
    return partition_set_fetching(partition, false, err) &&
           partition_set_fetching(partition, true, err);
}

/* Retention has passed the offset, unless the partition has become too short for it. */
static bool note_out_of_range(struct consumer *consumer, struct partition *partition,
                              struct aw_error *err)
{
    struct offset_query query = {partition_id(partition), SOURCE_END, 0};
    int64_t offset = partition->state.fetched;
    if (consumer->source->find_offsets(consumer->source, &query, 1, err) && query.offset < offset)
        return consumer_note_deletion(consumer, partition->input, err);
    /* Letters are meant to expire, and their records may be older still. */
    if (partition->input == consumer->dead_letters)
        log_write(LOG_LEVEL_WARNING,
                  "%s partition %d no longer has offset %" PRId64 "; the dead letters that were "
                  "deleted from there on are not replayed",
                  partition->input->topic, partition->number, offset);
    if (partition->input == consumer->dead_letters || partition->input->is_replayed)
        return fetch_from_earliest(partition, err);
    aw_error_set(&consumer->failure, AW_ERROR_RUNTIME,
                 "cannot read %s partition %d at offset %" PRId64 ": it is out of range\n"
                 "  retention has deleted records that were not read, or the topic was recreated; "
                 "to accept the loss, run `avroweld reset JOB --to earliest --input %s`",
                 partition->input->topic, partition->number, offset, partition->input->topic);
    return true;
}

AW_RARE static bool note_event(struct consumer *consumer, const struct record *event,
                               struct aw_error *err)
{
    struct partition *partition = consumer_partition(consumer, event->from);
    if (!partition->open)
        return true;
    if (event->kind == RECORD_OUT_OF_RANGE)
        return note_out_of_range(consumer, partition, err);
    /* Of a partition that has had no record, the broker that said so may not have heard yet. */
    return partition->state.fetched <= 0 || consumer_note_deletion(consumer, partition->input, err);
}

AW_FLATTEN bool consumer_poll(struct consumer *consumer, int timeout_ms, bool *drained,
                              struct aw_error *err)
{
    struct record records[POLL_RECORDS];
    size_t count = 0;
    if (AW_UNLIKELY(consumer->failure.kind != AW_ERROR_NONE)) {
        *err = consumer->failure;
        return false;
    }
    if (!consumer->source->poll(consumer->source, records, POLL_RECORDS, timeout_ms, &count, err))
        return false;
    /* After a wait the source gives only the first record, and more are likely behind it. */
    *drained = count < POLL_RECORDS && (count != 1 || timeout_ms == 0);
    bool polled = true;
    for (const struct record *record = records; record < records + count; record++) {
        struct input *input = consumer->inputs[record->from.topic];
        if (AW_UNLIKELY(record->kind > RECORD_END)) {
            polled = polled && (record->from.partition >= input->partition_count ||
                                note_event(consumer, record, err));
            continue;
        }
        input->metrics.records_read += record->kind == RECORD_DATA;
        input->metrics.bytes_read += record->key.size + record->value.size;
        partition_enqueue(input->partitions[record->from.partition], record);
    }
    return polled;
}

static size_t share(size_t shared, size_t least, size_t open_count)
{
    return MAX(shared / MAX(open_count, 1), least);
}

bool consumer_bound_queues(struct consumer *consumer, struct aw_error *err)
{
    size_t open_count = 0;
    size_t records = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < consumer->partition_count; i++) {
        open_count += consumer->partitions[i]->open;
        records += consumer->partitions[i]->queued;
        bytes += consumer->partitions[i]->queued_bytes;
    }
    /* Pausing throws away what was prefetched, so it must be rare: a partition may use the room
     * that others leave, and resumes only when nearly dry. */
    bool crowded = records >= SHARED_RECORDS / 2 || bytes >= SHARED_BYTES / 2;
    for (size_t i = 0; i < consumer->partition_count; i++) {
        struct partition *partition = consumer->partitions[i];
        const struct aw_partition *state = &partition->state;
        if (!partition->open || (state->fetching && !crowded && !state->paused))
            continue;
        size_t divisor = state->fetching ? 1 : 4;
        bool has_room =
            partition->queued < share(SHARED_RECORDS, LEAST_RECORDS, open_count) / divisor &&
            partition->queued_bytes < share(SHARED_BYTES, LEAST_BYTES, open_count) / divisor;
        if (!partition_set_fetching(partition, has_room && !state->paused, err))
            return false;
    }
    return true;
}
