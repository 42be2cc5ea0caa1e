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

static bool add_topic(struct source *self, const char *name, struct aw_error *err)
{
    (void)err;
    static const bool has_leader = true;
    struct stage *stage = stage_of_source(self);
    struct aw_arena *arena = &stage->samples->arena;
    struct topic_description description = {.partition_count = 1, .has_leader = &has_leader};
    /* A job that reads its own output finds it empty. */
    static const struct sample_topic output = {.name = ""};
    const struct sample_topic *samples = samples_find(stage->samples, name);
    struct stage_topic topic = {samples != NULL ? samples : &output, AW_NO_PROGRESS, false, 0,
                                false};
    size_t count = stage->topic_count;
    AW_PUSH(arena, stage->descriptions, count, description);
    AW_PUSH(arena, stage->topics, stage->topic_count, topic);
    return true;
}

static bool list_topics(struct source *self, struct aw_buffer *names, struct aw_error *err)
{
    (void)err;
    const struct pattern_topics *matched = &stage_of_source(self)->samples->matched;
    for (size_t i = 0; i < matched->count; i++)
        aw_buffer_append(names, matched->names[i], strlen(matched->names[i]) + 1);
    return true;
}

static const struct topic_description *describe_topics(struct source *self, struct aw_error *err)
{
    (void)err;
    return stage_of_source(self)->descriptions;
}

static bool is_compacted(struct source *self, uint32_t topic)
{
    (void)self;
    (void)topic;
    return false;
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
    const struct stage_topic *topics = stage_of_source(self)->topics;
    for (size_t i = 0; i < count; i++)
        queries[i].offset = offset_at(topics[queries[i].of.topic].samples, queries[i].time_ms);
    return true;
}

static bool read_committed(struct source *self, struct committed_query *queries, size_t count,
                           bool stable, struct aw_error *err)
{
    (void)stable;
    (void)err;
    for (size_t i = 0; i < count; i++)
        queries[i].progress = stage_of_source(self)->topics[queries[i].of.topic].committed;
    return true;
}

static bool subscribe(struct source *self, const uint32_t *topics, size_t count,
                      struct aw_error *err)
{
    (void)err;
    struct stage *stage = stage_of_source(self);
    stage->subscribed = aw_arena_allocate(&stage->samples->arena, count, sizeof *stage->subscribed);
    stage->subscribed_count = count;
    for (size_t i = 0; i < count; i++)
        stage->subscribed[i].topic = topics[i];
    return true;
}

/* A group of one never rebalances, so `release_assignment` is never called. */
static bool poll_group(struct source *self, struct membership *membership, struct aw_error *err)
{
    (void)err;
    const struct stage *stage = stage_of_source(self);
    *membership = (struct membership){.generation = 1,
                                      .partitions = stage->subscribed,
                                      .partition_count = stage->subscribed_count};
    return true;
}

static bool fetch(struct source *self, struct topic_partition of, int64_t offset,
                  struct aw_error *err)
{
    (void)err;
    struct stage_topic *topic = &stage_of_source(self)->topics[of.topic];
    topic->fetching = true;
    topic->next = offset > 0 ? (size_t)offset : 0;
    topic->told_end = false;
    return true;
}

static bool pause_fetching(struct source *self, struct topic_partition of, struct aw_error *err)
{
    (void)err;
    stage_of_source(self)->topics[of.topic].fetching = false;
    return true;
}

static bool take_next(struct stage *stage, uint32_t number, struct record *record)
{
    struct stage_topic *topic = &stage->topics[number];
    if (!topic->fetching || topic->told_end)
        return false;
    topic->told_end = topic->next >= topic->samples->record_count;
    if (topic->told_end) {
        *record =
            (struct record){.kind = RECORD_END, .offset = (int64_t)topic->samples->record_count};
    } else {
        struct sample_record *sample = &topic->samples->records[topic->next++];
        *record = sample->record;
        record->handle = sample;
        record->has_headers = sample->headers.count > 0;
    }
    record->from = (struct topic_partition){number, 0};
    return true;
}

/* Topic after topic, in the job's order, so that a result never depends on timing. */
static bool poll_records(struct source *self, struct record *records, size_t capacity,
                         int timeout_ms, size_t *count, struct aw_error *err)
{
    (void)err;
    struct stage *stage = stage_of_source(self);
    *count = 0;
    for (size_t i = 0; i < stage->samples->topic_count && *count == 0; i++) {
        for (uint32_t number = 0; number < stage->topic_count; number++) {
            while (stage->topics[number].samples == &stage->samples->topics[i] &&
                   *count < capacity && take_next(stage, number, &records[*count]))
                (*count)++;
        }
    }
    if (*count == 0 && timeout_ms > 0)
        clock_sleep_ms(1);
    return true;
}

static struct headers read_headers(struct source *self, const struct record *record,
                                   struct aw_buffer *room)
{
    (void)self;
    (void)room;
    return ((const struct sample_record *)record->handle)->headers;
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
        .timestamp_ms = outgoing->timestamp_ms == OUTGOING_NOW ? -1 : outgoing->timestamp_ms,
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
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < stage->subscribed_count; k++) {
            struct stage_topic *topic = &stage->topics[stage->subscribed[k].topic];
            if (strcmp(topic->samples->name, offsets[i].topic) == 0 &&
                !aw_progress_read(offsets[i].offset, aw_bytes_of_text(offsets[i].metadata),
                                  &topic->committed, err))
                return SINK_FAILED;
        }
    }
    return SINK_DONE;
}

void stage_init(struct stage *stage, struct samples *samples)
{
    *stage = (struct stage){
        .source = {.add_topic = add_topic,
                   .list_topics = list_topics,
                   .describe_topics = describe_topics,
                   .is_compacted = is_compacted,
                   .find_offsets = find_offsets,
                   .read_committed = read_committed,
                   .subscribe = subscribe,
                   .poll_group = poll_group,
                   .fetch = fetch,
                   .pause = pause_fetching,
                   .poll = poll_records,
                   .headers = read_headers,
                   .release = release},
        .sink = {.open = do_nothing,
                 .write = keep,
                 .commit = commit,
                 .abort = do_nothing,
                 .output_compaction = COMPACTION_OFF},
        .samples = samples,
    };
}
