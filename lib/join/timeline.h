/* The versions of one key, ordered by time, then partition, then arrival. A treap, so that
 * partitions may interleave in any way at a logarithmic cost. The caller owns nodes and events. */
#pragma once

#include "lib/join/event.h"

struct aw_timeline {
    struct aw_timeline *earlier;
    struct aw_timeline *later;
    int64_t time; /* the event's, to spare a cache miss */
    struct aw_event *event;
};

/* The versions on either side of a new one; NULL where there is none. */
struct aw_neighbours {
    struct aw_event *before;
    struct aw_event *after;
};

/* `node` has its time and event set. */
struct aw_neighbours aw_timeline_insert(struct aw_timeline **root, struct aw_timeline *node);

/* The last version at or before `time`, or NULL. */
const struct aw_event *aw_timeline_at(const struct aw_timeline *root, int64_t time);

/* Unlinks and returns the first node if the second is at or below `floor`; else NULL. */
struct aw_timeline *aw_timeline_take_superseded(struct aw_timeline **root, int64_t floor);
