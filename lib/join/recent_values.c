#include "lib/join/recent_values.h"

#include <sys/param.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "lib/join/zeros.h"

enum {
    BYTES_PER_SLOT = 64,
    LARGEST_ITEM = 4096, /* a larger one is a block of its own in the database */
};

/* The key and the value follow. An item never runs over the end of the ring. */
struct item {
    uint16_t key_size;
    uint16_t value_size;
};

void aw_recent_values_init(struct aw_recent_values *recent, size_t bytes)
{
    *recent = (struct aw_recent_values){.slot_count = bytes / BYTES_PER_SLOT};
    recent->ring_size = bytes - recent->slot_count * sizeof *recent->slots;
    recent->ring = aw_zeros_map(recent->ring_size);
    recent->slots = aw_zeros_map(recent->slot_count * sizeof *recent->slots);
    /* So that a slot of 0 is long out of date. */
    recent->end = 2 * recent->ring_size;
}

void aw_recent_values_free(struct aw_recent_values *recent)
{
    aw_zeros_unmap(recent->ring, recent->ring_size);
    aw_zeros_unmap(recent->slots, recent->slot_count * sizeof *recent->slots);
}

static uint64_t *slot_of(const struct aw_recent_values *recent, struct aw_bytes key)
{
    return &recent->slots[(XXH3_64bits(key.data, key.size) >> 32U) * recent->slot_count >> 32U];
}

static uint64_t bytes_added(const struct aw_recent_values *recent)
{
    return recent->end - 2 * recent->ring_size;
}

static struct aw_bytes value_at(const struct aw_recent_values *recent, uint64_t start,
                                struct aw_bytes key)
{
    if (recent->end - start > recent->ring_size)
        return (struct aw_bytes){0};
    const uint8_t *at = recent->ring + start % recent->ring_size;
    struct item item;
    memcpy(&item, at, sizeof item);
    at += sizeof item;
    if (!aw_bytes_equal((struct aw_bytes){at, item.key_size}, key))
        return (struct aw_bytes){0};
    return (struct aw_bytes){at + item.key_size, item.value_size};
}

struct aw_bytes aw_recent_values_find(struct aw_recent_values *recent, struct aw_bytes key,
                                      struct aw_arena *arena)
{
    uint64_t start = *slot_of(recent, key);
    struct aw_bytes value = value_at(recent, start, key);
    if (value.data == NULL)
        return value;
    recent->hits++;
    value.data = (const uint8_t *)aw_arena_copy_span(arena, (const char *)value.data, value.size);
    if (recent->end - start > recent->ring_size / 4 * 3)
        aw_recent_values_add(recent, key, value);
    return value;
}

void aw_recent_values_add(struct aw_recent_values *recent, struct aw_bytes key,
                          struct aw_bytes value)
{
    size_t size = sizeof(struct item) + key.size + value.size;
    if (size > LARGEST_ITEM)
        return;
    size_t left = recent->ring_size - recent->end % recent->ring_size;
    recent->end += size > left ? left : 0;
    struct item item = {(uint16_t)key.size, (uint16_t)value.size};
    uint8_t *at = mempcpy(recent->ring + recent->end % recent->ring_size, &item, sizeof item);
    memcpy(mempcpy(at, key.data, key.size), value.data, value.size);
    *slot_of(recent, key) = recent->end;
    recent->end += size;
}

void aw_recent_values_remove(struct aw_recent_values *recent, struct aw_bytes key)
{
    if (bytes_added(recent) == 0)
        return;
    uint64_t *slot = slot_of(recent, key);
    if (value_at(recent, *slot, key).data != NULL)
        *slot = 0;
}

void aw_recent_values_clear(struct aw_recent_values *recent)
{
    recent->end += bytes_added(recent) > 0 ? recent->ring_size : 0;
}

void aw_recent_values_prefetch(const struct aw_recent_values *recent, struct aw_bytes key)
{
    __builtin_prefetch(slot_of(recent, key));
}

size_t aw_recent_values_bytes(const struct aw_recent_values *recent)
{
    return MIN(bytes_added(recent), recent->ring_size) + recent->slot_count * sizeof *recent->slots;
}
