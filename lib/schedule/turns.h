/* The turns that keep one input of a merge from starving another. A fetch has room for only so
 * much, and under a backlog it is always the same partitions that fill it. So while one input gets
 * nothing, those that have had their turn are paused. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    AW_TURN_MS = 1000,
    /* After a turn that pausing others did not help, as when an open transaction hides records. */
    AW_TURNS_OFF_MS = 10000,
};

struct aw_turns_input {
    /* The caller's. */
    uint64_t received; /* records, ever */
    bool behind;       /* it asks for records that its topic is known to have */
    /* Ours. */
    bool paused; /* it should not be fetched */
    uint64_t received_before_turn;
};

struct aw_turns {
    struct aw_turns_input *inputs; /* the caller's, zeroed at first */
    size_t input_count;
    int64_t turn_ends_ms;
    int64_t off_until_ms;
};

/* Updates `paused`. Call it often: a pause ends as soon as nobody needs it. */
void aw_turns_take(struct aw_turns *turns, int64_t now_ms);
