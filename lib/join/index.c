#include "lib/join/index.h"

#include <stdlib.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "lib/base/memory.h"

enum {
    FIRST_CAPACITY = 8,
    HASH_MASK = 0x7fffffff,
    VISIT_AHEAD = 32,
    CACHE_LINE = 64,
    HUGE_PAGE = 2 * 1024 * 1024,
};

void aw_index_init(struct aw_index *index, enum aw_event_key by)
{
    *index = (struct aw_index){
        .by = by,
        .slots = aw_allocate(FIRST_CAPACITY, sizeof *index->slots),
        .capacity = FIRST_CAPACITY,
    };
}

void aw_index_free(struct aw_index *index)
{
    free(index->slots);
}

uint32_t aw_index_hash(struct aw_bytes key)
{
    return (uint32_t)XXH3_64bits(key.data, key.size) & HASH_MASK;
}

static size_t home_of(const struct aw_index *index, uint32_t hash)
{
    return hash & (index->capacity - 1);
}

static size_t next_of(const struct aw_index *index, size_t position)
{
    return (position + 1) & (index->capacity - 1);
}

static struct aw_bytes key_in(const struct aw_index *index, const struct aw_index_slot *slot)
{
    return aw_event_key(slot->has_timeline ? slot->timeline->event : slot->event, index->by);
}

struct aw_index_slot *aw_index_find(const struct aw_index *index, struct aw_bytes key,
                                    uint32_t hash)
{
    for (size_t position = home_of(index, hash);; position = next_of(index, position)) {
        struct aw_index_slot *slot = &index->slots[position];
        if (slot->event == NULL || (slot->hash == hash && aw_bytes_equal(key_in(index, slot), key)))
            return slot;
    }
}

/* Slots are hit at random, so with small pages each look-up would also miss the TLB. */
void *aw_allocate_slots(size_t capacity, size_t slot_size)
{
    void *slots = aw_allocate(capacity, slot_size);
    size_t size = capacity * slot_size;
    size_t lead = -(uintptr_t)slots % HUGE_PAGE;
    if (size >= lead + HUGE_PAGE)
        (void)madvise((char *)slots + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return slots;
}

static void resize(struct aw_index *index, size_t capacity)
{
    struct aw_index old = *index;
    index->capacity = capacity;
    index->slots = aw_allocate_slots(capacity, sizeof *index->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].event == NULL)
            continue;
        size_t position = home_of(index, old.slots[i].hash);
        while (index->slots[position].event != NULL)
            position = next_of(index, position);
        index->slots[position] = old.slots[i];
    }
    free(old.slots);
}

struct aw_index_slot *aw_index_claim(struct aw_index *index, struct aw_bytes key, uint32_t hash)
{
    if (index->count * 4 >= index->capacity * 3)
        resize(index, index->capacity * 2);
    struct aw_index_slot *slot = aw_index_find(index, key, hash);
    if (slot->event == NULL) {
        slot->hash = hash & HASH_MASK;
        index->count++;
    }
    return slot;
}

void aw_index_remove(struct aw_index *index, struct aw_index_slot *slot)
{
    size_t mask = index->capacity - 1;
    size_t hole = (size_t)(slot - index->slots);
    for (size_t position = next_of(index, hole); index->slots[position].event != NULL;
         position = next_of(index, position)) {
        size_t from_home = (position - home_of(index, index->slots[position].hash)) & mask;
        if (from_home >= ((position - hole) & mask)) {
            index->slots[hole] = index->slots[position];
            hole = position;
        }
    }
    index->slots[hole] = (struct aw_index_slot){0};
    index->count--;
}

void aw_index_shrink(struct aw_index *index)
{
    size_t capacity = index->capacity;
    while (capacity > FIRST_CAPACITY && index->count < capacity / 8)
        capacity /= 2;
    if (capacity != index->capacity)
        resize(index, capacity);
}

struct aw_index_slot *aw_index_visit(const struct aw_index *index, size_t position)
{
    __builtin_prefetch(index->slots[(position + VISIT_AHEAD) & (index->capacity - 1)].event);
    return &index->slots[position];
}

void aw_index_prefetch_slot(const struct aw_index *index, uint32_t hash)
{
    __builtin_prefetch(&index->slots[home_of(index, hash)]);
}

void aw_index_prefetch_event(const struct aw_index *index, uint32_t hash)
{
    for (size_t position = home_of(index, hash); index->slots[position].event != NULL;
         position = next_of(index, position)) {
        if (index->slots[position].hash == hash) {
            const char *start = (const char *)index->slots[position].event;
            __builtin_prefetch(start);
            __builtin_prefetch(start + CACHE_LINE);
            return;
        }
    }
}
