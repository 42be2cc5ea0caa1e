#include "service/base/missing_topic.h"

#include "service/base/clock.h"

enum {
    GRACE_MS = 1000
};

bool missing_topic_fail(const char *topic, int64_t *since_ms, struct aw_error *err)
{
    int64_t now_ms = clock_monotonic_ms();
    if (*since_ms == 0)
        *since_ms = now_ms;
    if (now_ms - *since_ms < GRACE_MS)
        return AW_FAIL(err, AW_ERROR_TRANSIENT, "the broker does not know topic %s", topic);
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "topic %s does not exist\n"
                   "  create it or correct its name; avroweld creates no topics",
                   topic);
}
