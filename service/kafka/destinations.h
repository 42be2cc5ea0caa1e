/* The topics that a job writes, and which records they are sure to refuse. Those are caught before
 * they are sent, since a broker's refusal costs the whole transaction. */
#pragma once

#include "service/base/sink.h"
#include "service/kafka/sizing.h"
#include "service/kafka/topic_settings.h"
#include "service/kafka/topics.h"

struct destination_topic {
    struct topic_settings settings;
    /* What passes without a closer look. */
    size_t largest_size;
    int64_t earliest_timestamp_ms;
    int64_t latest_timestamp_ms;
};

struct destinations {
    struct topics topics; /* by enum destination, on the client that answers queries */
    struct destination_topic each[DESTINATION_COUNT];
    bool compresses;    /* so that a record's stored size cannot be foreseen */
    int64_t fetched_ms; /* when the settings were; 0 if they must be again */
    /* Halved when a topic that does not tell its limit refuses a batch for its size. */
    int64_t largest_batch_bytes;
};

/* Adds the topics that the job writes, in the order of enum destination. */
void destinations_add_topics(struct topics *topics, const struct job *job);

/* Zeroed at first. Checks that the topics exist and fetches their settings, unless it has them. */
AW_MUST_USE bool destinations_describe(struct destinations *destinations, struct client *client,
                                       const struct job *job, struct aw_error *err);
void destinations_free(struct destinations *destinations);

/* After `destinations_describe`. */
struct route destinations_route(const struct destinations *destinations);

/* Moves the range of timestamps along with the clock. */
void destinations_read_clock(struct destinations *destinations);

/* After a broker refused a batch. `record_size` is of its smallest record if that was for its
 * size, else SIZE_MAX. */
void destinations_note_refusal(struct destinations *destinations, size_t record_size);

/* False if the broker is sure to refuse a result of this size. */
bool destinations_may_take(struct destinations *destinations, size_t size);

/* Both set `err` if the record is refused. */
AW_RARE bool destinations_check_closely(struct destinations *destinations,
                                        const struct outgoing *record, struct aw_error *err);
AW_RARE void destinations_refuse_size(const struct destinations *destinations,
                                      const struct outgoing *record, struct aw_error *err);

/* False if the broker is sure to refuse the record. */
static inline bool destinations_check(struct destinations *destinations,
                                      const struct outgoing *record, struct aw_error *err)
{
    const struct destination_topic *topic = &destinations->each[record->destination];
    return AW_LIKELY(record->timestamp_ms >= topic->earliest_timestamp_ms &&
                     record->timestamp_ms <= topic->latest_timestamp_ms &&
                     outgoing_size(record) <= topic->largest_size &&
                     (record->key.data != NULL || !topic->settings.compacted)) ||
           destinations_check_closely(destinations, record, err);
}
