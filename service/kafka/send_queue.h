/* Bounds the memory of a producer's undelivered records, and waits for their delivery.
 *
 * A flush makes every batch due for as long as it lasts, and librdkafka's thread spins while the
 * only batches that are due wait for earlier ones. So a wait flushes only when more may be able to
 * go. */
#pragma once

#include "service/kafka/client.h"
#include "service/kafka/sizing.h"

/* Sizes are footprints. */
struct send_queue {
    const struct client *client;
    int64_t chosen_budget; /* by the job; or 0 */
    int64_t budget;
    int64_t held;
    int64_t look_at;  /* up to this much may be held without a look for delivery reports */
    unsigned traffic; /* at the last flush */
};

/* Comes before any record. */
void send_queue_resize(struct send_queue *queue, struct route route);

AW_MUST_USE bool send_queue_make_room(struct send_queue *queue, int timeout_ms);

/* Whether there is room in time for one more record, of any size. */
static inline bool send_queue_await_room(struct send_queue *queue, int timeout_ms)
{
    return AW_LIKELY(queue->held < queue->look_at) || send_queue_make_room(queue, timeout_ms);
}

static inline void send_queue_add(struct send_queue *queue, size_t footprint)
{
    queue->held += (int64_t)footprint;
}

static inline void send_queue_remove(struct send_queue *queue, size_t footprint)
{
    queue->held -= (int64_t)footprint;
}

/* Whether every record has been delivered, or has failed, in time. */
bool send_queue_drain(struct send_queue *queue, int timeout_ms);
