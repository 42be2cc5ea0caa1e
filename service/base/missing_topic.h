/* A topic that the broker does not know. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"

/* Is false. The error is transient at first, as a topic made a moment ago may not have reached the
 * broker that answers. `*since_ms` is 0 at the first call for a topic. */
bool missing_topic_fail(const char *topic, int64_t *since_ms, struct aw_error *err);
