/* One partition as the engine reads it: the records held, and how far it has come. */
#pragma once

#include "service/base/source.h"

/* Schema ids that the registry did not know: one wait covers all records before `end`. */
struct lane_doubt {
    int64_t end;
    int64_t deadline_ms;
};

struct lane {
    struct place place;
    bool side;           /* read outside the group, and never committed */
    bool owned;          /* assigned to this replica, with its progress restored */
    bool open;           /* its records are wanted */
    bool resting;        /* it leaves the fetches to others for a while */
    bool fetching;       /* false while open means that it rests, or holds enough */
    bool at_end;         /* the last thing taken from it was news of its end */
    struct aw_mark mark; /* `mark.offset` is the next offset to process */
    int64_t committed;
    int64_t fetched; /* the offset after the last one received */
    struct lane_doubt doubt;
    struct source *source;
    struct record *held; /* a ring; its capacity is a power of two */
    size_t held_capacity;
    size_t held_first;
    size_t held_count;
    size_t held_bytes;
};

AW_MUST_USE struct lane *lane_create(struct source *source, struct place place, bool side);
void lane_destroy(struct lane *lane);

/* Starts reading at `mark.offset`, dropping whatever is held. */
AW_MUST_USE bool lane_open(struct lane *lane, struct aw_error *err);
AW_MUST_USE bool lane_close(struct lane *lane, struct aw_error *err);

/* Takes over a record from the source. */
void lane_hold(struct lane *lane, const struct record *record);

/* What some lanes hold between them. */
struct lane_load {
    size_t open_lanes;
    size_t records;
    size_t bytes;
};

struct lane_load lane_load_of(struct lane *const *lanes, size_t count);

/* Stops fetching while the lane rests or holds more than its share of memory, and starts again. */
AW_MUST_USE bool lane_regulate(struct lane *lane, struct lane_load load, struct aw_error *err);

/* The next record, or NULL. News of the partition's end, on the way, moves the mark. */
const struct record *lane_peek(struct lane *lane);

/* Releases the record at the front, which is no news of an end, and moves the mark past it. */
void lane_pass(struct lane *lane);

/* What is held `index` places from the front, to look ahead. It may be news of an end. */
static inline const struct record *lane_held(const struct lane *lane, size_t index)
{
    return &lane->held[(lane->held_first + index) & (lane->held_capacity - 1)];
}
