#include "service/kafka/transaction_size.h"

#include <stdbool.h>
#include <sys/param.h>

enum {
    /* Enough to make progress; few enough to fit if each needs a request of its own. */
    MOST_AFTER_TIMEOUT = 256,
    LARGEST_LIMIT = 1 << 20,
    MOST_GROWTH = 3,
    AIM_PERCENT = 75,
    TOO_CLOSE_PERCENT = 85,
};

struct transaction_size transaction_size_after_timeout(size_t records)
{
    return (struct transaction_size){.limit = MIN((records + 3) / 4, MOST_AFTER_TIMEOUT)};
}

/* As many more records as fill the time, if they cost what those since the last commit did. The
 * first record of each partition is the dearest, so they seldom cost more. */
static size_t affordable_growth(const struct transaction_size *size, int64_t took_ms,
                                int64_t left_ms)
{
    bool has_grown = size->limit > size->last_records;
    int64_t records = (int64_t)(has_grown ? size->limit - size->last_records : size->limit);
    int64_t cost_ms = has_grown ? took_ms - size->last_took_ms : took_ms;
    /* Less than a twentieth may be chance. */
    return (size_t)(records * left_ms / MAX(cost_ms, took_ms / 20 + 1));
}

void transaction_size_after_commit(struct transaction_size *size, int64_t took_ms,
                                   int64_t allowed_ms)
{
    size_t limit = size->limit;
    int64_t left_ms = allowed_ms * AIM_PERCENT / 100 - took_ms;
    if (left_ms > 0)
        limit += MIN(affordable_growth(size, took_ms, left_ms) * 2 / 3 + 1, MOST_GROWTH * limit);
    else if (100 * took_ms >= TOO_CLOSE_PERCENT * allowed_ms)
        limit -= limit / 5;
    *size =
        (struct transaction_size){limit < LARGEST_LIMIT ? limit : SIZE_MAX, size->limit, took_ms};
}
