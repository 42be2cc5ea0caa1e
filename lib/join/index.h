/* A hash index from a key to its versions. Unlike aw_table it can delete, and it costs 12 bytes a
 * slot, since the keys stay in the events. It owns its slots and nothing that they point at. */
#pragma once

#include "lib/join/timeline.h"

/* Most keys have one version, and are spared a timeline. Empty when `event` is NULL. */
struct __attribute__((packed, aligned(4))) aw_index_slot {
    union {
        struct aw_event *event;
        struct aw_timeline *timeline;
    };
    uint32_t hash : 31;
    bool has_timeline : 1;
};

struct aw_index {
    enum aw_event_key by;
    struct aw_index_slot *slots;
    size_t capacity; /* a power of two */
    size_t count;
};

void aw_index_init(struct aw_index *index, enum aw_event_key by);
void aw_index_free(struct aw_index *index);

/* As aw_allocate, for a large hash table. */
void *aw_allocate_slots(size_t capacity, size_t slot_size);

uint32_t aw_index_hash(struct aw_bytes key);

/* The key's slot, or an empty one. */
struct aw_index_slot *aw_index_find(const struct aw_index *index, struct aw_bytes key,
                                    uint32_t hash);

/* As aw_index_find, but the caller must put an event in an empty slot. May move all slots. */
struct aw_index_slot *aw_index_claim(struct aw_index *index, struct aw_bytes key, uint32_t hash);

/* Later slots may move back, also into this one. */
void aw_index_remove(struct aw_index *index, struct aw_index_slot *slot);

/* Gives back the room of a mostly empty index. */
void aw_index_shrink(struct aw_index *index);

/* The slot at `position`, for a walk over all of them in order. */
struct aw_index_slot *aw_index_visit(const struct aw_index *index, size_t position);

void aw_index_prefetch_slot(const struct aw_index *index, uint32_t hash);
void aw_index_prefetch_event(const struct aw_index *index, uint32_t hash);
