#include "service/cli/stage.h"

#include <stddef.h>

#include "service/base/clock.h"

static struct stage *stage_of_source(struct source *source)
{
    return (struct stage *)source;
}

static struct stage *stage_of_sink(struct sink *sink)
{
    return (struct stage *)((char *)sink - offsetof(struct stage, sink));
}

static bool count_partitions(struct source *self, int32_t *counts, struct aw_error *err)
{
    (void)err;
    for (size_t i = 0; i < stage_of_source(self)->samples->job->input_count; i++)
        counts[i] = 1;
    return true;
}

static int64_t offset_at(const struct sample_topic *topic, int64_t time_ms)
{
    if (time_ms == SOURCE_END || time_ms == SOURCE_EARLIEST)
        return time_ms == SOURCE_END ? (int64_t)topic->record_count : 0;
    for (size_t i = 0; i < topic->record_count; i++) {
        if (topic->records[i].record.timestamp_ms >= time_ms)
            return (int64_t)i;
    }
    return AW_NO_OFFSET;
}

static bool find_offsets(struct source *self, struct offset_query *queries, size_t count,
                         struct aw_error *err)
{
    (void)err;
    const struct sample_topic *topics = stage_of_source(self)->samples->topics;
    for (size_t i = 0; i < count; i++)
        queries[i].offset = offset_at(&topics[queries[i].place.input], queries[i].time_ms);
    return true;
}

static bool read_marks(struct source *self, struct placed_mark *marks, size_t count, bool settled,
                       struct aw_error *err)
{
    (void)settled;
    (void)err;
    for (size_t i = 0; i < count; i++)
        marks[i].mark = stage_of_source(self)->inputs[marks[i].place.input].committed;
    return true;
}

static bool is_compacted(struct source *self, size_t input)
{
    (void)self;
    (void)input;
    return false;
}

/* A group of one never rebalances, so `surrender` is never called. */
static bool attend_group(struct source *self, struct membership *membership, struct aw_error *err)
{
    (void)err;
    const struct stage *stage = stage_of_source(self);
    *membership = (struct membership){
        .epoch = 1, .places = stage->members, .place_count = stage->member_count};
    return true;
}

static bool fetch(struct source *self, struct place place, int64_t offset, struct aw_error *err)
{
    (void)err;
    struct stage_input *input = &stage_of_source(self)->inputs[place.input];
    *input = (struct stage_input){
        .committed = input->committed, .fetching = true, .next = (size_t)offset};
    return true;
}

static bool halt(struct source *self, struct place place, struct aw_error *err)
{
    (void)err;
    stage_of_source(self)->inputs[place.input].fetching = false;
    return true;
}

static bool take_next(struct stage *stage, uint32_t index, struct record *record)
{
    struct stage_input *input = &stage->inputs[index];
    struct sample_topic *topic = &stage->samples->topics[index];
    if (!input->fetching || input->told_end)
        return false;
    input->told_end = input->next >= topic->record_count;
    if (input->told_end) {
        *record = (struct record){.place.input = index, .offset = (int64_t)topic->record_count};
    } else {
        *record = topic->records[input->next].record;
        record->handle = &topic->records[input->next++];
    }
    return true;
}

/* Input after input, so that a result never depends on timing. */
static bool poll_records(struct source *self, struct record *records, size_t capacity,
                         int timeout_ms, size_t *count, struct aw_error *err)
{
    (void)err;
    struct stage *stage = stage_of_source(self);
    *count = 0;
    for (uint32_t i = 0; i < stage->samples->job->input_count && *count == 0; i++) {
        while (*count < capacity && take_next(stage, i, &records[*count]))
            (*count)++;
    }
    if (*count == 0 && timeout_ms > 0)
        clock_sleep_ms(1);
    return true;
}

static struct headers read_headers(struct source *self, const struct record *record)
{
    const struct sample_record *sample = record->handle;
    stage_of_source(self)->current = sample;
    return sample->headers;
}

static void release(struct source *self, const struct record *record)
{
    (void)self;
    (void)record;
}

static enum sink_result do_nothing(struct sink *self, struct aw_error *err)
{
    (void)self;
    (void)err;
    return SINK_DONE;
}

static struct aw_bytes copy_bytes(struct aw_arena *arena, struct aw_bytes bytes)
{
    if (bytes.data != NULL)
        bytes.data =
            (const uint8_t *)aw_arena_copy_span(arena, (const char *)bytes.data, bytes.size);
    return bytes;
}

static enum sink_result keep(struct sink *self, const struct outgoing *outgoing,
                             struct aw_error *err)
{
    (void)err;
    struct stage *stage = stage_of_sink(self);
    struct aw_arena *arena = &stage->samples->arena;
    struct stage_output *output = &stage->outputs[outgoing->destination];
    output->records =
        aw_arena_extend(arena, output->records, output->count, sizeof *output->records);
    struct sample_record *kept = &output->records[output->count];
    kept->record = (struct record){
        .offset = (int64_t)output->count++,
        .timestamp_ms = outgoing->timestamp_ms == OUTGOING_NOW ? 0 : outgoing->timestamp_ms,
        .key = copy_bytes(arena, outgoing->key),
        .value = copy_bytes(arena, outgoing->value),
    };
    kept->headers.count = outgoing->headers.count;
    kept->headers.items = aw_arena_allocate(arena, kept->headers.count, sizeof(struct header));
    for (size_t i = 0; i < kept->headers.count; i++) {
        const struct header *header = &outgoing->headers.items[i];
        kept->headers.items[i] = (struct header){aw_arena_copy_text(arena, header->name),
                                                 copy_bytes(arena, header->value)};
    }
    return SINK_DONE;
}

static enum sink_result commit(struct sink *self, const struct committed_offset *offsets,
                               size_t count, struct aw_error *err)
{
    struct stage *stage = stage_of_sink(self);
    const struct job *job = stage->samples->job;
    for (size_t i = 0; i < count; i++) {
        size_t input = 0;
        while (job->inputs[input].topic != offsets[i].topic)
            input++;
        if (!aw_mark_read(offsets[i].offset, aw_bytes_of_text(offsets[i].metadata),
                          &stage->inputs[input].committed, err))
            return SINK_FAILED;
    }
    return SINK_DONE;
}

void stage_init(struct stage *stage, struct samples *samples)
{
    const struct job *job = samples->job;
    *stage = (struct stage){
        .source = {.count_partitions = count_partitions,
                   .find_offsets = find_offsets,
                   .read_marks = read_marks,
                   .is_compacted = is_compacted,
                   .attend_group = attend_group,
                   .fetch = fetch,
                   .halt = halt,
                   .poll = poll_records,
                   .headers = read_headers,
                   .release = release},
        .sink = {.open = do_nothing, .write = keep, .commit = commit, .abort = do_nothing},
        .samples = samples,
        .inputs = aw_arena_allocate(&samples->arena, job->input_count, sizeof *stage->inputs),
        .members = aw_arena_allocate(&samples->arena, job->input_count, sizeof *stage->members),
    };
    for (uint32_t i = 0; i < job->input_count; i++) {
        stage->inputs[i].committed = AW_NO_MARK;
        if (!job_is_side(job, i))
            stage->members[stage->member_count++].input = i;
    }
}
