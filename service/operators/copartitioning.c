#include "service/operators/copartitioning.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "service/consumer/positions.h"
#include "service/operators/record_key.h"

enum {
    /* A partition's first records: so many, but its share if a topic has very many partitions. */
    FIRST_RECORDS = 1000,
    FIRST_RECORDS_OF_TOPIC = 64000,
    FIRST_BYTES = 1024 * 1024,
};

/* What has been seen of one partition. */
struct sample {
    int64_t next_offset;
    size_t records;
    size_t bytes;
    bool is_read; /* as far as it can be before the group is joined */
};

struct topic_samples {
    struct sample *partitions;
    int32_t partition_count;
};

struct sighting {
    const struct input *input;
    int32_t partition;
    int64_t offset;
};

struct copartitioning {
    struct stream_operator base;
    const struct consumer *consumer;
    const struct input **sides; /* all of the job's, in order */
    size_t side_count;
    struct topic_samples *topics; /* by the input's number */
    size_t topic_count;
    struct aw_table sightings; /* by a digest of the key, for each side apart */
    struct aw_arena arena;
    struct key_reader keys;
    struct aw_buffer key_room;
    struct batch batch;
    bool is_reading;
};

struct side_tap {
    struct stream_operator base;
    struct copartitioning *check;
};

static bool takes_part(const struct input *input)
{
    return (!input_is_side(input) || input->settings->is_partitioned) &&
           input->state == INPUT_PRESENT;
}

static bool check_counts(const struct copartitioning *self, struct aw_error *err)
{
    for (size_t s = 0; s < self->side_count; s++) {
        const struct input *side = self->sides[s];
        for (size_t i = 0; takes_part(side) && i < self->consumer->input_count; i++) {
            const struct input *input = self->consumer->inputs[i];
            if (takes_part(input) && input->partition_count != side->partition_count)
                return AW_FAIL(err, AW_ERROR_RUNTIME,
                               "%s has %d partitions but %s has %d, and %s.partitioned needs equal "
                               "counts\n"
                               "  write both to topics with the same count, or remove "
                               "`partitioned` so that every replica holds the whole side",
                               input->topic, input->partition_count, side->topic,
                               side->partition_count, side->settings->setting);
        }
    }
    return true;
}

static struct sample *sample_of(struct copartitioning *self, const struct partition *partition)
{
    const struct input *input = partition->input;
    while (AW_UNLIKELY(self->topic_count <= input->number)) {
        self->topics = aw_reallocate(self->topics, self->topic_count + 1, sizeof *self->topics);
        self->topics[self->topic_count++] = (struct topic_samples){0};
    }
    struct topic_samples *topic = &self->topics[input->number];
    if (AW_UNLIKELY(topic->partition_count < input->partition_count)) {
        topic->partitions = aw_reallocate(topic->partitions, (size_t)input->partition_count,
                                          sizeof *topic->partitions);
        while (topic->partition_count < input->partition_count)
            topic->partitions[topic->partition_count++] = (struct sample){0};
    }
    return &topic->partitions[partition->number];
}

static bool is_full(const struct sample *sample, const struct input *input)
{
    return sample->records >= FIRST_RECORDS || sample->bytes >= FIRST_BYTES ||
           sample->records * (size_t)input->partition_count >= FIRST_RECORDS_OF_TOPIC;
}

static bool note_key(struct copartitioning *self, const struct row *row, size_t s,
                     struct aw_bytes key, struct aw_error *err)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(key.data, key.size, s);
    struct aw_bytes digest = {(const uint8_t *)&hash, sizeof hash};
    struct sighting now = {row->partition->input, row->partition->number, row->record->offset};
    struct sighting *first = aw_table_get(&self->sightings, digest);
    if (first == NULL) {
        first = aw_arena_allocate(&self->arena, 1, sizeof *first);
        *first = now;
        aw_table_put(&self->sightings, &self->arena, digest, first);
    }
    if (first->partition == now.partition)
        return true;
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "one key lies in %s partition %d (offset %" PRId64 ") and in %s partition %d "
                   "(offset %" PRId64 "), but %s.partitioned looks it up in one partition only\n"
                   "  have their producers use the same partitioner and key bytes, or remove "
                   "`partitioned` so that every replica holds the whole side",
                   first->input->topic, first->partition, first->offset, now.input->topic,
                   now.partition, now.offset, self->sides[s]->settings->setting);
}

