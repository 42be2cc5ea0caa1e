/* The values that were read last, in a fixed room. It may forget any key at any time. A block of
 * the database holds dozens of rows, so its own cache keeps far fewer of the busy ones. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/bytes.h"

struct aw_recent_values {
    uint8_t *ring; /* each new item takes the room of the oldest */
    size_t ring_size;
    uint64_t end;    /* of the newest item, counted over all turns of the ring */
    uint64_t *slots; /* by a key's hash: the start of an item, counted likewise */
    size_t slot_count;
    uint64_t hits;
};

/* `bytes` is from some KiB to some GiB. */
void aw_recent_values_init(struct aw_recent_values *recent, size_t bytes);
void aw_recent_values_free(struct aw_recent_values *recent);

/* A copy in `arena`, or absent. */
struct aw_bytes aw_recent_values_find(struct aw_recent_values *recent, struct aw_bytes key,
                                      struct aw_arena *arena);
void aw_recent_values_add(struct aw_recent_values *recent, struct aw_bytes key,
                          struct aw_bytes value);
void aw_recent_values_remove(struct aw_recent_values *recent, struct aw_bytes key);
void aw_recent_values_clear(struct aw_recent_values *recent);

/* A hint that the key is about to be sought. */
void aw_recent_values_prefetch(const struct aw_recent_values *recent, struct aw_bytes key);

/* Of the memory that it has used so far. */
size_t aw_recent_values_bytes(const struct aw_recent_values *recent);
