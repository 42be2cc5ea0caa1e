/* How much to fetch at a time. No I/O.
 *
 * librdkafka limits a fetch by its compressed bytes, unpacks it whole, and limits its queue by
 * records and values but not by keys or headers. So only what has come tells what a size will cost
 * in memory. Reading starts with the smallest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FETCH_SIZE_USUAL = 2,
    FETCH_SIZE_COUNT = 4,
};

struct fetch_size {
    int64_t bytes;
    /* The next fetch waits while either of these is queued. */
    int64_t queued_records;
    int64_t queued_value_bytes;
    int64_t backoff_ms; /* between looks at a full queue */
};

extern const struct fetch_size FETCH_SIZES[FETCH_SIZE_COUNT]; /* rising */

struct fetch_sample {
    /* Of the records that were taken from the queue. */
    int64_t records;
    int64_t value_bytes;
    int64_t footprint;
    /* Of the fetches that came meanwhile. */
    int64_t fetched_records;
    int64_t fetched_bytes;
    int64_t full_fetches;
};

/* Whether it is enough to go by. The two counts of what was fetched are not needed for this. */
bool fetch_sample_is_complete(const struct fetch_sample *sample);

/* The index of the size to go on with, given a complete sample at the `current` one. */
size_t fetch_size_choose(size_t current, const struct fetch_sample *sample, int64_t round_trip_us);
