/* A wait for something that a partition's records need. One wait covers all records that the
 * partition had when it began, so a backlog costs one. Zero is none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct aw_wait {
    int64_t end; /* the partition's, when the wait began */
    int64_t deadline_ms;
};

static inline bool aw_wait_covers(const struct aw_wait *wait, int64_t offset)
{
    return offset < wait->end;
}

static inline struct aw_wait aw_wait_begin(int64_t offset, int64_t end, int64_t deadline_ms)
{
    return (struct aw_wait){end > offset ? end : offset + 1, deadline_ms};
}
