#include "lib/join/memory_state.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "lib/base/memory.h"
#include "lib/join/index.h"
#include "lib/join/packed.h"
#include "lib/join/pages.h"

enum {
    FIRST_CAPACITY = 8,
    OVERLAP = 32, /* keys whose cache misses are waited for together */
    CACHE_LINE = 64,
    WALK_SLOTS = 128,
};

/* Empty when `page` is NULL. */
struct __attribute__((packed, aligned(4))) slot {
    struct aw_page *page;
    uint32_t hash;
};

struct space {
    struct aw_space base;
    struct aw_state *state;
    char *name;
    struct space *next;
    struct slot *slots;
    size_t mask; /* the capacity, a power of two, less one */
    size_t count;
};

struct memory_state {
    struct aw_state base;
    struct space *spaces;
};

static uint32_t hash_of(struct aw_bytes key)
{
    return (uint32_t)XXH3_64bits(key.data, key.size);
}

/* Takes the space's new size. */
static void account(struct space *space, size_t bytes)
{
    space->state->bytes += bytes - space->base.bytes;
    space->base.bytes = bytes;
}

/* The key's slot, or an empty one. */
static struct slot *find(const struct space *space, struct aw_bytes key, uint32_t hash)
{
    for (size_t at = hash & space->mask;; at = (at + 1) & space->mask) {
        struct slot *slot = &space->slots[at];
        if (slot->page == NULL ||
            (slot->hash == hash && aw_bytes_equal(aw_page_key(slot->page), key)))
            return slot;
    }
}

AW_RARE static void resize(struct space *space, size_t capacity)
{
    struct slot *old = space->slots;
    size_t old_capacity = old != NULL ? space->mask + 1 : 0;
    space->slots = aw_allocate_slots(capacity, sizeof *old);
    space->mask = capacity - 1;
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i].page == NULL)
            continue;
        size_t at = old[i].hash & space->mask;
        while (space->slots[at].page != NULL)
            at = (at + 1) & space->mask;
        space->slots[at] = old[i];
    }
    free(old);
    account(space, space->base.bytes + (capacity - old_capacity) * sizeof *old);
}

/* As `find`, but the caller must fill an empty slot. */
static struct slot *claim(struct space *space, struct aw_bytes key)
{
    if (space->count * 4 >= space->mask * 3)
        resize(space, (space->mask + 1) * 2);
    uint32_t hash = hash_of(key);
    struct slot *slot = find(space, key, hash);
    slot->hash = hash;
    space->count += slot->page == NULL;
    return slot;
}

