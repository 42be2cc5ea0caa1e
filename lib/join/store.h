/* One side of a join: for each match key, the events that a stream record may still get.
 * With history, the answers do not depend on how the side's partitions were interleaved. */
#pragma once

#include "lib/join/side_record.h"
#include "lib/join/state.h"

struct aw_store;

/* Without history a key has only its newest event: the later offset within a partition, and the
 * later time between partitions. Then the floor and a look-up's time play no part. */
AW_MUST_USE struct aw_store *aw_store_create(bool with_history);
void aw_store_destroy(struct aw_store *store);

/* The same store in a state, which it borrows, and releases with each change. It takes the spaces
 * whose names start with `name` as they are, so first clear it or put its counts back. */
AW_MUST_USE struct aw_store *aw_store_open(struct aw_state *state, const char *name,
                                           bool with_history);
struct aw_event_counts *aw_store_counts(struct aw_store *store);

/* Forgets all events, and the floor. */
void aw_store_clear(struct aw_store *store);

/* Borrows `bytes`, which may be absent. */
struct aw_store_key aw_store_key_of(struct aw_bytes bytes);

/* Copies the record. Each partition's records come once, in the order of their offsets. */
void aw_store_put(struct aw_store *store, const struct aw_side_record *record);

/* The same for several, and faster, as their cache misses overlap. */
void aw_store_put_all(struct aw_store *store, const struct aw_side_record *records, size_t count);

/* Finds the key's last event at or before `time`. Below the floor the answer is the right one or
 * AW_LOOKUP_TOO_LATE, whether or not the room has been freed yet. */
AW_MUST_USE enum aw_lookup aw_store_find(const struct aw_store *store, struct aw_store_key key,
                                         int64_t time, struct aw_store_hit *hit);

/* A large store costs two cache misses a key. To overlap them, call the first of these for a
 * batch of keys, then the second, and then find. */
void aw_store_prefetch_slot(const struct aw_store *store, struct aw_store_key key);
void aw_store_prefetch_event(const struct aw_store *store, struct aw_store_key key);

/* Does as much for a store in a state, with the keys' bytes. */
void aw_store_prefetch_all(const struct aw_store *store, const struct aw_bytes *keys, size_t count);

/* From now on a key needs only one version at or below `floor`. It never sinks. */
void aw_store_raise_floor(struct aw_store *store, int64_t floor);

/* Frees what the floor has made needless, and forgets deletions from before `complete_before`, a
 * time before which no more events will come. Visits every key; in a state, only some of the
 * needless ones. */
void aw_store_sweep(struct aw_store *store, int64_t complete_before);

/* Whether enough has been superseded or deleted since the last sweep to pay for another. */
bool aw_store_wants_sweep(const struct aw_store *store);

/* The match keys whose newest event stands. */
size_t aw_store_keys(const struct aw_store *store);

/* All that the store has from the allocator, with its rounding and the indexes' empty slots. */
size_t aw_store_bytes(const struct aw_store *store);
