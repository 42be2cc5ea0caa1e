#include "service/kafka/destinations.h"

#include <inttypes.h>

#include "service/base/clock.h"

enum {
    LARGEST_BATCH_BYTES = 1000 * 1000,
    SMALLEST_BATCH_BYTES = 1000,
    /* The broker's clock is what counts, so a timestamp this near a limit is left to it. */
    CLOCK_SKEW_MS = 60 * 1000,
    /* No record is refused on older settings: somebody may have raised the limit. */
    SETTINGS_LIFE_MS = 10 * 1000,
    NO_TIMESTAMP = -1,
};

void destinations_add_topics(struct topics *topics, const struct job *job)
{
    topics_add(topics, job->output.topic);
    if (job->dead_letter.topic != NULL)
        topics_add(topics, job->dead_letter.topic);
}

static const char *topic_name(const struct destinations *destinations, size_t index)
{
    return rd_kafka_topic_name(destinations->topics.handles[index]);
}

void destinations_read_clock(struct destinations *destinations)
{
    int64_t now_ms = clock_wall_ms();
    for (size_t i = 0; i < DESTINATION_COUNT; i++) {
        struct destination_topic *topic = &destinations->each[i];
        topic->earliest_timestamp_ms = INT64_MIN;
        topic->latest_timestamp_ms = INT64_MAX;
        if (!topic->settings.checks_timestamps)
            continue;
        if (topic->settings.timestamp_before_max_ms < INT64_MAX)
            topic->earliest_timestamp_ms =
                now_ms - CLOCK_SKEW_MS - topic->settings.timestamp_before_max_ms;
        if (topic->settings.timestamp_after_max_ms < INT64_MAX - now_ms - CLOCK_SKEW_MS)
            topic->latest_timestamp_ms =
                now_ms + CLOCK_SKEW_MS + topic->settings.timestamp_after_max_ms;
    }
}

static void fetch_settings(struct destinations *destinations)
{
    for (size_t i = 0; i < destinations->topics.count; i++) {
        struct destination_topic *topic = &destinations->each[i];
        struct topic_settings settings =
            topic_settings_fetch(destinations->topics.client, topic_name(destinations, i));
        if (settings.max_message_bytes > 0)
            topic->settings = settings;
        bool is_known = topic->settings.max_message_bytes > 0 && !destinations->compresses;
        topic->largest_size = is_known ? topic->settings.max_message_bytes : SIZE_MAX;
    }
    destinations->fetched_ms = clock_monotonic_ms();
}

bool destinations_describe(struct destinations *destinations, struct client *client,
                           const struct job *job, struct aw_error *err)
{
    if (destinations->fetched_ms != 0)
        return true;
    if (destinations->topics.count == 0) {
        destinations->topics.client = client;
        destinations_add_topics(&destinations->topics, job);
        destinations->compresses =
            strcmp(client_job_property(job, "compression.type", "none"), "none") != 0;
        destinations->largest_batch_bytes = LARGEST_BATCH_BYTES;
    }
    int32_t counts[DESTINATION_COUNT];
    if (!topics_count_partitions(&destinations->topics, counts, err))
        return false;
    fetch_settings(destinations);
    return true;
}

void destinations_free(struct destinations *destinations)
{
    topics_free(&destinations->topics);
}

struct route destinations_route(const struct destinations *destinations)
{
    const struct topics *topics = &destinations->topics;
    return (struct route){topics->descriptions[TO_OUTPUT].partition_count, topics->broker_count,
                          requests_round_trip_us(topics->client->requests)};
}

void destinations_note_refusal(struct destinations *destinations, size_t record_size)
{
    destinations->fetched_ms = 0;
    bool limits_are_known = true;
    for (size_t i = 0; i < destinations->topics.count; i++)
        limits_are_known &= destinations->each[i].settings.max_message_bytes > 0;
    /* A record that is larger than a batch goes alone, so it says nothing about batches. */
    int64_t *batch = &destinations->largest_batch_bytes;
    if (!limits_are_known && record_size < (size_t)*batch && *batch / 2 >= SMALLEST_BATCH_BYTES)
        *batch /= 2;
}

bool destinations_may_take(struct destinations *destinations, size_t size)
{
    const struct destination_topic *output = &destinations->each[TO_OUTPUT];
    if (size > output->largest_size &&
        clock_monotonic_ms() - destinations->fetched_ms >= SETTINGS_LIFE_MS)
        fetch_settings(destinations);
    return size <= output->largest_size;
}

void destinations_refuse_size(const struct destinations *destinations,
                              const struct outgoing *record, struct aw_error *err)
{
    aw_error_set(err, AW_ERROR_TOO_LARGE,
                 "its %zu bytes are more than can be written to %s; raise the topic's "
                 "max.message.bytes, and kafka.message.max.bytes if the job sets it",
                 outgoing_size(record), topic_name(destinations, record->destination));
}

static bool check_timestamp(const struct destination_topic *topic, const char *name,
                            int64_t timestamp_ms, struct aw_error *err)
{
    bool is_early = timestamp_ms < topic->earliest_timestamp_ms;
    if (timestamp_ms == OUTGOING_NOW || timestamp_ms == NO_TIMESTAMP ||
        (!is_early && timestamp_ms <= topic->latest_timestamp_ms))
        return true;
    return AW_FAIL(err, AW_ERROR_REFUSED,
                   "its timestamp %" PRId64 " is further in the %s than topic %s allows; raise the "
                   "topic's message.timestamp.%s.max.ms",
                   timestamp_ms, is_early ? "past" : "future", name, is_early ? "before" : "after");
}

static bool check(struct destinations *destinations, const struct outgoing *record,
                  struct aw_error *err)
{
    destinations_read_clock(destinations);
    const struct destination_topic *topic = &destinations->each[record->destination];
    const char *name = topic_name(destinations, record->destination);
    if (topic->settings.compacted && record->key.data == NULL)
        return AW_FAIL(err, AW_ERROR_REFUSED, "it has no key, and topic %s is compacted", name);
    if (outgoing_size(record) > topic->largest_size) {
        destinations_refuse_size(destinations, record, err);
        return false;
    }
    return check_timestamp(topic, name, record->timestamp_ms, err);
}

bool destinations_check_closely(struct destinations *destinations, const struct outgoing *record,
                                struct aw_error *err)
{
    if (check(destinations, record, err))
        return true;
    if (clock_monotonic_ms() - destinations->fetched_ms < SETTINGS_LIFE_MS)
        return false;
    fetch_settings(destinations);
    return check(destinations, record, err);
}
