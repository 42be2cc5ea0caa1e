#include "service/kafka/send_queue.h"

#include <sys/param.h>

#include "service/base/clock.h"

enum {
    /* A longer flush would look only every 10 ms whether it is done. */
    STEP_MS = 1,
    BYTES_BETWEEN_LOOKS = 256 * 1024,
};

void send_queue_resize(struct send_queue *queue, struct route route)
{
    queue->budget = queue->chosen_budget > 0 ? queue->chosen_budget : sizing_queue_bytes(route);
    queue->look_at = 0;
}

static void wait_a_step(struct send_queue *queue)
{
    const struct requests *requests = queue->client->requests;
    unsigned traffic = requests->sent + requests->answers;
    if (traffic != queue->traffic || requests->produces_in_flight <= 0)
        (void)rd_kafka_flush(queue->client->handle, STEP_MS);
    else
        (void)rd_kafka_poll(queue->client->handle, STEP_MS);
    queue->traffic = traffic;
}

static bool is_empty(const struct send_queue *queue)
{
    return rd_kafka_outq_len(queue->client->handle) == 0;
}

AW_NEVER_INLINE bool send_queue_make_room(struct send_queue *queue, int timeout_ms)
{
    int64_t deadline_ms = clock_monotonic_ms() + timeout_ms;
    (void)rd_kafka_poll(queue->client->handle, 0);
    while (queue->held >= queue->budget && !is_empty(queue)) {
        if (clock_monotonic_ms() >= deadline_ms)
            return false;
        wait_a_step(queue);
    }
    queue->look_at = MIN(queue->held + BYTES_BETWEEN_LOOKS, queue->budget);
    return true;
}

bool send_queue_drain(struct send_queue *queue, int timeout_ms)
{
    int64_t deadline_ms = clock_monotonic_ms() + timeout_ms;
    queue->traffic--; /* for the records since the last flush */
    do
        wait_a_step(queue);
    while (!is_empty(queue) && clock_monotonic_ms() < deadline_ms);
    return is_empty(queue);
}