/* A key that cannot be read is left for the join to condemn. */
static enum operator_result note_row(struct copartitioning *self, const struct row *row,
                                     struct sample *sample, struct aw_error *err)
{
    const struct input *input = row->partition->input;
    if (row->record->offset < sample->next_offset)
        return OPERATOR_DONE;
    for (size_t s = 0; s < self->side_count; s++) {
        if (input_is_side(input) ? input != self->sides[s]
                                 : !self->sides[s]->settings->is_partitioned)
            continue;
        struct aw_bytes key = {0};
        enum operator_result result =
            record_key_match(&self->keys, row, s, &self->key_room, &key, err);
        if (result == OPERATOR_NOT_YET || result == OPERATOR_FAILED)
            return result;
        if (result == OPERATOR_DONE && key.data != NULL && !note_key(self, row, s, key, err))
            return OPERATOR_FAILED;
    }
    sample->next_offset = row->record->offset + 1;
    sample->records++;
    sample->bytes += row->record->key.size + row->record->value.size;
    return OPERATOR_DONE;
}

/* Cuts `*count` short at a row that is not done. */
static enum operator_result note_rows(struct copartitioning *self, const struct row *rows,
                                      size_t *count, struct aw_error *err)
{
    struct sample *sample = sample_of(self, rows[0].partition);
    for (size_t i = 0; i < *count && !is_full(sample, rows[0].partition->input); i++) {
        enum operator_result result = note_row(self, &rows[i], sample, err);
        if (result != OPERATOR_DONE) {
            *count = i;
            return result;
        }
    }
    return OPERATOR_DONE;
}

/* A `start` at a time or at offsets leaves out what was written under an older partitioning. */
static bool open_topic(struct copartitioning *self, const struct input *input, struct aw_error *err)
{
    bool needs_opening = false;
    for (int32_t p = 0; p < input->partition_count; p++)
        needs_opening |=
            !input->partitions[p]->open && !sample_of(self, input->partitions[p])->is_read;
    if (!needs_opening)
        return true;
    int64_t *starts = aw_allocate((size_t)input->partition_count, sizeof *starts);
    bool opened = positions_at(input, SOURCE_EARLIEST, starts, err);
    int64_t *chosen = aw_allocate((size_t)input->partition_count, sizeof *chosen);
    const struct job_position *start = &input->settings->start;
    if (opened && start->kind == JOB_AT_TIME)
        opened = positions_at(input, MAX(start->time_ms, 0), chosen, err);
    for (size_t i = 0; start->kind == JOB_AT_OFFSETS && i < start->offset_count; i++) {
        struct job_offset listed = start->offsets[i];
        if (listed.partition < input->partition_count)
            chosen[listed.partition] =
                MIN(listed.offset, input->partitions[listed.partition]->state.end);
    }
    for (int32_t p = 0; opened && p < input->partition_count; p++) {
        struct partition *partition = input->partitions[p];
        struct sample *sample = sample_of(self, partition);
        /* A partition with no leader holds up nothing but itself. */
        sample->is_read |= starts[p] == AW_NO_OFFSET && !partition->open;
        if (partition->open || sample->is_read)
            continue;
        partition->state.progress.offset = MAX(starts[p], chosen[p]);
        opened = partition_open(partition, err);
    }
    free(chosen);
    free(starts);
    return opened;
}

