#include "service/consumer/metadata.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/base/missing_topic.h"

static bool has_input(const struct consumer *consumer, const struct job_input *settings,
                      const char *topic)
{
    for (size_t i = 0; i < consumer->input_count; i++) {
        const struct input *input = consumer->inputs[i];
        if (input->settings == settings && (topic == NULL || strcmp(input->topic, topic) == 0))
            return true;
    }
    return false;
}

static bool add_matches(struct consumer *consumer, struct aw_error *err)
{
    struct aw_buffer names = {0};
    bool added = consumer->source->list_topics(consumer->source, &names, err);
    for (size_t at = 0; added && at < names.size; at += strlen((char *)names.data + at) + 1) {
        const char *topic = (char *)names.data + at;
        const struct job_input *settings = job_pattern_for(consumer->job, topic);
        if (settings != NULL && !has_input(consumer, settings, topic))
            added = consumer_add_input(consumer, settings, topic, err);
    }
    aw_buffer_free(&names);
    return added;
}

bool metadata_match_patterns(struct consumer *consumer, struct aw_error *err)
{
    const struct job *job = consumer->job;
    bool listed = false;
    for (const struct job_input *settings = job->inputs; settings < job->inputs + job->input_count;
         settings++) {
        if (settings->pattern == NULL)
            continue;
        if (!listed && !add_matches(consumer, err))
            return false;
        listed = true;
        if (!has_input(consumer, settings, NULL))
            return AW_FAIL(err, AW_ERROR_RUNTIME,
                           "%s.pattern `%s` matches no topic\n"
                           "  it must match a whole name, and never takes the output, the dead "
                           "letters or another input's topic",
                           settings->setting, settings->pattern);
    }
    return true;
}

static bool has_had_records(const struct input *input)
{
    for (int32_t p = 0; p < input->partition_count; p++) {
        if (input->partitions[p]->state.end > 0 || input->partitions[p]->state.fetched > 0)
            return true;
    }
    return false;
}

/* A topic with no record yet may be so new that the broker which answers has not heard of it. */
static bool note_missing(struct consumer *consumer, struct input *input, struct aw_error *err)
{
    if (input->state == INPUT_LET_GO)
        return true;
    if (!has_had_records(input)) {
        missing_topic_fail(input->topic, &input->missing_since_ms, err);
        if (err->kind == AW_ERROR_TRANSIENT ||
            (input->state == INPUT_UNSEEN && input->settings->pattern == NULL))
            return false;
    }
    return consumer_note_deletion(consumer, input, err);
}

static bool note_present(struct consumer *consumer, struct input *input,
                         const struct topic_description *description, struct aw_error *err)
{
    if (description->id != 0 && input->topic_id != 0 && description->id != input->topic_id)
        return consumer_note_deletion(consumer, input, err);
    input->state = INPUT_PRESENT;
    input->topic_id = description->id != 0 ? description->id : input->topic_id;
    input->missing_since_ms = 0;
    consumer_widen(consumer, input, description->partition_count);
    for (int32_t p = 0; p < description->partition_count; p++) {
        input->partitions[p]->has_leader = description->has_leader[p];
        if (!description->has_leader[p])
            log_throttled(&consumer->leader_log, LOG_LEVEL_WARNING,
                          "%s partition %d has no leader; its records wait until it has one",
                          input->topic, p);
    }
    return true;
}

bool metadata_refresh_partitions(struct consumer *consumer, struct aw_error *err)
{
    const struct topic_description *described =
        consumer->source->describe_topics(consumer->source, err);
    bool noted = described != NULL;
    for (size_t i = 0; noted && i < consumer->input_count; i++) {
        struct input *input = consumer->inputs[i];
        if (input->state != INPUT_DELETED)
            noted = described[i].partition_count > 0
                        ? note_present(consumer, input, &described[i], err)
                        : note_missing(consumer, input, err);
    }
    return noted;
}

static bool note_end(struct consumer *consumer, struct partition *partition, int64_t end,
                     struct aw_error *err)
{
    partition->earlier_end = partition->state.end;
    partition->state.end = end;
    if (partition->launch_end == AW_NO_OFFSET)
        partition->launch_end = end;
    bool is_shorter = partition->open && end < partition->state.fetched;
    return !is_shorter || consumer_note_deletion(consumer, partition->input, err);
}

bool metadata_refresh_ends(struct consumer *consumer, struct aw_error *err)
{
    struct offset_query *queries = aw_allocate(consumer->partition_count, sizeof *queries);
    size_t count = 0;
    for (size_t i = 0; i < consumer->partition_count; i++) {
        const struct partition *partition = consumer->partitions[i];
        if (partition->has_leader && partition->input->state == INPUT_PRESENT)
            queries[count++] = (struct offset_query){partition_id(partition), SOURCE_END, 0};
    }
    int64_t asked_ms = clock_wall_ms();
    bool found = consumer->source->find_offsets(consumer->source, queries, count, err);
    for (size_t i = 0; found && i < count; i++) {
        struct partition *partition = consumer_partition(consumer, queries[i].of);
        partition->end_wall_ms = asked_ms;
        found = note_end(consumer, partition, queries[i].offset, err);
    }
    free(queries);
    return found;
}
