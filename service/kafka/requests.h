/* Notes a client's requests that got no answer. librdkafka repeats them without telling its caller,
 * but it does tell interceptors. Its threads write this, and any thread may read it. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Zeroed at first. */
struct requests {
    /* Such a request may still reach the broker, at any later time. */
    atomic_bool lost_transactional;
    atomic_bool lost_init_producer_id;
    /* Of the last fetch that timed out, until that broker answers one; else 0. */
    _Atomic int64_t fetch_timed_out_ms;
    _Atomic int32_t silent_broker;
};

/* `requests` must outlive the client that is made from `conf`. */
void requests_watch(struct requests *requests, rd_kafka_conf_t *conf);
