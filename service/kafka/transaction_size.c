#include "service/kafka/transaction_size.h"

enum {
    /* Enough to make progress; few enough to fit if each needs a request of its own. */
    MOST_AFTER_TIMEOUT = 256,
    LARGEST_LIMIT = 1 << 20,
};

size_t transaction_size_after_timeout(size_t records)
{
    size_t quarter = (records + 3) / 4;
    return quarter < MOST_AFTER_TIMEOUT ? quarter : MOST_AFTER_TIMEOUT;
}

/* Each step is safe even if the time grows in proportion to the records. */
size_t transaction_size_after_commit(size_t limit, int64_t took_ms, int64_t allowed_ms)
{
    int64_t percent = 100 * took_ms / allowed_ms;
    if (percent < 15)
        limit *= 4;
    else if (percent < 35)
        limit *= 2;
    else if (percent < 70)
        limit += (limit + 4) / 5;
    else if (percent >= 85)
        limit -= limit / 5;
    return limit < LARGEST_LIMIT ? limit : SIZE_MAX;
}