static bool read_partition(struct copartitioning *self, struct partition *partition,
                           struct operator_poll *poll, struct aw_error *err)
{
    struct sample *sample = sample_of(self, partition);
    enum operator_result result = OPERATOR_DONE;
    while (result == OPERATOR_DONE && !is_full(sample, partition->input) &&
           partition_peek(partition) != NULL) {
        size_t count = batch_fill(&self->batch, partition, INT64_MAX);
        result = note_rows(self, self->batch.rows, &count, err);
        partition_pass(partition, count);
        poll->progressed |= count > 0;
    }
    sample->is_read = is_full(sample, partition->input) || partition->state.at_end;
    if (result == OPERATOR_FAILED || !sample->is_read)
        return result != OPERATOR_FAILED;
    partition->state.progress = AW_NO_PROGRESS;
    partition->schema_wait = (struct aw_wait){0};
    return partition_close(partition, err);
}

static bool prepare(struct stream_operator *base, struct operator_poll *poll, bool *is_ready,
                    struct aw_error *err)
{
    struct copartitioning *self = (struct copartitioning *)base;
    if (!check_counts(self, err))
        return false;
    self->is_reading = false;
    for (size_t i = 0; i < self->consumer->input_count; i++) {
        const struct input *input = self->consumer->inputs[i];
        if (!takes_part(input))
            continue;
        if (!open_topic(self, input, err))
            return false;
        for (int32_t p = 0; p < input->partition_count; p++) {
            if (input->partitions[p]->open &&
                !read_partition(self, input->partitions[p], poll, err))
                return false;
            self->is_reading |= input->partitions[p]->open;
        }
    }
    *is_ready = !self->is_reading;
    return true;
}

static bool poll_counts(struct stream_operator *base, struct operator_poll *poll,
                        struct aw_error *err)
{
    (void)poll;
    return check_counts((struct copartitioning *)base, err);
}

static enum operator_result note_and_forward(struct copartitioning *self,
                                             struct stream_operator *link, struct row *rows,
                                             size_t *count, struct aw_error *err)
{
    size_t ready = *count;
    enum operator_result result = note_rows(self, rows, &ready, err);
    return operator_forward(link, rows, ready, result, count, err);
}

static enum operator_result process(struct stream_operator *base, struct row *rows, size_t *count,
                                    struct aw_error *err)
{
    return note_and_forward((struct copartitioning *)base, base, rows, count, err);
}

static void report(struct stream_operator *base, struct metrics *metrics, int64_t now_ms)
{
    (void)now_ms;
    if (((struct copartitioning *)base)->is_reading && metrics->not_ready[0] == '\0')
        (void)snprintf(metrics->not_ready, sizeof metrics->not_ready,
                       "checking that the topics are partitioned alike");
}

static void destroy(struct stream_operator *base)
{
    struct copartitioning *self = (struct copartitioning *)base;
    for (size_t i = 0; i < self->topic_count; i++)
        free(self->topics[i].partitions);
    free(self->topics);
    free(self->sides);
    aw_arena_free(&self->arena);
    key_reader_free(&self->keys);
    aw_buffer_free(&self->key_room);
    batch_free(&self->batch);
    free(self);
}

struct stream_operator *copartitioning_create(const struct consumer *consumer)
{
    struct copartitioning *self = aw_allocate(1, sizeof *self);
    self->base = (struct stream_operator){.prepare = prepare,
                                          .process = process,
                                          .poll = poll_counts,
                                          .report = report,
                                          .destroy = destroy};
    self->consumer = consumer;
    self->sides = aw_allocate(consumer->input_count, sizeof *self->sides);
    for (size_t i = 0; i < consumer->input_count; i++) {
        if (input_is_side(consumer->inputs[i]) && consumer->inputs[i] != consumer->output)
            self->sides[self->side_count++] = consumer->inputs[i];
    }
    batch_init(&self->batch, 1);
    return &self->base;
}

static enum operator_result process_side(struct stream_operator *base, struct row *rows,
                                         size_t *count, struct aw_error *err)
{
    return note_and_forward(((struct side_tap *)base)->check, base, rows, count, err);
}

static void destroy_tap(struct stream_operator *base)
{
    free(base);
}

struct stream_operator *copartitioning_create_for_side(struct stream_operator *check)
{
    struct side_tap *tap = aw_allocate(1, sizeof *tap);
    tap->base = (struct stream_operator){.process = process_side, .destroy = destroy_tap};
    tap->check = (struct copartitioning *)check;
    return &tap->base;
}
