/* Writes records to the output and dead-letter topics, and hears of those that failed. */
#pragma once

#include "service/kafka/destinations.h"
#include "service/kafka/refusals.h"
#include "service/kafka/send_queue.h"

struct producer {
    struct client client; /* first, for the callback */
    struct topics topics; /* by enum destination */
    struct send_queue queue;
    struct destinations *destinations;
    struct refusals *refusals;
    rd_kafka_resp_err_t failure; /* of the first delivery that failed; a refusal wins */
    size_t smallest_too_large;   /* of the records in batches refused for their size */
    bool has_sent_headers;
};

/* `transactional_id` is NULL for at_least_once. Borrows `destinations` and `refusals`. */
AW_MUST_USE bool producer_open(struct producer *producer, const struct job *job,
                               const char *transactional_id, struct destinations *destinations,
                               struct refusals *refusals, struct aw_error *err);
/* Drops what is not delivered. Does nothing for one that is not open. */
void producer_close(struct producer *producer);

/* As `write` of struct sink, but it may also give SINK_ABORT and SINK_FAILED. */
enum sink_result producer_write(struct producer *producer, const struct outgoing *record,
                                struct aw_error *err);