static void vacate(struct space *space, struct slot *slot)
{
    size_t bytes = space->base.bytes;
    aw_page_destroy(slot->page, &bytes);
    account(space, bytes);
    size_t mask = space->mask;
    size_t hole = (size_t)(slot - space->slots);
    for (size_t at = (hole + 1) & mask; space->slots[at].page != NULL; at = (at + 1) & mask) {
        if (((at - space->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            space->slots[hole] = space->slots[at];
            hole = at;
        }
    }
    space->slots[hole].page = NULL;
    if (--space->count < mask / 16)
        resize(space, (mask + 1) / 2);
}

static struct aw_bytes value_in(const struct slot *slot)
{
    return slot->page != NULL ? aw_page_contents(slot->page) : (struct aw_bytes){0};
}

AW_FLATTEN static struct aw_bytes get(struct aw_space *self, struct aw_bytes key)
{
    return value_in(find((struct space *)self, key, hash_of(key)));
}

/* In tight loops, since the processor overlaps only the misses that are near one another. */
static void warm(const struct space *space, const struct aw_bytes *keys, size_t count,
                 uint32_t *hashes)
{
    for (size_t i = 0; i < count; i++) {
        hashes[i] = keys[i].data != NULL ? hash_of(keys[i]) : 0;
        __builtin_prefetch(&space->slots[hashes[i] & space->mask]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = hashes[i] & space->mask;
        while (space->slots[at].page != NULL && space->slots[at].hash != hashes[i])
            at = (at + 1) & space->mask;
        const char *page = (const char *)space->slots[at].page;
        if (page != NULL) {
            __builtin_prefetch(page);
            __builtin_prefetch(page + CACHE_LINE);
        }
    }
}

AW_FLATTEN static void prefetch(struct aw_space *self, const struct aw_bytes *keys, size_t count)
{
    uint32_t hashes[OVERLAP];
    for (size_t at = 0; at < count; at += OVERLAP)
        warm((struct space *)self, keys + at, count - at < OVERLAP ? count - at : OVERLAP, hashes);
}

AW_FLATTEN static void get_all(struct aw_space *self, const struct aw_bytes *keys, size_t count,
                               struct aw_bytes *values)
{
    const struct space *space = (struct space *)self;
    uint32_t hashes[OVERLAP] = {0};
    for (size_t i = 0; i < count; i++) {
        if (i % OVERLAP == 0)
            warm(space, keys + i, count - i < OVERLAP ? count - i : OVERLAP, hashes);
        values[i] = keys[i].data != NULL ? value_in(find(space, keys[i], hashes[i % OVERLAP]))
                                         : (struct aw_bytes){0};
    }
}

static void put(struct aw_space *self, struct aw_bytes key, struct aw_bytes value)
{
    struct slot *slot = claim((struct space *)self, key);
    size_t bytes = self->bytes;
    slot->page = slot->page != NULL ? aw_page_set(slot->page, value, &bytes)
                                    : aw_page_create(key, value, &bytes);
    account((struct space *)self, bytes);
}

static void remove_key(struct aw_space *self, struct aw_bytes key)
{
    struct slot *slot = find((struct space *)self, key, hash_of(key));
    if (slot->page != NULL)
        vacate((struct space *)self, slot);
}

static size_t run_of(const struct space *space, uint32_t hash)
{
    return (hash & space->mask) / WALK_SLOTS;
}

/* Counts with the highest bit as the lowest, so that what has been passed stays passed when the
 * table doubles or halves. 0 after the last. */
static size_t next_run(size_t run, size_t run_count)
{
    size_t bit = run_count / 2;
    for (; (run & bit) != 0; bit /= 2)
        run ^= bit;
    return run | bit;
}

/* Gives the keys whose own slots are in one run. Some have been pushed past its end. */
static bool walk(struct aw_space *self, struct aw_buffer *cursor, struct aw_buffer *keys)
{
    const struct space *space = (struct space *)self;
    const uint8_t *at = cursor->data;
    size_t run = cursor->size > 0 ? run_of(space, aw_unpack_u32(&at)) : 0;
    for (size_t i = 0; i < WALK_SLOTS; i++)
        __builtin_prefetch(space->slots[(run * WALK_SLOTS + i) & space->mask].page);
    for (size_t i = 0; i <= space->mask; i++) {
        const struct slot *slot = &space->slots[(run * WALK_SLOTS + i) & space->mask];
        if (slot->page == NULL && i >= WALK_SLOTS)
            break;
        if (slot->page != NULL && run_of(space, slot->hash) == run)
            aw_pack_bytes(keys, aw_page_key(slot->page));
    }
    run = next_run(run, (space->mask + 1) / WALK_SLOTS);
    cursor->size = 0;
    aw_pack_u32(cursor, (uint32_t)(run * WALK_SLOTS));
    return run != 0;
}

static size_t scan(struct aw_space *self, struct aw_bytes key, struct aw_bytes from,
                   struct aw_entry *entries, size_t capacity)
{
    const struct aw_page *root = find((struct space *)self, key, hash_of(key))->page;
    return root != NULL ? aw_page_scan(root, from, entries, capacity) : 0;
}

static void put_entry(struct aw_space *self, struct aw_bytes key, struct aw_entry entry)
{
    struct slot *slot = claim((struct space *)self, key);
    size_t bytes = self->bytes;
    struct aw_page *root = slot->page != NULL
                               ? slot->page
                               : aw_page_create(key, (struct aw_bytes){key.data, 0}, &bytes);
    slot->page = aw_page_put_entry(root, entry, &bytes);
    account((struct space *)self, bytes);
}

static void remove_entry(struct aw_space *self, struct aw_bytes key, struct aw_bytes sub_key)
{
    struct slot *slot = find((struct space *)self, key, hash_of(key));
    if (slot->page == NULL)
        return;
    size_t bytes = self->bytes;
    slot->page = aw_page_remove_entry(slot->page, sub_key, &bytes);
    account((struct space *)self, bytes);
    if (slot->page->size == 0)
        vacate((struct space *)self, slot);
}

static void free_pages(struct space *space)
{
    size_t bytes = space->base.bytes;
    for (size_t i = 0; i <= space->mask; i++) {
        __builtin_prefetch(space->slots[(i + OVERLAP) & space->mask].page);
        if (space->slots[i].page != NULL)
            aw_page_destroy(space->slots[i].page, &bytes);
    }
    free(space->slots);
    space->slots = NULL;
    space->count = 0;
    account(space, 0);
}

static void clear(struct aw_space *self)
{
    free_pages((struct space *)self);
    resize((struct space *)self, FIRST_CAPACITY);
}

static struct aw_space *open_space(struct aw_state *self, const char *name, enum aw_space_kind kind)
{
    (void)kind;
    struct memory_state *state = (struct memory_state *)self;
    for (struct space *space = state->spaces; space != NULL; space = space->next) {
        if (strcmp(space->name, name) == 0)
            return &space->base;
    }
    struct space *space = aw_allocate(1, sizeof *space);
    *space = (struct space){
        .base = {.get = get,
                 .get_all = get_all,
                 .put = put,
                 .remove = remove_key,
                 .walk = walk,
                 .scan = scan,
                 .put_entry = put_entry,
                 .remove_entry = remove_entry,
                 .prefetch = prefetch,
                 .clear = clear},
        .state = self,
        .name = aw_copy_text(name),
        .next = state->spaces,
    };
    state->spaces = space;
    resize(space, FIRST_CAPACITY);
    return &space->base;
}

static void destroy(struct aw_state *self)
{
    struct memory_state *state = (struct memory_state *)self;
    while (state->spaces != NULL) {
        struct space *space = state->spaces;
        state->spaces = space->next;
        free_pages(space);
        free(space->name);
        free(space);
    }
    free(state);
}

struct aw_state *aw_memory_state_create(void)
{
    struct memory_state *state = aw_allocate(1, sizeof *state);
    state->base.open = open_space;
    state->base.destroy = destroy;
    return &state->base;
}
