/* What store.h does, on a state. Only store.c calls this; its header has the rules. */
#pragma once

#include "lib/join/event.h"
#include "lib/join/side_record.h"
#include "lib/join/state.h"

struct aw_state_store {
    bool with_history;
    struct aw_event_counts counts;
    struct aw_state *state;
    struct aw_space *indexes[AW_EVENT_KEY_COUNT];
    struct aw_space *removals;
    size_t unswept; /* events */
    struct aw_buffer packed;
    struct aw_buffer removal;
};

void aw_state_store_init(struct aw_state_store *store, struct aw_state *state, const char *name,
                         bool with_history);
void aw_state_store_free(struct aw_state_store *store);
void aw_state_store_clear(struct aw_state_store *store);

void aw_state_store_put_all(struct aw_state_store *store, const struct aw_side_record *records,
                            size_t count);
enum aw_lookup aw_state_store_find(struct aw_state_store *store, struct aw_bytes key, int64_t time,
                                   int64_t floor, struct aw_store_hit *hit);

/* Removes what no look-up at `until` or later needs, if no more events will come from up to then.
 * Its work is bounded by a constant and by the events that were put since the last call. */
void aw_state_store_sweep(struct aw_state_store *store, int64_t until);
