/* A hash table from bytes to a pointer, living in an arena. Zero is an empty one. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/bytes.h"

struct aw_table {
    struct aw_table_slot *slots;
    size_t capacity;
    size_t count;
};

/* NULL when the key is absent. */
void *aw_table_get(const struct aw_table *table, struct aw_bytes key);

/* Adds or replaces. The key is copied into `arena`. */
void aw_table_put(struct aw_table *table, struct aw_arena *arena, struct aw_bytes key, void *value);

/* The same, with a C string for a key. */
static inline void *aw_named_get(const struct aw_table *table, const char *name)
{
    return aw_table_get(table, aw_bytes_of_text(name));
}

static inline void aw_named_put(struct aw_table *table, struct aw_arena *arena, const char *name,
                                const void *value)
{
    aw_table_put(table, arena, aw_bytes_of_text(name), (void *)value);
}

/* Adds the key to a set. False if it was there. */
static inline bool aw_set_add(struct aw_table *set, struct aw_arena *arena, struct aw_bytes key)
{
    size_t before = set->count;
    aw_table_put(set, arena, key, set);
    return set->count > before;
}
