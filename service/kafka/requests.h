/* What librdkafka tells only interceptors of a client's requests: which got no answer and were
 * repeated, how long they take and what they carry. Its threads write this, and any thread may read
 * it. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    REQUESTS_TIMED = 16,
};

/* Zeroed at first. */
struct requests {
    /* Such a request may still reach the broker, at any later time. */
    atomic_bool lost_transactional;
    atomic_bool lost_init_producer_id;
    /* Of the last fetch that timed out, until that broker answers one; else 0. */
    _Atomic int64_t fetch_timed_out_ms;
    _Atomic int32_t silent_broker;

    atomic_uint sent;
    atomic_uint answers;
    _Atomic int64_t round_trips_us[REQUESTS_TIMED]; /* of the latest answers */
    _Atomic int64_t least_round_trip_us;            /* ever, since a fetch's says little */
    _Atomic int64_t fetched_bytes;                  /* as they came, so perhaps compressed */
    _Atomic int64_t full_fetches;
    _Atomic int64_t full_fetch_bytes; /* the owner's to set: from this size a fetch is full */
    atomic_int produces_in_flight;
};

/* `requests` must outlive the client that is made from `conf`. */
void requests_watch(struct requests *requests, rd_kafka_conf_t *conf);

/* The least of late, which leaves out the time that brokers take. 0 before any answer. */
int64_t requests_round_trip_us(const struct requests *requests);
