/* Writes records to the output and dead-letter topics, and hears of those that failed. */
#pragma once

#include "service/base/sink.h"
#include "service/kafka/refusals.h"
#include "service/kafka/topic_settings.h"
#include "service/kafka/topics.h"

struct producer {
    struct client client; /* first, for the callback */
    struct topics topics; /* by enum destination */
    struct topic_settings settings[DESTINATION_COUNT];
    bool compresses;
    struct refusals *refusals;
    rd_kafka_resp_err_t failure; /* of a delivery, since it was last cleared; a refusal wins */
};

/* Adds the topics that the job writes, in the order of enum destination. */
void producer_add_destinations(struct topics *topics, const struct job *job);

/* `transactional_id` is NULL for at_least_once. `settings` is by enum destination. */
AW_MUST_USE bool producer_open(struct producer *producer, const struct job *job,
                               const char *transactional_id, const struct topic_settings *settings,
                               struct refusals *refusals, struct aw_error *err);
void producer_close(struct producer *producer);

/* As `write` of struct sink, but it may also give SINK_ABORT and SINK_FAILED. */
enum sink_result producer_write(struct producer *producer, const struct outgoing *record,
                                struct aw_error *err);

/* Whether every record has been delivered, or has failed, in time. */
bool producer_flush(struct producer *producer, int timeout_ms);
