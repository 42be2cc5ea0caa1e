#include "service/kafka/fetch_size.h"

#include <sys/param.h>

enum {
    MIB = 1024 * 1024,
    NEAR_BUDGET = 24 * MIB,
    DISTANT_BUDGET = 40 * MIB,
    DISTANT_ROUND_TRIP_US = 8000,
    /* The latest fetch may count before its records do, so one would not be enough. */
    FULL_FETCHES_TO_GROW = 4,
    SAMPLE_FOOTPRINT = 64 * MIB,
};

const struct fetch_size FETCH_SIZES[FETCH_SIZE_COUNT] = {
    {32000, 64, 4 * MIB, 1},
    {250000, 1000, 4 * MIB, 1},
    {1000000, 10000, 4 * MIB, 2},
    {3000000, 20000, 8 * MIB, 5},
};

bool fetch_sample_is_complete(const struct fetch_sample *sample)
{
    return sample->footprint >= SAMPLE_FOOTPRINT ||
           (sample->full_fetches >= FULL_FETCHES_TO_GROW && sample->records > 0);
}

/* Of a full queue and one fetch more. */
static double foreseen_footprint(const struct fetch_size *size, const struct fetch_sample *sample)
{
    double records = (double)sample->records;
    double value_bytes = (double)MAX(sample->value_bytes, 1) / records;
    double queued =
        MIN((double)size->queued_records, (double)size->queued_value_bytes / value_bytes);
    double fetched = (double)size->bytes * (double)sample->fetched_records /
                     (double)MAX(sample->fetched_bytes, 1);
    return (queued + fetched) * (double)sample->footprint / records;
}

size_t fetch_size_choose(size_t current, const struct fetch_sample *sample, int64_t round_trip_us)
{
    bool is_distant = round_trip_us >= DISTANT_ROUND_TRIP_US;
    double budget = is_distant ? DISTANT_BUDGET : NEAR_BUDGET;
    size_t best = is_distant ? FETCH_SIZE_COUNT - 1 : FETCH_SIZE_USUAL;
    while (best > 0 && foreseen_footprint(&FETCH_SIZES[best], sample) > budget)
        best--;
    if (best > current)
        return sample->full_fetches >= FULL_FETCHES_TO_GROW ? best : current;
    /* A change throws away what was prefetched, so it must be worth it. */
    return foreseen_footprint(&FETCH_SIZES[current], sample) > 2 * DISTANT_BUDGET ? best : current;
}
